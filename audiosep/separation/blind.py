"""Learning a layer from the mixture alone: which fits to run."""

from typing import Any

import numpy as np

from ..compute.threads import parallel_map
from ..nmf import Fit
from .bank import Bank, fit, mean_level, observed
from .features import unit_rows
from .grouping import group
from .layer import Layer
from .sampling import Sample
from .settings import Settings
from .starts import anchor_activations, local_templates, partials_and_noise

RESOLUTION = 85  # of the bands
FITS = ((24, False), (48, False), (32, True))  # each one's rank, and whether partials and noise start apart
FLOOR = 0.003
WARM_UP = 40  # KL iterations before a fit: from a cold start, IS falls into poor minima
ITERATIONS = 10  # to find activations; more gain nothing
# k components are the k sources when their KL fit is within both of these.
MAX_MISFIT = 0.14  # the divergence, over the sum of the magnitudes
MAX_LIKENESS = 0.5  # the cosine between two templates; that of notes an octave apart is about 0.4


def learn_blind(sample: Sample, k: int, settings: Settings) -> Layer:
    """One component a source if that is enough or is asked for, and otherwise groups of many."""
    power, one_each = np.ascontiguousarray(sample.power[:, :: sample.stride(k)]), (np.eye(k, dtype=np.float32),)
    magnitude = np.sqrt(power)
    simple = False
    if settings.rank in (None, k):
        anchors = {"H": anchor_activations(magnitude, k)} if settings.init == "random" else {}
        plain = _warm_up(magnitude, k, settings, smoothness=0, **anchors)
        simple = plain.cost[-1] <= MAX_MISFIT * magnitude.sum(dtype=float)
        if simple and _likeness(plain.W) < MAX_LIKENESS:
            return Layer((_bank(power, plain, settings),), one_each, exponent=1)

    def learn(rank: int, split: bool) -> Bank:
        rank, rng = rank // 2 if split else rank, np.random.default_rng(settings.seed)
        W = local_templates(magnitude, rank, rng) if settings.init == "random" else None
        return _bank(power, _warm_up(magnitude, rank, settings, W=W), settings, sample.bands.widths if split else None)

    # A simple sound's templates are alike when each took some of a steady part, which only a split undoes.
    pooled = [(max(rank, rank * k // 8), split or simple) for rank, split in FITS]
    fits = [(settings.rank, False)] if settings.rank else pooled
    banks = tuple(parallel_map(lambda plan: learn(*plan), fits))
    if settings.rank == k:
        return Layer(banks, one_each, exponent=1)
    activations = parallel_map(lambda bank: bank.activations(sample.power), banks)
    to_power = 1 if settings.loss == "is" else 2
    W, H = np.hstack([bank.templates for bank in banks]) ** to_power, np.vstack(activations) ** to_power
    membership = group(sample, W, H, k, np.random.default_rng(settings.seed)).astype(np.float32)
    ends = np.cumsum([bank.rank for bank in banks])
    return Layer(banks, tuple(np.split(membership, ends[:-1], axis=1)), exponent=1)


def _warm_up(magnitude: np.ndarray, rank: int, settings: Settings, **changes: Any) -> Fit:
    return fit(magnitude, rank, settings, loss="kl", max_iter=WARM_UP, **changes)


def _likeness(W: np.ndarray) -> float:
    """The largest cosine between two templates."""
    templates = unit_rows(W.T)
    return float(np.triu(templates @ templates.T, 1).max())


def _bank(power: np.ndarray, start: Fit, settings: Settings, widths: np.ndarray | None = None) -> Bank:
    """The fit that the settings ask for, from a KL fit of the magnitudes. Given the bands' widths, it splits that."""
    W, H = start.W, start.H
    if widths is not None:
        W, H = partials_and_noise(W, widths), np.vstack([H, H])
    V, degree = observed(power, settings.loss), 2 if settings.loss == "is" else 1
    final = fit(V, len(H), settings, floor=FLOOR, W=W**degree, H=H**degree)
    stages = (f"rank {len(H)}, KL start", start.history), (f"rank {len(H)}", final.history)
    penalties = settings.smoothness, settings.sparsity
    return Bank(final.W, settings.loss, mean_level(V), FLOOR, *penalties, stages=stages, iterations=ITERATIONS)
