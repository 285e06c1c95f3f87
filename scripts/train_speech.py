"""Train the denoiser's speech templates, step sizes and gain rule, through the denoiser itself.

    python scripts/train_speech.py FOLDER_OF_CLEAN_SPEECH

The shipped file was trained on 19 minutes of LibriSpeech (Panayotov et al. 2015, CC BY 4.0) from 80
LibriVox readers. Every other sound is synthesised. Needs PyTorch and soxr.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

import audiosep
from audiosep.compute.threads import using_threads
from audiosep.denoising import weights as stored
from audiosep.denoising.analysis import BANDS, FRAME_RATE
from audiosep.denoising.context import Passage, decay
from audiosep.denoising.cues import Noise
from audiosep.denoising.gains import estimate_gains
from audiosep.denoising.kernels import leaky_sum
from audiosep.io.archive import write_archive

from synthetic_sounds import chance
from training_mixtures import SPEECH_RANK, Mode, Sounds, magnitudes, mixture

TRANSIENT_RANK, UPDATES, HIDDEN, PRIOR_HIDDEN, GUARD_HIDDEN = 16, 6, 24, 32, 16
CELL_CUES, FRAME_CUES, OPINIONS = 20, 17, 4
BATCH, STEPS, LEARNING_RATE = 4, 8500, 0.01


class LeakySum(torch.autograd.Function):
    """The kernel's transpose is the kernel with time reversed."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, seconds: float, past: bool, future: bool) -> Tensor:
        ctx.reversed = seconds, future, past
        batch = x.detach().contiguous().view(-1, *x.shape[-2:]).numpy()
        return torch.from_numpy(leaky_sum(batch, np.float32(decay(seconds)), past, future).reshape(x.shape))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return LeakySum.apply(gradient, *ctx.reversed), None, None, None


class DifferentiablePassage(Passage):
    def sum(self, x: Tensor, seconds: float) -> Tensor:
        return LeakySum.apply(x, seconds, True, not self.live)


def bumps(count: int, width: float) -> Tensor:
    """Gaussians spread evenly over the bands, each summing to one."""
    distances = torch.arange(BANDS) - torch.linspace(0, BANDS - 1, count)[:, None]
    curves = torch.exp(-0.5 * (distances / width) ** 2) * (distances.abs() < 5 * width)
    return curves / curves.sum(axis=1, keepdims=True)


BLURS = {"narrow": bumps(BANDS, 1.5).T.contiguous(), "wide": bumps(BANDS, 7).T.contiguous()}
REGIONS = 30 * bumps(12, 7)


def first_parameters(sounds: Sounds) -> dict[str, Tensor]:
    def layer(inputs: int, outputs: int, scale: float = 0.6) -> Tensor:
        return torch.randn(inputs, outputs) * scale / inputs**0.5

    V = magnitudes(sounds.loops["speech"][0][::12]) + 1e-4
    V /= np.sqrt(V.sum(axis=1, keepdims=True))
    templates = audiosep.factorize(V.T, SPEECH_RANK, "kl", init="kmeans", max_iter=30).W.T
    rank = SPEECH_RANK + TRANSIENT_RANK
    parameters = {
        "speech": torch.log(torch.tensor(templates) + 1e-5) / 3,
        "transients": torch.log(bumps(TRANSIENT_RANK, 5.6) + 2e-4) / 3,
        "starts": torch.tensor([-0.5, -2, 0.5, -1.5]),
        "exponents": torch.tensor([[1.3, 0.5, 1]] * UPDATES),
        "shrinkages": torch.zeros(UPDATES, 4),
        "prior_in": layer(3 * rank, PRIOR_HIDDEN),
        "prior_out": layer(PRIOR_HIDDEN, rank, 0.06),
        "evidence": layer(rank + FRAME_CUES, GUARD_HIDDEN),
        "verdict": layer(GUARD_HIDDEN + 2 + FRAME_CUES, 1),
    }
    for name, frame_cues, outputs in (("first", FRAME_CUES, OPINIONS), ("second", FRAME_CUES + 2 * OPINIONS, 3)):
        parameters[f"{name}_cells"] = layer(CELL_CUES, HIDDEN).T
        parameters[f"{name}_frames"] = layer(frame_cues, HIDDEN)
        parameters[f"{name}_bands"] = layer(len(REGIONS), HIDDEN, 0.2).T
        parameters[f"{name}_out"] = layer(HIDDEN, outputs).T
    return {name: value.contiguous().requires_grad_() for name, value in parameters.items()}


