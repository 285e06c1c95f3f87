"""A caller's options as one function from magnitudes to gains, shared by recordings and streams."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_choice, check_number
from ..io import Recording
from ..signal.blocks import block_runs, read_blocks
from ..signal.odds import sigmoid
from .analysis import BANDS, FRAME_RATE, Analysis, Magnitudes
from .context import Context
from .cues import gather_cues
from .factors import Noise, learn_noise, normalised
from .gains import for_all_bands, possible_consonants, talk_chance, unsteady_gains, without_example
from .network import judge
from .noise_range import NoiseRange

MAX_ATTENUATION = 30.0  # dB
KEEPS = ("auto", "speech", "all")
NOISE_FRAMES = 60 * FRAME_RATE  # a longer clip is thinned to about this many


@dataclass(frozen=True, eq=False)
class NoiseFilter:
    depth: float  # the share of the noise that is taken out
    keep: str
    target: np.ndarray | None  # templates, (rank, BANDS)
    noise: Noise | None = None
    noise_range: NoiseRange | None = None
    clip: Recording | None = None

    @classmethod
    def choose(
        cls, sr: int, noise: Any, target: Any, keep: str, max_attenuation: float, axis: int | None = None
    ) -> NoiseFilter:
        """Check the options and learn from the noise. A clip is at `sr`, and laid out by `axis` if 2-D."""
        depth = 1 - 10 ** (-check_number("max_attenuation", max_attenuation) / 20)
        check_keep(keep, has_target=target is not None)
        if target is not None and not isinstance(target, Dictionary):
            raise InputError(f"target is a {type(target).__name__}: give a Dictionary, as from learn()")
        templates = None if target is None else _templates(target, sr)
        if noise is None:
            return cls(depth, keep, templates)
        if isinstance(noise, Dictionary):
            clip = None
            frames = _templates(noise, sr)
        else:
            clip = _as_recording(noise, sr, axis)
            frames = _sounding_frames(clip)
        if not len(frames):
            return cls(depth, keep, templates)
        return cls(depth, keep, templates, learn_noise(frames[:, :BANDS]), NoiseRange.of(frames), clip)

    def gains(self, magnitudes: Magnitudes, context: Context) -> tuple[np.ndarray, np.ndarray]:
        """For each of (signals, frames, bands), and with them the chance of talk, (signals, frames, 1)."""
        V = magnitudes.whole
        cues = gather_cues(magnitudes, self.target, self.noise, context)
        odds = judge(cues, context)
        wanted = sigmoid(odds.wanted)
        talk = np.full_like(odds.talk, self.keep == "speech")
        if self.target is not None:
            return for_all_bands(V, wanted, wanted, talk, context), talk
        wanted = np.maximum(wanted, possible_consonants(V, wanted, cues, context))
        if self.keep == "speech":
            return for_all_bands(V, wanted, wanted, talk, context), talk
        if self.keep == "auto":
            talk = talk_chance(odds.talk, context)
        if self.noise_range:
            others = without_example(V, odds.unsteady, self.noise_range, context)
        else:
            others = unsteady_gains(V, odds.unsteady, cues, context)
        return for_all_bands(V, wanted, others, talk, context), talk


def check_keep(keep: Any, has_target: bool) -> None:
    if check_choice("keep", keep, KEEPS) != "auto" and has_target:
        raise InputError(f"keep is {keep!r}, but a target already says what to keep: give only one")


def _as_recording(noise: Any, sr: int, axis: int | None) -> Recording:
    if isinstance(noise, Recording):
        return noise
    has_channels = getattr(noise, "ndim", 1) == 2
    clip, _ = Recording.from_array(noise, sr, axis if has_channels else None, "noise")
    return clip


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
    frames = np.concatenate([analysis.pooled(block.spectra())[::step] for block in blocks])
    return frames[frames.any(axis=1)]
