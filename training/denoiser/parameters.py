"""What the optimiser moves, and how that becomes the denoiser's weights."""

import numpy as np
import torch
from torch import Tensor

import audiosep
from audiosep.denoising.analysis import BANDS
from audiosep.denoising.weights import Weights

from .mixtures import SPEECH_RANK
from .sounds import magnitudes

TRANSIENT_RANK = 16
UPDATES = 6
PARTS = 4
HIDDEN = 24
PRIOR_HIDDEN = 32
GUARD_HIDDEN = 16

# These follow from the denoiser's code.
CELL_CUES = 20
FRAME_CUES = 17
OPINIONS = 4
GAINS = 3

TEMPLATE_SCALE = 3  # templates are the softmax of so many times their parameters


def bumps(count: int, width: float) -> Tensor:
    """Gaussians spread evenly over the bands, each summing to one: (count, BANDS)."""
    distances = torch.arange(BANDS) - torch.linspace(0, BANDS - 1, count)[:, None]
    curves = torch.where(distances.abs() < 5 * width, torch.exp(-0.5 * (distances / width) ** 2), 0)
    return curves / curves.sum(dim=1, keepdim=True)


NARROW_BLUR = bumps(BANDS, 1.5).T.contiguous()
WIDE_BLUR = bumps(BANDS, 7).T.contiguous()
REGIONS = 30 * bumps(12, 7)  # of which the bands' biases are made, so that they are smooth


def first_parameters(speech: np.ndarray) -> dict[str, Tensor]:
    """Random layers, and templates from a plain factorisation of `speech` (frames, bins)."""
    V = magnitudes(speech[::12]) + 1e-4
    V /= np.sqrt(V.sum(axis=1, keepdims=True))  # so that quiet frames count, too
    templates = audiosep.factorize(V.T, SPEECH_RANK, "kl", solver="bold", init="kmeans", max_iter=30).W.T
    rank = SPEECH_RANK + TRANSIENT_RANK
    parameters = {
        "speech": torch.log(torch.tensor(templates) + 1e-5) / TEMPLATE_SCALE,
        "transients": torch.log(bumps(TRANSIENT_RANK, 5.6) + 2e-4) / TEMPLATE_SCALE,
        "starts": torch.tensor([-0.5, -2, 0.5, -1.5]),
        "exponents": torch.tensor([[1.3, 0.5, 1]] * UPDATES),
        "shrinkages": torch.zeros(UPDATES, PARTS),
        "prior_in": _layer(3 * rank, PRIOR_HIDDEN),
        "prior_out": _layer(PRIOR_HIDDEN, rank, scale=0.06),
        "evidence": _layer(rank + FRAME_CUES, GUARD_HIDDEN),
        "verdict": _layer(GUARD_HIDDEN + 2 + FRAME_CUES, 1),
        **_round("first", FRAME_CUES, OPINIONS),
        **_round("second", FRAME_CUES + 2 * OPINIONS, GAINS),
    }
    return {name: value.contiguous().requires_grad_() for name, value in parameters.items()}


def as_weights(parameters: dict[str, Tensor]) -> Weights:
    """Keep templates and step sizes positive, and scale the layers so that all learn at one rate."""
    weights = dict(parameters)
    for name in ("speech", "transients"):
        weights[name] = torch.softmax(TEMPLATE_SCALE * parameters[name], dim=-1)
    for name in ("starts", "shrinkages"):
        weights[name] = torch.exp(parameters[name])
    for name in ("first_bands", "second_bands"):
        weights[name] = parameters[name] @ REGIONS / 3
    for name in ("first_cells", "second_cells"):
        weights[name] = 0.6 * parameters[name]
    weights["prior_in"] = 2 * parameters["prior_in"]
    weights["prior_out"] = parameters["prior_out"] / 3
    evidence = parameters["evidence"]
    weights["evidence"] = torch.cat([3 * evidence[:-FRAME_CUES], evidence[-FRAME_CUES:]])
    return Weights(**weights, narrow=NARROW_BLUR, wide=WIDE_BLUR)


def _round(name: str, frame_cues: int, outputs: int) -> dict[str, Tensor]:
    return {
        f"{name}_cells": _layer(CELL_CUES, HIDDEN).T,
        f"{name}_frames": _layer(frame_cues, HIDDEN),
        f"{name}_bands": _layer(len(REGIONS), HIDDEN, scale=0.2).T,
        f"{name}_out": _layer(HIDDEN, outputs).T,
    }


def _layer(inputs: int, outputs: int, scale: float = 0.6) -> Tensor:
    return torch.randn(inputs, outputs) * scale / inputs**0.5
