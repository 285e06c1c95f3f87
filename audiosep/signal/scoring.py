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

    Parameters
    ----------
    reference : The true signal.
    estimate : A signal of the same shape.

    Examples
    --------
    >>> round(si_sdr([1.0, 0.0], [10.0, 1.0]), 6)
    20.0
    """
    truth, guess = _as_rows(as_array(reference, "reference")[None], as_array(estimate, "estimate")[None])
    return float(_si_sdr_table(truth, guess)[0, 0])


def score(references: Any, estimates: Any) -> Scores:
    """Match estimates to references one to one, for the best total SI-SDR.

    Parameters
    ----------
    references : The true sources, (k, ...).
    estimates : At least as many signals of the same shape, in any order.
    """
    from scipy.optimize import linear_sum_assignment

    truths, guesses = _as_rows(as_array(references, "references"), as_array(estimates, "estimates"))
    table = _si_sdr_table(truths, guesses)
    rows, order = linear_sum_assignment(table, maximize=True)
    matched = table[rows, order]
    mixture = truths.sum(axis=0, keepdims=True)
    unseparated = _si_sdr_table(truths, mixture)[:, 0]
    return Scores(matched, matched - unseparated, order)


def _as_rows(references: np.ndarray, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both as (signals, all their samples), checked."""
    same_shape = references.ndim >= 2 and references.shape[1:] == estimates.shape[1:]
    if not same_shape or len(estimates) < len(references):
        cause = f"the references have shape {references.shape} and the estimates {estimates.shape}"
        raise InputError(f"{cause}: match them")
    truths = as_floats(references, float).reshape(len(references), -1)
    guesses = as_floats(estimates, float).reshape(len(estimates), -1)
    all_finite = np.isfinite(truths).all() and np.isfinite(guesses).all()
    all_sound = truths.any(axis=1).all()
    if not (all_finite and all_sound):
        raise InputError("a reference is silent, or a sample is NaN or infinite: SI-SDR is undefined there")
    return truths, guesses


def _si_sdr_table(truths: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    """(truths, guesses). The squared cosine of two signals is the share of one that the other explains."""
    lengths = np.outer(np.linalg.norm(truths, axis=1), np.linalg.norm(guesses, axis=1))
    cosines = truths @ guesses.T / np.where(lengths > 0, lengths, 1)
    explained = np.clip(cosines**2, LIMIT, 1 - LIMIT)
    return 10 * np.log10(explained / (1 - explained))
