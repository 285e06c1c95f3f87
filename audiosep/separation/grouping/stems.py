"""Grouping by kind, for sounds that are asked for by name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .counting import typical_count
from .grouper import KINDS, Judgement
from .timbre import by_timbre

STEMS = ("drums", "bass", "voice")
MIN_PRESENCE = 0.04  # a kind's expected share of a passage's weight


def by_kind(
    stems: Sequence[str], judgements: Sequence[Judgement], k: int | None, rng: np.random.Generator
) -> list[np.ndarray]:
    """A source for each of `stems`, and then the rest, which is split by timbre to make k in all."""
    named = [stem_memberships(judgement, stems) for judgement in judgements]
    rests = [np.maximum(1 - membership.sum(axis=0), 1e-6) for membership in named]
    if k is None:
        found = int(np.any(named, axis=(0, 2)).sum())
        k = len(stems) + max(typical_count(judgements) - found, 1)
    others = [replace(whole, weights=whole.weights * rest) for whole, rest in zip(judgements, rests, strict=True)]
    splits = by_timbre(others, k - len(stems), rng)
    return [np.vstack([kinds, split * rest]) for kinds, split, rest in zip(named, splits, rests, strict=True)]


def stem_memberships(judgement: Judgement, stems: Sequence[str]) -> np.ndarray:
    """(stems, components). A kind that is absent gets nothing, rather than whatever is most like it."""
    chances = judgement.kinds.T[[KINDS.index(stem) for stem in stems]]
    presence = chances @ judgement.weights
    return np.where(presence[:, None] >= MIN_PRESENCE, chances, 0)
