"""A caller's options as one function from magnitudes to gains, shared by recordings and streams."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_choice, check_number
from ..io import Recording
from ..signal.blocks import block_runs, read_blocks
from .analysis import BANDS, FRAME_RATE, Analysis, Magnitudes
from .context import INSTANT, SYLLABLE, Context
from .cues import BRIEF_FLOOR, LASTING_FLOOR, gather_cues
from .factors import Noise, audible, band_sum, learn_noise, normalised
from .network import judge

MAX_ATTENUATION = 30.0  # dB
KEEPS = ("auto", "speech", "all")
FIRMNESS = 1.15  # an exponent on the speech gain, which otherwise leaves a little too much between words
AS_GOOD_AS_ONE = 0.985  # gains never quite reach one, and clean sound should come through untouched
DOUBT = 1.0  # taken from the log odds of talk, since a false verdict does more harm than a missed one
DECISIVENESS = 2.5  # a factor on them
HISS_BANDS = slice(56, BANDS)  # above 1 kHz
SOFT = 20  # times the floor's magnitude, at most: how loudly an "f" begins
NOISE_FRAMES = 60 * FRAME_RATE  # a longer clip is thinned to about this many
TRUSTED_BANDS = 125  # up to 7.4 kHz, where the speech that the network was trained on begins to fade
TOP_BANDS = 8  # the highest of those, which lead the ones above
OVER_FLOOR = 1.5  # steady noise seldom rises this far above its floor in a wide band


@dataclass(frozen=True, eq=False)
class NoiseFilter:
    depth: float  # the share of the noise that is taken out
    keep: str
    target: np.ndarray | None  # templates, (rank, BANDS)
    noise: Noise | None
    clip: Recording | None

    @classmethod
    def choose(
        cls, sr: int, noise: Any, target: Any, keep: str, max_attenuation: float, axis: int | None = None
    ) -> "NoiseFilter":
        """Check the options and learn from the noise. A clip is at `sr`, and laid out by `axis` if 2-D."""
        depth = 1 - 10 ** (-check_number("max_attenuation", max_attenuation) / 20)
        check_keep(keep, has_target=target is not None)
        if target is not None and not isinstance(target, Dictionary):
            raise InputError(f"target is a {type(target).__name__}: give a Dictionary, as from learn()")
        templates = None if target is None else _templates(target, sr)
        if noise is None:
            return cls(depth, keep, templates, noise=None, clip=None)
        if isinstance(noise, Dictionary):
            return cls(depth, keep, templates, learn_noise(_templates(noise, sr)), clip=None)
        if not isinstance(noise, Recording):
            has_channels = getattr(noise, "ndim", 1) == 2
            noise, _ = Recording.from_array(noise, sr, axis if has_channels else None, "noise")
        frames = _sounding_frames(noise)
        if not len(frames):
            return cls(depth, keep, templates, noise=None, clip=None)
        return cls(depth, keep, templates, learn_noise(frames), noise)

    def gains(self, magnitudes: Magnitudes, context: Context) -> tuple[np.ndarray, np.ndarray]:
        """For each of (signals, frames, bands), and with them the chance of talk, (signals, frames, 1)."""
        odds = judge(gather_cues(magnitudes, self.target, self.noise, context), context)
        wanted = _sigmoid(odds.wanted)
        if self.target is not None:
            talk = np.zeros_like(odds.talk)
            low_gains = wanted
        else:
            speech = wanted**FIRMNESS
            unsteady = _sigmoid(odds.unsteady)
            talk = self._talk(odds.talk, context)
            if context.live:
                speech = np.maximum(speech, _possible_consonants(magnitudes.whole, unsteady, context))
            low_gains = talk * speech + (1 - talk) * unsteady
        low_gains = np.minimum(low_gains / AS_GOOD_AS_ONE, 1)
        low_gains = low_gains[..., :TRUSTED_BANDS]
        high_gains = _above_the_network(magnitudes.whole[..., TRUSTED_BANDS:], low_gains, talk, context)
        return np.concatenate([low_gains, high_gains], axis=-1), talk

    def _talk(self, odds: np.ndarray, context: Context) -> np.ndarray:
        if self.keep != "auto":
            return np.full_like(odds, self.keep == "speech")
        odds = context.mean(odds, SYLLABLE, "talk") - DOUBT
        return _sigmoid(DECISIVENESS * odds)


def check_keep(keep: Any, has_target: bool) -> None:
    if check_choice("keep", keep, KEEPS) != "auto" and has_target:
        raise InputError(f"keep is {keep!r}, but a target already says what to keep: give only one")


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def _possible_consonants(V: np.ndarray, unsteady: np.ndarray, context: Context) -> np.ndarray:
    """Gains for the start of a soft, broad hiss. A stream cannot wait to hear whether a word follows."""
    loudness = band_sum(audible(V[..., HISS_BANDS]))
    is_soft = (SOFT * context.floor(loudness, BRIEF_FLOOR, "hiss floor") / loudness).clip(max=1) ** 2
    breadth = unsteady[..., HISS_BANDS].mean(axis=-1, keepdims=True)
    is_new = (3 * (breadth - context.mean(breadth, 3 * SYLLABLE, "hiss breadth")) - 0.5).clip(0, 1)
    gains = np.zeros_like(unsteady)
    gains[..., HISS_BANDS] = is_soft * is_new * unsteady[..., HISS_BANDS]
    return gains


def _templates(dictionary: Dictionary, sr: int) -> np.ndarray:
    analysis = Analysis(sr)
    spectra = dictionary.templates_for(sr, analysis.framing.n_fft).T
    return normalised(analysis.pooled(spectra[None].astype(float))[:, :BANDS])


def _sounding_frames(clip: Recording) -> np.ndarray:
    """The magnitudes of those that are not digital silence."""
    analysis = Analysis(clip.sr)
    framing = analysis.framing
    step = math.ceil(framing.frame_count(clip.length) / NOISE_FRAMES)
    blocks = read_blocks(clip, framing, block_runs(clip, framing), margin=0)
    frames = np.concatenate([analysis.pooled(block.spectra())[::step, :BANDS] for block in blocks])
    return frames[frames.any(axis=1)]


def _above_the_network(V: np.ndarray, low_gains: np.ndarray, talk: np.ndarray, context: Context) -> np.ndarray:
    """Speech up here comes with speech just below. Any other sound is kept where it clears the floor."""
    smooth = context.mean(audible(V), INSTANT, "smooth top")
    floor = context.floor(smooth, LASTING_FLOOR, "top floor")
    wiener_gain = np.maximum(1 - (OVER_FLOOR * floor / smooth) ** 2, 0)
    gain_below = band_sum(low_gains[..., -TOP_BANDS:]) / TOP_BANDS
    return talk * np.minimum(gain_below, np.maximum(wiener_gain, gain_below**4)) + (1 - talk) * np.maximum(
        wiener_gain, gain_below
    )
