"""Wiener masks: each source's share of every point of a spectrogram."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError, check_number
from ..nmf.checks import check_matrix


def shares(parts: np.ndarray, exponent: float = 1) -> np.ndarray:
    """parts ** exponent over its sum along the first axis. Where all are silent they share evenly."""
    tiny = np.finfo(parts.dtype).tiny
    weights = parts + tiny
    if exponent != 1:
        weights /= weights.max(axis=0)  # so that the power can neither overflow nor vanish
        weights **= exponent
    weights /= weights.sum(axis=0)
    return weights


def wiener_masks(W: Any, H: Any, groups: Sequence[Sequence[int]] | None = None, *, exponent: float = 1) -> np.ndarray:
    """Masks (sources, bins, frames) that add up to one, to multiply the complex spectrogram by.

    Parameters
    ----------
    W, H : The factors, (bins, rank) and (rank, frames).
    groups : Each source's components, or one source label a component. By default every component is a source.
    exponent : 1 if W @ H models power, and 2 if it models magnitude.

    Examples
    --------
    >>> wiener_masks([[1.0, 3.0]], [[1.0], [1.0]]).ravel().tolist()
    [0.25, 0.75]
    """
    W = check_matrix("W", W)
    H = check_matrix("H", H, (W.shape[1], None))
    try:
        parts = np.stack([W[:, members] @ H[members] for members in _members(groups, len(H))])
    except IndexError, TypeError, ValueError:
        raise InputError(f"groups is {groups!r}: give lists of components from 0 to {len(H) - 1}") from None
    return shares(parts, check_number("exponent", exponent))


def _members(groups: Any, rank: int) -> list[list[int]]:
    if groups is None:
        return [[component] for component in range(rank)]
    are_labels = len(groups) == rank and all(map(np.isscalar, groups))
    if are_labels:
        return [np.flatnonzero(np.asarray(groups) == label).tolist() for label in np.unique(groups)]
    return [list(members) for members in groups]
