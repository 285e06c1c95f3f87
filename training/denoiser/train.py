"""The loss and the training loop. The denoiser's own code runs on tensors, and gives the gradients."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from audiosep.compute.threads import using_threads
from audiosep.denoising.analysis import FRAME_RATE
from audiosep.denoising.context import Passage, decay
from audiosep.denoising.cues import Noise
from audiosep.denoising.gains import estimate_gains
from audiosep.denoising.kernels import leaky_sum
from audiosep.denoising.weights import KIND, PATH, VERSION, Weights
from audiosep.io.archive import write_archive

from .dice import Dice
from .mixtures import Mode, mixture
from .parameters import as_weights, first_parameters
from .sounds import Sounds

BATCH = 4
STEPS = 8500
LEARNING_RATE = 0.01
WARM_UP_STEPS = 20
LONGEST_GRADIENT = 3
GUARD_WEIGHT = 5
GUARD_GRACE = FRAME_RATE // 2  # frames before the guard's verdict counts
LOUDNESS_EXPONENT = 0.15  # of power


def train_denoiser(speech: Path, output: Path = PATH, steps: int = STEPS) -> None:
    """Train for so many `steps` on the mono FLAC files in the folder `speech`, and write the weights to `output`.

    It seeds PyTorch, and leaves it on one thread.
    """
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with using_threads(1):
            weights = _optimise(Sounds(speech, Dice(0)), steps)
    finally:
        torch.set_flush_denormal(False)
    arrays = {name: value.detach().numpy() for name, value in vars(weights).items()}
    write_archive(output, KIND, VERSION, arrays)


class LeakySum(torch.autograd.Function):
    """The kernel's transpose is the kernel with time reversed."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, seconds: float, past: bool, future: bool) -> Tensor:
        ctx.reversed = (seconds, future, past)
        batch = x.detach().contiguous().view(-1, *x.shape[-2:]).numpy()
        sums = leaky_sum(batch, np.float32(decay(seconds)), past, future)
        return torch.from_numpy(sums.reshape(x.shape))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return LeakySum.apply(gradient, *ctx.reversed), None, None, None


class DifferentiablePassage(Passage):
    def sum(self, x: Tensor, seconds: float, name: str) -> Tensor:
        return LeakySum.apply(x, seconds, True, not self.live)


def _optimise(sounds: Sounds, steps: int) -> Weights:
    def pace(step: int) -> float:
        warming_up = (step + 1) / WARM_UP_STEPS
        cooling_down = 1.2 * (1 - step / steps)
        return min(warming_up, 1, cooling_down)

    parameters = first_parameters(sounds.speech)
    optimiser = torch.optim.Adam(parameters.values(), LEARNING_RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, pace)
    for _ in trange(steps, mininterval=10):
        optimiser.zero_grad()
        _batch_loss(sounds, as_weights(parameters)).backward()
        gradient_length = torch.nn.utils.clip_grad_norm_(parameters.values(), LONGEST_GRADIENT)
        if gradient_length.isfinite():
            optimiser.step()
        schedule.step()
    return as_weights(parameters)


def _batch_loss(sounds: Sounds, weights: Weights) -> Tensor:
    dice = sounds.dice
    mode = Mode(live=dice.chance(0.35), noise=dice.chance(0.35), target=dice.chance(0.1))
    examples = [mixture(sounds, mode) for _ in range(BATCH)]
    batch = {name: torch.tensor(np.array([example[name] for example in examples], np.float32)) for name in examples[0]}
    noise = Noise(batch["templates"], batch["spectrum"]) if mode.noise else None
    gains = estimate_gains(batch["V"], batch.get("target"), noise, weights, DifferentiablePassage(mode.live))
    if mode.target:
        return 0.5 * _distortion(gains.target, batch).mean()

    is_speech = batch["is_speech"]
    gain = torch.where(is_speech[:, None, None] > 0, gains.speech, gains.unsteady)
    importance = torch.where(is_speech > 0, 1, 0.5)
    odds = gains.speech_odds[:, GUARD_GRACE:, 0]
    guard_loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, is_speech[:, None].expand_as(odds))
    return (_distortion(gain, batch) * importance).mean() + GUARD_WEIGHT * guard_loss


def _distortion(gain: Tensor, batch: dict[str, Tensor]) -> Tensor:
    """For each example, in dB: the waveform's error, and that of loudness, which counts quiet cells too."""
    cells = (1, 2)
    clean = batch["clean"]
    output = gain * gain * batch["mixed"]
    error = (output - 2 * gain * batch["shared"] + clean).sum(cells).clamp(min=0)
    waveform_error = error / (clean.sum(cells) + 1e-9)

    threshold = 5e-5 * clean.mean(cells, keepdim=True) + 1e-9
    heard = (output + threshold) ** LOUDNESS_EXPONENT
    meant = (clean + threshold) ** LOUDNESS_EXPONENT
    loudness_error = ((heard - meant) ** 2).sum(cells) / (meant**2).sum(cells)
    return 10 * torch.log10(waveform_error + 5e-5) + 10 * torch.log10(loudness_error + 1e-3)
