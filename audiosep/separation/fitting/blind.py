"""Components from the mixture alone: which fits to run."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...compute.threads import parallel_map
from ...nmf import Fit
from ...signal.domains import Domain
from ..bank import Bank, observed
from ..rows import unit_rows
from ..sampling import Sample
from .fitter import Fitter
from .starts import anchor_activations, local_templates, partials_and_noise

RESOLUTION = 85  # of the bands
FLOOR = 0.003
WARM_UP = 40  # KL iterations before a fit: from a cold start, IS falls into poor minima
ITERATIONS = 10  # to find activations; more gain nothing
# k components are the k sources when their KL fit is within both of these.
MAX_MISFIT = 0.14  # the divergence, over the sum of the magnitudes
MAX_LIKENESS = 0.5  # the cosine between two templates; that of notes an octave apart is about 0.4
# A sound that is one source needs no masks. Its components serve only to draw and to regroup.
LONE_RANK = 4
LONE_ITERATIONS = 4


class Plan(NamedTuple):
    rank: int
    split: bool = False  # whether partials and noise start apart


POOLED = (Plan(24), Plan(48), Plan(32, split=True))
POOLED_SOURCES = 8  # for more, the ranks grow in proportion


def fit_blind(sample: Sample, k: int, rank: int | None, fitter: Fitter) -> tuple[Bank, ...]:
    """One bank of k components if that is enough or is asked for, one of `rank`, or else several to be pooled."""
    power = sample.thinned_power(k)
    magnitude = np.sqrt(power)
    if k == 1 and rank is None:
        lone = _fit_bank(power, magnitude, Plan(LONE_RANK), sample.bands.widths, fitter)
        return (replace(lone, iterations=LONE_ITERATIONS),)

    is_simple = False
    if rank in (None, k):
        anchors = anchor_activations(magnitude, k) if fitter.init == "random" else None
        plain = replace(_warming_up(fitter), smoothness=0).fit(magnitude, k, H=anchors)
        is_simple = plain.cost[-1] <= MAX_MISFIT * magnitude.sum(dtype=float)
        if is_simple and _likeness(plain.W) < MAX_LIKENESS:
            return (_finish(power, plain.W, plain.H, plain, fitter),)

    # A simple sound's templates are alike when each took some of a steady part, which only a split undoes.
    pooled = [Plan(plan.rank * max(k, POOLED_SOURCES) // POOLED_SOURCES, plan.split or is_simple) for plan in POOLED]
    plans = [Plan(rank)] if rank else pooled
    return tuple(parallel_map(lambda plan: _fit_bank(power, magnitude, plan, sample.bands.widths, fitter), plans))


def _warming_up(fitter: Fitter) -> Fitter:
    return replace(fitter, loss="kl", max_iter=WARM_UP)


def _likeness(W: np.ndarray) -> float:
    """The largest cosine between two templates."""
    templates = unit_rows(W.T)
    return float(np.triu(templates @ templates.T, 1).max())


def _fit_bank(power: np.ndarray, magnitude: np.ndarray, plan: Plan, widths: np.ndarray, fitter: Fitter) -> Bank:
    rank = plan.rank // 2 if plan.split else plan.rank
    start = local_templates(magnitude, rank, np.random.default_rng(fitter.seed)) if fitter.init == "random" else None
    warm = _warming_up(fitter).fit(magnitude, rank, W=start)
    if plan.split:
        return _finish(power, partials_and_noise(warm.W, widths), np.vstack([warm.H, warm.H]), warm, fitter)
    return _finish(power, warm.W, warm.H, warm, fitter)


def _finish(power: np.ndarray, W: np.ndarray, H: np.ndarray, warm: Fit, fitter: Fitter) -> Bank:
    """The fit that the settings ask for, from factors of the magnitudes."""
    fitter = replace(fitter, floor=FLOOR)
    rank = len(H)
    degree = Domain.of(fitter.loss).degree
    V = observed(power, fitter.loss)
    final = fitter.fit(V, rank, W=W**degree, H=H**degree)
    stages = (f"rank {rank}, KL start", warm.history), (f"rank {rank}", final.history)
    return fitter.bank(final.W, V, stages=stages, iterations=ITERATIONS)
