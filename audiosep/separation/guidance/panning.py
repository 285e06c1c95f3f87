"""Marks on a panned mix. Directions part sounds better than timbre does, so the marks need only name them."""

from collections.abc import Sequence

import numpy as np

from ..drafting import Draft
from ..fitting import blind
from ..gate import Gate
from ..layer import Layer
from ..learner import mean_level
from ..sampling import Sample
from ..settings import Settings
from .context import GUARD
from .evidence import FEWEST_FRAMES, LEAST

MOST_OUTSIDE = 0.1  # a label's direction has at most this much of its power outside the marks


def owners_of_places(samples: Sequence[Sample], gates: Sequence[Gate]) -> list[int] | None:
    """Each place's label, or else the rest, which follows them. None unless every label has a place to itself."""
    frames = samples[0].frames
    power = np.array([sample.power.sum(axis=0, dtype=float) for sample in samples])
    ratios = np.full((len(gates) + 1, len(samples)), MOST_OUTSIDE)
    for label, gate in enumerate(gates):
        is_marked = gate.nears(frames)
        is_unmarked = ~gate.nears(frames, GUARD)
        if not is_marked.any() or np.count_nonzero(is_unmarked) < FEWEST_FRAMES:
            return None
        floor = 1e-3 * power[:, is_marked].mean() + 1e-30  # a place that is silent in the marks is not the label's
        ratios[label] = (power[:, is_unmarked].mean(axis=1) + floor) / (power[:, is_marked].mean(axis=1) + floor)
    owners = ratios.argmin(axis=0).tolist()
    return owners if set(owners) == set(range(len(ratios))) else None


def whole_layer(place: int, frames: range, sample: Sample, owner: int, sources: int, settings: Settings) -> Layer:
    """All goes to the `owner`. The last of the `sources` stands by, for what a gate will shut out."""
    membership = np.zeros((sources, blind.LONE_RANK), np.float32)
    membership[-1] = LEAST
    membership[owner] = 1
    draft = Draft(frames, (blind.fit_lone(sample, settings.fitter),), mean_level(sample))
    return draft.layer(place, membership, is_refined=False)
