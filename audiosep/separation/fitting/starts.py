"""Starts for blind fits that lead them to components of one sound each."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...nmf.starts import random_factor
from ..rows import TINY, unit_rows

LOCAL_REACH = 5  # templates on each side that one overlaps at the start
LEAK = 0.05  # of its strength elsewhere, from which a broadband sound can still grow
PEAK_REACH = 4  # bands on each side; a partial is over twice their median


def anchor_activations(magnitude: np.ndarray, rank: int) -> np.ndarray:
    """The courses, (rank, frames), of bands that are each the loudest that the earlier ones do not explain.

    This is successive projection (Araújo et al. 2001). From random activations, notes that are heard only in chords
    often come out as those chords.
    """
    unexplained = magnitude.copy()
    anchors = []
    for _ in range(rank):
        anchors.append(np.square(unexplained).sum(axis=1).argmax())
        course = unit_rows(unexplained[anchors[-1:]])
        unexplained -= (unexplained @ course.T) * course
    H = magnitude[anchors]
    return H + 0.02 * H.mean(axis=1, keepdims=True) + TINY  # zeros could never grow


def local_templates(magnitude: np.ndarray, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Random templates, (bands, rank), each strongest in its own part of the spectrum.

    If the template of a brief sound or of part of a sweep starts everywhere, it takes in all that sounds with it.
    """
    position = np.cumsum(np.sqrt(magnitude.mean(axis=1)) + TINY)  # so that they lie closest where the sound is
    offsets = (position[:, None] / position[-1] - np.linspace(0, 1, rank)) * rank / LOCAL_REACH
    humps = np.exp(-(offsets**2)) + LEAK
    return (random_factor(rng, (len(magnitude), rank)) * humps).astype(np.float32)


def partials_and_noise(W: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Twice the templates: each magnitude template's narrow peaks, then what lies under them.

    No fit tells a steady tone from steady noise by itself, since they never vary apart.
    """
    scale = np.sqrt(widths, dtype=W.dtype)[:, None]  # wide bands hold more noise
    density = np.pad(W / scale, ((PEAK_REACH, PEAK_REACH), (0, 0)), "edge")
    usual = np.median(sliding_window_view(density, 2 * PEAK_REACH + 1, axis=0), axis=2)
    noise = np.minimum(2 * usual * scale, 0.99 * W)
    return np.hstack([np.sqrt(W**2 - noise**2), noise])
