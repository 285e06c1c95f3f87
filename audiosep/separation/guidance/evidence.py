"""Grouping by marks. A component that goes on outside a label's marks is not that label's.

One that is heard only inside them may still be another sound's passing note, so the grouper has its say too.
"""

from collections.abc import Sequence

import numpy as np

from ...signal.odds import softmax
from ..gate import Gate
from ..grouping import Judgement
from ..rows import TINY
from .context import BESIDE, GUARD
from .hearing import Magnitudes

# These are of a component's power outside the marks, over that inside.
EVEN_ODDS = 0.2
CHANCE = 0.03  # lower tells no more, if half of the time is unmarked; with less of it, silence is more often chance
LEAST_UNMARKED = 0.2
MOST_OUTSIDE = 3
OUT_OF_RANGE = 0.3  # is added for a component that lies wholly beside the marks' frequencies

FEWEST_FRAMES = 4  # outside the marks, to compare with
PULL = 6  # of a group on the components near it, in log odds per squared distance
ROUNDS = 8
SOFTENING = 0.7

LEAST = 1e-6  # of each component stays with the rest, which takes what gates shut out


def log_odds(magnitudes: Magnitudes, gates: Sequence[Gate]) -> np.ndarray:
    """That each component is each label's, by the marks alone, (labels, components). Minus infinity if it has none."""
    frames = magnitudes.frames
    odds = np.full((len(gates), len(magnitudes.whole)), -np.inf)
    for label, gate in enumerate(gates):
        is_open = gate.at(frames, magnitudes.bands)
        is_marked = is_open.any(axis=0)
        if not is_marked.any():
            continue
        inside = magnitudes.within(is_open)[:, is_marked].mean(axis=1) + TINY
        in_range = inside / (magnitudes.whole[:, is_marked].mean(axis=1) + TINY)
        ratios = OUT_OF_RANGE * (1 - in_range**2).clip(0)
        is_unmarked = ~gate.nears(frames, GUARD)
        unmarked_share = 0.5
        if np.count_nonzero(is_unmarked) >= FEWEST_FRAMES:
            courses = magnitudes.within(gate.bands(magnitudes.bands))
            outside = courses[:, is_unmarked].mean(axis=1)
            if (is_beside := is_unmarked & gate.nears(frames, BESIDE)).any():  # a passing car may be heard nowhere else
                outside = np.maximum(outside, courses[:, is_beside].mean(axis=1))
            ratios += np.minimum(outside / inside, MOST_OUTSIDE**0.5) ** 2
            unmarked_share = max(is_unmarked.mean(), LEAST_UNMARKED)
        odds[label] = np.log(EVEN_ODDS / (ratios + CHANCE * (0.5 / unmarked_share) ** 2))
    return odds


def by_marks(judgement: Judgement, odds: np.ndarray) -> np.ndarray:
    """Memberships (labels + 1, components), with the rest last: soft k-means, with `log_odds` as its priors."""
    priors = np.vstack([odds, np.zeros(odds.shape[1])])
    posteriors = priors
    for _ in range(ROUNDS):
        pulls = softmax(posteriors) * judgement.weights + TINY
        centres = pulls @ judgement.points / pulls.sum(axis=1, keepdims=True)
        posteriors = priors - PULL * np.square(centres[:, None] - judgement.points).sum(axis=2)
    return softmax(SOFTENING * posteriors)
