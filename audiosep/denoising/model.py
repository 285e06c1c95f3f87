"""A caller's options as one function from magnitudes to gains, shared by recordings and streams."""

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
from .factors import total
from .gains import estimate_gains, sigmoid
from .weights import shipped_weights

MAX_ATTENUATION = 30.0  # dB
FIRMNESS = 1.3  # an exponent on the speech gain, whose training leaves a little too much between words
NOISE_RANK = 4
NOISE_FRAMES = 60 * FRAME_RATE  # a longer clip is thinned to about this many
TOP_BANDS = 8  # the highest that the templates cover, which lead those above
OVER_FLOOR = 1.5  # steady noise seldom rises this far above its floor in a wide band


@dataclass(frozen=True, eq=False)
class Model:
    least_gain: float
    target: np.ndarray | None
    noise: Noise | None
    clip: np.ndarray | None  # the noise clip's magnitudes, at their own level

    @classmethod
    def choose(cls, sr: int, noise: Any, target: Any, max_attenuation: float, axis: int | None = None) -> "Model":
        """Check the options and learn from the noise. A clip is at `sr`, and laid out by `axis` if 2-D."""
        least_gain = 10 ** (-check_number("max_attenuation", max_attenuation) / 20)
        if target is not None and not isinstance(target, Dictionary):
            raise InputError(f"target is a {type(target).__name__}: give a Dictionary, as from learn()")
        clip = None if noise is None or isinstance(noise, Dictionary) else _read_clip(noise, sr, axis)
        frames = _templates(noise, sr) if isinstance(noise, Dictionary) else clip
        known = learn_noise(frames[:, :BANDS]) if frames is not None and len(frames) else None
        return cls(least_gain, None if target is None else _templates(target, sr), known, clip)

    def gains(self, magnitudes: np.ndarray, context: Context) -> np.ndarray:
        """A gain for each of (frames, bands)."""
        weights = shipped_weights(magnitudes.dtype)
        gains = estimate_gains(magnitudes[:, :BANDS], self.target, self.noise, weights, context)
        if self.target is None:
            speech = sigmoid(gains.speech_odds)
            low = gains.unsteady + speech * (gains.speech**FIRMNESS - gains.unsteady)
        else:
            speech, low = 0, gains.target
        high = _above_templates(magnitudes[:, BANDS:], low, speech, context)
        return np.maximum(np.concatenate([low, high], axis=1), self.least_gain)


def normalised(frames: np.ndarray) -> np.ndarray:
    """Templates that sum to one and have no zeros."""
    templates = audible(frames / np.maximum(total(frames), np.finfo(frames.dtype).tiny))
    return (templates / total(templates)).astype(np.float32)


def learn_noise(frames: np.ndarray) -> Noise:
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
        noise, _ = Recording.from_array(noise, sr, axis if getattr(noise, "ndim", 1) == 2 else None, "noise")
    analysis = Analysis(noise.sr)
    step = -(-analysis.framing.frame_count(noise.length) // NOISE_FRAMES)
    frames = np.concatenate([piece[::step].astype(float) for piece in analysis.read(noise)]) / noise.gain
    return frames[frames.any(axis=1)]


def _above_templates(V: np.ndarray, gains: np.ndarray, speech: Any, context: Context) -> np.ndarray:
    """Speech up here comes with speech just below. Any other sound is kept where it clears the floor."""
    if not V.size:
        return V
    smooth = context.mean(audible(V), INSTANT)
    own = np.maximum(1 - (OVER_FLOOR * context.floor(smooth, LASTING_FLOOR) / smooth) ** 2, 0)
    below = total(gains[:, -TOP_BANDS:]) / TOP_BANDS
    return speech * own * below + (1 - speech) * np.maximum(own, below)
