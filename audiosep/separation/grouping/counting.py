"""How many sounds there are."""

from collections.abc import Sequence

import numpy as np

from .grouper import Judgement

# The grouper met two sounds far more often than any other number. These undo that, and favour leaving a sound whole.
CORRECTIONS = np.array([3, 1, 1.8, 2.2, 1.5, 1, 1, 1])
TYPICAL = 0.6  # quantile of the passages' counts; sounds rest more often than they are doubled
CERTAIN = 0.85  # the chance at which the grouper is believed, against the user


def typical_count(judgements: Sequence[Judgement]) -> int:
    """Of the sounds that are heard together."""
    counts = [np.argmax(judgement.counts * CORRECTIONS) + 1 for judgement in judgements]
    return int(np.quantile(counts, TYPICAL, method="nearest"))


def has_more_than(judgements: Sequence[Judgement], k: int) -> bool:
    """Whether more than `k` sounds are clearly heard together."""
    return bool(np.mean([judgement.counts[k:].sum() for judgement in judgements]) > CERTAIN)
