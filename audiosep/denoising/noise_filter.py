"""A caller's options as one function from magnitudes to gains, shared by recordings and streams."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_number
from ..io import Recording
from ..nmf import factorize
from .analysis import BANDS, FRAME_RATE, Analysis
from .context import INSTANT, Context
from .cues import LASTING_FLOOR, Noise, audible
from .factors import band_sum
from .gains import estimate_gains, sigmoid
from .weights import shipped_weights

MAX_ATTENUATION = 30.0  # dB
FIRMNESS = 1.3  # an exponent on the speech gain, whose training leaves a little too much between words
NOISE_RANK = 4
NOISE_FRAMES = 60 * FRAME_RATE  # a longer clip is thinned to about this many
TOP_BANDS = 8  # the highest that the templates cover, which lead those above
OVER_FLOOR = 1.5  # steady noise seldom rises this far above its floor in a wide band


@dataclass(frozen=True, eq=False)
class NoiseFilter:
    least_gain: float
    target: np.ndarray | None  # templates, (rank, BANDS)
    noise: Noise | None
    clip: np.ndarray | None  # the noise clip's magnitudes, (frames, bands), at their own level

    @classmethod
    def choose(cls, sr: int, noise: Any, target: Any, max_attenuation: float, axis: int | None = None) -> "NoiseFilter":
        """Check the options and learn from the noise. A clip is at `sr`, and laid out by `axis` if 2-D."""
        least_gain = 10 ** (-check_number("max_attenuation", max_attenuation) / 20)
        if target is not None and not isinstance(target, Dictionary):
            raise InputError(f"target is a {type(target).__name__}: give a Dictionary, as from learn()")
        target_templates = None if target is None else _templates(target, sr)
        if noise is None:
            return cls(least_gain, target_templates, noise=None, clip=None)
        if isinstance(noise, Dictionary):
            return cls(least_gain, target_templates, learn_noise(_templates(noise, sr)), clip=None)
        clip = _read_clip(noise, sr, axis)
        learned = learn_noise(clip[:, :BANDS]) if len(clip) else None
        return cls(least_gain, target_templates, learned, clip)

    def gains(self, magnitudes: np.ndarray, context: Context) -> np.ndarray:
        """A gain for each of (frames, bands)."""
        weights = shipped_weights(magnitudes.dtype)
        gains = estimate_gains(magnitudes[:, :BANDS], self.target, self.noise, weights, context)
        if self.target is None:
            speech_probability = sigmoid(gains.speech_odds)
            low_gains = gains.unsteady + speech_probability * (gains.speech**FIRMNESS - gains.unsteady)
        else:
            speech_probability = 0
            low_gains = gains.target
        high_gains = _above_templates(magnitudes[:, BANDS:], low_gains, speech_probability, context)
        return np.maximum(np.concatenate([low_gains, high_gains], axis=1), self.least_gain)


def normalised(frames: np.ndarray) -> np.ndarray:
    """Templates that sum to one and have no zeros."""
    templates = audible(frames / np.maximum(band_sum(frames), np.finfo(frames.dtype).tiny))
    return (templates / band_sum(templates)).astype(np.float32)


def learn_noise(frames: np.ndarray) -> Noise:
    """From magnitudes (frames, BANDS) of the noise alone."""
    frames = audible(frames / (frames.max() or 1)).astype(np.float32)
    fit = factorize(frames.T, NOISE_RANK, "kl", solver="gentle", max_iter=15, tol=0)
    return Noise(normalised(fit.W.T), normalised(frames.mean(axis=0, keepdims=True)))


def _templates(dictionary: Dictionary, sr: int) -> np.ndarray:
    analysis = Analysis(sr)
    spectra = dictionary.templates_for(sr, analysis.framing.n_fft).T
    return normalised(analysis.magnitudes(spectra[None].astype(float))[:, :BANDS])


def _read_clip(noise: Any, sr: int, axis: int | None) -> np.ndarray:
    """The frames that are not digital silence."""
    if not isinstance(noise, Recording):
        has_channels = getattr(noise, "ndim", 1) == 2
        noise, _ = Recording.from_array(noise, sr, axis if has_channels else None, "noise")
    analysis = Analysis(noise.sr)
    step = math.ceil(analysis.framing.frame_count(noise.length) / NOISE_FRAMES)
    frames = np.concatenate([piece[::step].astype(float) for piece in analysis.read(noise)]) / noise.gain
    return frames[frames.any(axis=1)]


def _above_templates(V: np.ndarray, low_gains: np.ndarray, speech_probability: Any, context: Context) -> np.ndarray:
    """Speech up here comes with speech just below. Any other sound is kept where it clears the floor."""
    if not V.size:
        return V
    smooth = context.mean(audible(V), INSTANT, "smooth top")
    floor = context.floor(smooth, LASTING_FLOOR, "top floor")
    wiener_gain = np.maximum(1 - (OVER_FLOOR * floor / smooth) ** 2, 0)
    gain_below = band_sum(low_gains[:, -TOP_BANDS:]) / TOP_BANDS
    for_speech = speech_probability * wiener_gain * gain_below
    for_other_sounds = (1 - speech_probability) * np.maximum(wiener_gain, gain_below)
    return for_speech + for_other_sounds
