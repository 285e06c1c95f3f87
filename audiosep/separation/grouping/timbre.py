"""Grouping by what the components sound like."""

from collections.abc import Callable, Sequence

import numpy as np

from .counting import has_more_than, typical_count
from .grouper import MOST_COUNTED, Judgement
from .linking import Passage, link

# From each passage's components, the number of sources or None, and chance, to each one's (sources, components).
Grouping = Callable[[Sequence[Judgement], int | None, np.random.Generator], list[np.ndarray]]


def by_timbre(judgements: Sequence[Judgement], k: int | None, rng: np.random.Generator) -> list[np.ndarray]:
    """The loudest source comes last. Clustering finds the same ones in several orders, and rounding picks one."""
    memberships = _clustered(judgements, k, rng)
    energies = sum(own @ judgement.energies for own, judgement in zip(memberships, judgements, strict=True))
    return [membership[np.argsort(energies)] for membership in memberships]


def _clustered(judgements: Sequence[Judgement], k: int | None, rng: np.random.Generator) -> list[np.ndarray]:
    """Each passage is grouped by itself, and then the groups are linked. A source may be absent from a passage."""
    if k == 1:
        return [np.ones((1, len(judgement.points)), np.float32) for judgement in judgements]
    count = typical_count(judgements)
    if len(judgements) == 1:
        return [judgements[0].cluster(k or count, rng)]

    # Were a passage cut into fewer groups than it has sounds, each passage could join them differently.
    groups = k if k and not has_more_than(judgements, k) else max(k or count, count, 2)
    memberships = [judgement.cluster(groups, rng) for judgement in judgements]
    passages = list(map(Passage.of, judgements, memberships, strict=True))
    links = link(passages, k or count, rng, most=k or MOST_COUNTED)
    return [table.astype(np.float32) @ membership for table, membership in zip(links, memberships, strict=True)]
