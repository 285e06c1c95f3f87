"""Semi-supervised KL-NMF: fixed templates of the wanted sound, and noise learned from the recording.

Magnitudes are (..., frames, bands), templates (rank, bands), and activations (..., frames, rank).
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..nmf import factorize
from .analysis import BANDS
from .context import PHRASE, SENTENCE, Context

SPEECH_TEMPLATES = Path(__file__).with_name("speech.npy")
TRANSIENT_RANK = 12
NOISE_RANK = 4
UPDATES = 5  # the network needs only a sketch
BOLDNESS = 1.4  # an exponent on the activations' updates, with which so few go far enough
# Where the parts start, as shares of a frame's loudness.
WANTED_START = 0.5
TRANSIENT_START = 0.1
KNOWN_START = 0.25
DEPTH = 1e-4  # below a frame's mean, where nothing can be heard
TINY = 1e-12  # for ratios


class Noise(NamedTuple):
    """What an example says of the noise."""

    templates: np.ndarray
    spectrum: np.ndarray  # its mean, (1, bands)


class Parts(NamedTuple):
    """Magnitudes that add up to a model of the recording."""

    wanted: np.ndarray
    transients: np.ndarray  # smooth templates, coloured by the recording
    background: np.ndarray  # one template, which drifts
    known: np.ndarray  # the templates of a noise example


def band_sum(x: np.ndarray) -> np.ndarray:
    """(..., frames, 1)"""
    return np.add.reduce(x, axis=-1, keepdims=True)


def audible(V: np.ndarray) -> np.ndarray:
    """V without zeros."""
    return V + (band_sum(V) * (DEPTH / V.shape[-1]) + _silence(V.dtype))


@cache
def _silence(dtype: np.dtype) -> float:
    """A level whose products and ratios stay in range."""
    return float(np.cbrt(np.finfo(dtype).tiny))


def normalised(frames: np.ndarray) -> np.ndarray:
    """Templates that sum to one and have no zeros."""
    templates = audible(frames / np.maximum(band_sum(frames), np.finfo(frames.dtype).tiny))
    return (templates / band_sum(templates)).astype(np.float32)


def humps(count: int, width: float) -> np.ndarray:
    """Gaussians spread evenly over the bands, each summing to one: (count, bands)."""
    distances = np.arange(BANDS) - np.linspace(0, BANDS - 1, count)[:, None]
    return normalised(np.exp(-0.5 * (distances / width) ** 2))


@cache
def _transients_and_blur(dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Smooth templates, and a matrix that smooths a spectrum."""
    return humps(TRANSIENT_RANK, 7).astype(dtype), humps(BANDS, 7).T.astype(dtype, order="C")


@cache
def speech_templates() -> np.ndarray:
    return np.load(SPEECH_TEMPLATES)


def learn_noise(frames: np.ndarray) -> Noise:
    """From magnitudes of the noise alone."""
    frames = audible(frames / (frames.max() or 1)).astype(np.float32)
    fit = factorize(frames.T, NOISE_RANK, "kl", solver="gentle", init="random", max_iter=15, tol=0)
    return Noise(normalised(fit.W.T), normalised(frames.mean(axis=0, keepdims=True)))


def explain(V: np.ndarray, floor: np.ndarray, W_wanted: np.ndarray, noise: Noise | None, context: Context) -> Parts:
    """Fit `audible` magnitudes, starting the background at `floor`."""
    W_wanted = W_wanted.astype(V.dtype)  # a stream is in double precision, and each product would convert them again
    W_transients, blur = _transients_and_blur(V.dtype)
    W_known = noise.templates.astype(V.dtype) if noise else W_transients[:0]
    loudness = band_sum(V)
    usual = context.mean(V / loudness, SENTENCE, "usual spectrum")
    colour = np.sqrt(usual / (usual @ blur))
    background_shape = floor
    background = 1.5 * floor
    H_wanted = _evenly(WANTED_START * loudness, W_wanted)
    H_transients = _evenly(TRANSIENT_START * loudness, W_transients)
    H_known = _evenly(KNOWN_START * loudness, W_known)
    transient_sums = colour @ W_transients.T

    def parts() -> Parts:
        return Parts(H_wanted @ W_wanted, H_transients @ W_transients * colour, background, H_known @ W_known)

    for update in range(UPDATES):
        wanted, transients, _, known = parts()
        model = wanted + transients + background + known
        ratio = V / model
        H_wanted *= (ratio @ W_wanted.T) ** BOLDNESS
        H_transients *= (ratio * colour) @ W_transients.T / transient_sums
        H_known *= ratio @ W_known.T
        explained = background * ratio
        if update % 2:  # the background's shape is learned from nearby frames alone, so it follows the noise
            weight = (background / model) ** 2 + TINY  # the pauses count for most
            evidence = weight * background_shape * ratio
            background_shape = context.ratio(evidence, weight, PHRASE, f"background {update}")
            background_shape = np.minimum(background_shape, 4 * floor)  # or a loud past would outlast a drop in level
        background = background_shape * (band_sum(explained) / band_sum(background_shape))
    return parts()


def _evenly(loudness: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Activations that share out each frame's loudness."""
    return (loudness / max(len(templates), 1)).repeat(len(templates), axis=-1)
