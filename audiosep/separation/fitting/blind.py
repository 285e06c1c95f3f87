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
    split: bool = False  # into partials, lasting noise and brief noise


POOLED = (Plan(24), Plan(48), Plan(32, split=True))
POOLED_SOURCES = 8  # for more, the ranks grow in proportion


def fit_lone(sample: Sample, fitter: Fitter) -> Bank:
    """For a sound that is one source."""
    power = sample.thinned_power(1)
    bank = _fit_bank(power, np.sqrt(power), Plan(LONE_RANK), sample.bands.widths, fitter)
    return replace(bank, iterations=LONE_ITERATIONS)


def fit_one_each(sample: Sample, k: int, fitter: Fitter) -> Bank | None:
    """A component for each of k sources, if that is enough. More would only cut a few notes into pieces."""
    power = sample.thinned_power(k)
    magnitude = np.sqrt(power)
    anchors = anchor_activations(magnitude, k) if fitter.init == "random" else None
    warm = replace(_warming_up(fitter), smoothness=0).fit(magnitude, k, H=anchors)
    is_close = warm.cost[-1] <= MAX_MISFIT * magnitude.sum(dtype=float)
    if is_close and _likeness(warm.W) < MAX_LIKENESS:
        return _finish(power, warm.W, warm.H, warm, fitter)
    return None


def fit_many(sample: Sample, k: int, rank: int | None, fitter: Fitter) -> tuple[Bank, ...]:
    """Components for k sources: one bank of `rank`, or else several to be pooled."""
    power = sample.thinned_power(k)
    magnitude = np.sqrt(power)
    pooled = [plan._replace(rank=plan.rank * max(k, POOLED_SOURCES) // POOLED_SOURCES) for plan in POOLED]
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
        bank = _finish(power, partials_and_noise(warm.W, widths), np.vstack([warm.H, warm.H]), warm, fitter)
        return bank.split_in_time(rank)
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
