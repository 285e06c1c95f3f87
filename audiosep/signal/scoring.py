"""Measuring a separation against the true sources."""

from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..io.samples import as_array, as_floats

LIMIT = 1e-15  # keeps perfect and silent estimates finite, at ±150 dB


class Scores(NamedTuple):
    """In dB, one a reference. Reference i was matched to estimates[order[i]]."""

    si_sdr: np.ndarray
    gain: np.ndarray  # over the mixture, which is the sum of the references
    order: np.ndarray


def si_sdr(reference: Any, estimate: Any) -> float:
    """The scale-invariant signal-to-distortion ratio in dB (Le Roux et al. 2019), over all channels.

    >>> round(si_sdr([1.0, 0.0], [10.0, 1.0]), 6)
    20.0
    """
    return float(_table(*_rows(as_array(reference, "reference")[None], as_array(estimate, "estimate")[None]))[0, 0])


def score(references: Any, estimates: Any) -> Scores:
    """Match estimates (k, …) to references (k, …) one to one, for the best total SI-SDR."""
    from scipy.optimize import linear_sum_assignment

    truths, guesses = _rows(as_array(references, "references"), as_array(estimates, "estimates"))
    table = _table(truths, guesses)
    rows, order = linear_sum_assignment(table, maximize=True)
    return Scores(table[rows, order], table[rows, order] - _table(truths, truths.sum(axis=0)[None])[:, 0], order)


def _rows(references: np.ndarray, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if references.shape[1:] != estimates.shape[1:] or len(estimates) < len(references) or references.ndim < 2:
        raise InputError(
            f"the references have shape {references.shape} and the estimates {estimates.shape}: match them"
        )
    truths, guesses = (as_floats(array, float).reshape(len(array), -1) for array in (references, estimates))
    if not (np.isfinite(truths).all() and np.isfinite(guesses).all() and truths.any(axis=1).all()):
        raise InputError("a reference is silent, or a sample is NaN or infinite: SI-SDR is undefined there")
    return truths, guesses


def _table(truths: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    lengths = np.outer(np.linalg.norm(truths, axis=1), np.linalg.norm(guesses, axis=1))
    explained = np.clip((truths @ guesses.T / np.where(lengths > 0, lengths, 1)) ** 2, LIMIT, 1 - LIMIT)
    return 10 * np.log10(explained / (1 - explained))
