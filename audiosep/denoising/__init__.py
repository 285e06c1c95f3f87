"""Noise reduction for recordings and live audio, by semi-supervised NMF."""

from .noise_filter import KEEPS, MAX_ATTENUATION
from .offline import Split, denoise, denoise_blocks, split_noise
from .stream import Denoiser

__all__ = ["KEEPS", "MAX_ATTENUATION", "Denoiser", "Split", "denoise", "denoise_blocks", "split_noise"]