def as_weights(parameters: dict[str, Tensor]) -> stored.Weights:
    """Keep templates and step sizes positive and band biases smooth, and let all learn at one rate."""
    rules = {
        ("speech", "transients"): lambda x: torch.softmax(3 * x, -1),
        ("starts", "shrinkages"): torch.exp,
        ("first_bands", "second_bands"): lambda x: x @ REGIONS / 3,
        ("first_cells", "second_cells"): lambda x: 0.6 * x,
        ("prior_in",): lambda x: 2 * x,
        ("prior_out",): lambda x: x / 3,
        ("evidence",): lambda x: torch.cat([3 * x[:-FRAME_CUES], x[-FRAME_CUES:]]),
    }
    derived = {name: rule(parameters[name]) for names, rule in rules.items() for name in names}
    return stored.Weights(**(parameters | derived), **BLURS)


def distortion(gain: Tensor, batch: dict[str, Tensor]) -> Tensor:
    """For each example, in dB: the waveform's error, and that of loudness, which counts quiet cells too."""
    output, clean, cells = gain * gain * batch["mixed"], batch["clean"], (1, 2)
    error = (output - 2 * gain * batch["shared"] + clean).sum(cells).clamp(min=0) / (clean.sum(cells) + 1e-9)
    threshold = 5e-5 * clean.mean(cells, keepdim=True) + 1e-9
    heard, meant = (output + threshold) ** 0.15, (clean + threshold) ** 0.15
    audible = ((heard - meant) ** 2).sum(cells) / (meant**2).sum(cells)
    return 10 * torch.log10(error + 5e-5) + 10 * torch.log10(audible + 1e-3)


def batch_loss(sounds: Sounds, weights: stored.Weights) -> Tensor:
    mode = Mode(live=chance(0.35), noise=chance(0.35), target=chance(0.1))
    examples = [mixture(sounds, mode) for _ in range(BATCH)]
    batch = {name: torch.tensor(np.array([e[name] for e in examples], np.float32)) for name in examples[0]}
    noise = Noise(batch["templates"], batch["spectrum"]) if mode.noise else None
    gains = estimate_gains(batch["V"], batch.get("target"), noise, weights, DifferentiablePassage(mode.live))
    if mode.target:
        return 0.5 * distortion(gains.target, batch).mean()
    is_speech, odds = batch["is_speech"], gains.speech_odds[:, FRAME_RATE // 2 :, 0]
    gain = torch.where(is_speech[:, None, None] > 0, gains.speech, gains.unsteady)
    guard = torch.nn.functional.binary_cross_entropy_with_logits(odds, is_speech[:, None].expand_as(odds))
    return (distortion(gain, batch) * (1 + is_speech) / 2).mean() + 5 * guard


def train(sounds: Sounds, steps: int) -> stored.Weights:
    parameters = first_parameters(sounds)
    optimiser = torch.optim.Adam(parameters.values(), LEARNING_RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 20, 1, 1.2 * (1 - n / steps)))
    for _ in trange(steps, mininterval=10):
        optimiser.zero_grad()
        batch_loss(sounds, as_weights(parameters)).backward()
        if torch.nn.utils.clip_grad_norm_(parameters.values(), 3).isfinite():
            optimiser.step()
        schedule.step()
    return as_weights(parameters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path, help="a folder of mono FLAC files")
    parser.add_argument("--output", type=Path, default=stored.PATH)
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    with using_threads(1):
        weights = train(Sounds(args.speech), args.steps)
    arrays = {name: value.detach().numpy() for name, value in vars(weights).items()}
    write_archive(args.output, stored.KIND, stored.VERSION, arrays)


if __name__ == "__main__":
    main()
