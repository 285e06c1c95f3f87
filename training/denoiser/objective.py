"""What the denoiser is trained for. Errors are in dB, so a nearly clean example counts as much as a noisy one."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .mixtures import Example
from .sounds import ANALYSIS

LOUDNESS_EXPONENT = 0.15  # of power
ENVELOPE_FRAMES = 16
NEGLIGIBLE = 1e-4  # of the power. Were less rewarded, it would pay to leave all alone whenever in doubt.
FALSE_TALK_COST = 3  # to take a bird for talk shreds it, while to miss talk only leaves some noise
CELLS = (2, 3)

_THIRD_OCTAVES = np.floor(3 * np.log2((ANALYSIS.bands.hz + 1) / 134))
TO_THIRD_OCTAVES = torch.tensor(_THIRD_OCTAVES[:, None] == np.arange(15), dtype=torch.float32)
_HALF_BARKS = np.floor(2 * 6 * np.arcsinh(ANALYSIS.bands.hz / 600))
_IN_HALF_BARK = _HALF_BARKS[:, None] == np.arange(2, 39)
TO_HALF_BARKS = torch.tensor(_IN_HALF_BARK, dtype=torch.float32)


def objective(wanted: Tensor, unsteady: Tensor, talk: Tensor, batch: Example) -> dict[str, Tensor]:
    """The log odds are the network's, with the frames first."""
    gains = torch.stack([wanted, unsteady], dim=2).permute(1, 2, 0, 3).sigmoid()
    output = gains * gains * batch.mixed
    talk_errors = functional.binary_cross_entropy_with_logits(talk[..., 0].T, batch.is_talk, reduction="none")
    is_speech = batch.importance[:, 0] == 1
    return {
        "waveform": 0.14 * (waveform_error(gains, batch) * batch.importance).sum(dim=1).mean(),
        "loudness": 0.06 * (_loudness_error(output, batch) * batch.importance).sum(dim=1).mean(),
        "envelopes": 0.04 * (_envelope_error(output[:, 0], batch.clean[:, 0]) * is_speech).mean(),
        "disturbance": 0.1 * (_disturbance(output[:, 0], batch.clean[:, 0]) * is_speech).mean(),
        "talk": (talk_errors * batch.is_judged * (FALSE_TALK_COST ** (1 - batch.is_talk))).mean(),
    }


def waveform_error(gains: Tensor, batch: Example) -> Tensor:
    """(examples, 2)"""
    error = (gains * (gains * batch.mixed - 2 * batch.shared) + batch.clean).sum(CELLS).clamp(min=0)
    return 10 * torch.log10(error / _yardstick(batch).sum(CELLS) + NEGLIGIBLE)


def _yardstick(batch: Example) -> Tensor:
    """The clean power, or a little of the mixture's where nothing is wanted."""
    is_silent = batch.clean.sum(CELLS, keepdim=True) < 1e-3 * batch.mixed.sum(CELLS, keepdim=True)
    return torch.where(is_silent, 0.01 * batch.mixed, batch.clean) + 1e-12


def _loudness_error(output: Tensor, batch: Example) -> Tensor:
    """It counts quiet cells too, as the ear does."""
    yardstick = _yardstick(batch)
    threshold = 2e-5 * yardstick.mean(CELLS, keepdim=True)
    excess = _loudness(output + threshold) - _loudness(batch.clean + threshold)
    error = excess.square().sum(CELLS)
    return 10 * torch.log10(error / _loudness(yardstick + threshold).square().sum(CELLS) + 3e-3)


def _loudness(power: Tensor) -> Tensor:
    return torch.exp(LOUDNESS_EXPONENT * torch.log(power))


def _envelope_error(output: Tensor, clean: Tensor) -> Tensor:
    """How far the envelopes in third octaves are from moving together, on which intelligibility rests."""
    threshold = 1e-4 * clean.mean((1, 2), keepdim=True) + 1e-12
    heard, meant = ((power @ TO_THIRD_OCTAVES + threshold).sqrt() for power in (output, clean))
    heard, meant = (envelope.unflatten(1, (-1, ENVELOPE_FRAMES)) for envelope in (heard, meant))
    heard, meant = (envelope - envelope.mean(dim=2, keepdim=True) for envelope in (heard, meant))
    heard_energy, meant_energy = (envelope.square().sum(dim=2) + threshold for envelope in (heard, meant))
    correlations = (heard * meant).sum(dim=2) / (heard_energy * meant_energy).sqrt()
    is_sounding = meant_energy > 30 * threshold
    shortfall = ((1 - correlations) * is_sounding).sum((1, 2)) / (is_sounding.sum((1, 2)) + 1)
    return 10 * torch.log10(shortfall + 0.02)


def _disturbance(output: Tensor, clean: Tensor) -> Tensor:
    """After Rix et al. 2001: small changes are masked, added sound annoys most, and so do bad moments."""
    heard, meant = (power @ TO_HALF_BARKS for power in (output, clean))
    unit = meant.mean((1, 2), keepdim=True) + 1e-9
    heard, meant = (power / unit + 2e-5 for power in (heard, meant))
    heard_loudness, meant_loudness = (power**0.23 - 2e-5**0.23 for power in (heard, meant))
    audible = ((heard_loudness - meant_loudness).abs() - 0.25 * torch.minimum(heard_loudness, meant_loudness)).relu()
    addition = (((heard + 5e-5) / (meant + 5e-5)) ** 1.2).clamp(max=12)
    either = (audible.square().mean(dim=2) + 1e-8).sqrt()
    added = (audible * addition * (addition - 3).sigmoid()).mean(dim=2)
    by_syllable = (torch.stack([either, added]).unflatten(2, (-1, ENVELOPE_FRAMES)) ** 6).mean(dim=3) + 1e-20
    either, added = (by_syllable ** (1 / 3)).mean(dim=2).sqrt()
    return 20 * torch.log10(either + 0.3 * added + 0.015)
