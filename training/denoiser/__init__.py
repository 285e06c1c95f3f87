"""Train the denoiser's speech templates, step sizes and gain network, through the denoiser itself.

The shipped file was trained on 19 minutes of LibriSpeech (Panayotov et al. 2015, CC BY 4.0) from 80
LibriVox readers. Every other sound is synthesised. Needs PyTorch and soxr.
"""

from .train import train_denoiser

__all__ = ["train_denoiser"]
