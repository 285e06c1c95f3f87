"""Training examples: talks, programmes and other sounds in noise, with whatever a caller might say about them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from audiosep.denoising.analysis import BANDS, FRAME_RATE, Magnitudes
from audiosep.denoising.context import Passage
from audiosep.denoising.cues import gather_cues
from audiosep.denoising.factors import learn_noise, normalised

from .dice import Dice
from .sounds import ABOVE_RUMBLE, ANALYSIS, CLUTTER, HZ, MUSIC, NATURE, STEADY, Sounds, gain_of, mean_power, unit

FRAMES = 256
CLIP_FRAMES = 100  # that come before them, for the caller's examples
LENGTH = CLIP_FRAMES + FRAMES
TARGET_RANK = 64
GRACE = FRAME_RATE // 4  # frames after a change, in which either verdict on talk will do
KINDS = {"talk": 66, "programme": 6, "other": 24, "target": 4}
SNRS = (0, 0.05, 0.6, 0.82, 0.94, 1), (-6, -2, 12, 22, 36, 70)  # quantiles of those of talks, in dB


class Example(NamedTuple):
    """The error of any gain g is g² mixed − 2g shared + clean, so those powers in bands are enough to judge it."""

    cells: np.ndarray  # (frames, bands, cues)
    hints: np.ndarray
    mixed: np.ndarray  # (2, frames, bands): for the gain that keeps the wanted sound, and that for unsteady sound
    shared: np.ndarray
    clean: np.ndarray
    importance: np.ndarray  # (2,), of each gain
    is_talk: np.ndarray  # (frames,)
    is_judged: np.ndarray  # (frames,), whether `is_talk` counts


class Call(NamedTuple):
    """How the denoiser is called."""

    live: bool
    has_clip: bool


@dataclass
class Layers:
    """Spectra (LENGTH, bins) that add up to a recording."""

    wanted: np.ndarray  # speech, or the caller's target
    other: np.ndarray  # kept, except in talk
    clutter: np.ndarray  # likewise, unless a clip of the noise holds it
    steady: np.ndarray
    is_talk: np.ndarray  # (LENGTH,)
    importance: tuple[float, float]


def mixture(sounds: Sounds) -> Example:
    dice = sounds.dice
    kind = dice.pick(KINDS)
    call = Call(live=dice.chance(0.3), has_clip=dice.chance(0.4 if kind == "other" else 0.3))
    layers = {"talk": _talk, "programme": _programme, "other": _other, "target": _target}[kind](sounds, call)
    noise = layers.steady + layers.clutter
    unsteady = layers.wanted + layers.other if call.has_clip else layers.wanted + layers.other + layers.clutter
    mix, wanted, unsteady = (X[CLIP_FRAMES:] for X in (layers.wanted + layers.other + noise, layers.wanted, unsteady))

    line = _transmission(dice) if dice.chance(0.25) else np.float32(1)
    known = learn_noise(_pooled(_clip(sounds, noise, layers.steady) * line)) if call.has_clip else None
    target = _exemplars(dice, layers.wanted[:CLIP_FRAMES] * line) if kind == "target" else None
    faders = _faders(dice)
    heard = Magnitudes(*(part * faders for part in ANALYSIS.magnitudes((mix * line)[None])))
    cues = gather_cues(heard, target, known, Passage(call.live))

    # Rumble is next to no loss in speech, but may be all of a drum roll.
    weights = [(ABOVE_RUMBLE + 0.05) * line**2, (ABOVE_RUMBLE + 1) * line**2]
    pairs = list(zip((wanted, unsteady), weights, strict=True))
    is_present = faders > 0
    is_talk = layers.is_talk[CLIP_FRAMES:]
    return Example(
        cells=cues.cells.transpose(1, 2, 0).astype(np.float16),
        hints=cues.hints,
        mixed=np.array([_cross_power(mix, mix, weight) for weight in weights]) * is_present,
        shared=np.array([_cross_power(mix, X, weight) for X, weight in pairs]) * is_present,
        clean=np.array([_cross_power(X, X, weight) for X, weight in pairs]) * is_present,
        importance=np.array(layers.importance, np.float32),
        is_talk=is_talk.astype(np.float32),
        is_judged=(_can_be_known(is_talk, wanted, call) & is_present[:, 0] & (kind != "target")).astype(np.float32),
    )


def _talk(sounds: Sounds, call: Call) -> Layers:
    dice = sounds.dice
    snr = np.interp(dice.random(), *SNRS)
    speech = sounds.speech(LENGTH, "studio speech" if snr < 36 else "speech")
    if call.live and call.has_clip and dice.chance(0.8):  # a stream hears its noise clip first
        speech *= 1 - _gate(0, CLIP_FRAMES + dice.integers(30, 80))
    elif dice.chance(0.45):
        start = CLIP_FRAMES + (dice.integers(FRAMES) if dice.chance(0.5) else -5)
        speech *= 1 - _gate(start, start + dice.between(15, 130))

    steady = sounds.mixed(STEADY, LENGTH)
    clutter = np.zeros_like(steady)
    if dice.chance(0.75):
        clutter = sounds.mixed(CLUTTER, LENGTH, layers=dice.choice([1, 1, 2, 3]))
        steady *= gain_of(dice.uniform(-30, 5))
    if dice.chance(0.08):  # the noise changes
        steady *= 1 + _gate(dice.integers(CLIP_FRAMES, LENGTH), LENGTH + 9) * (dice.between(0.1, 10) - 1)
    level = gain_of(-snr) * _ratio(speech, steady + clutter)
    bed = np.zeros_like(steady)
    if dice.chance(0.15):
        bed = sounds.layer(dice.pick({"song": 1, "instrument": 1}), LENGTH) * gain_of(dice.uniform(-18, -2))
    importance = (1, 0.2 if call.live else 0.03)  # until a stream hears talk, it removes only steady noise
    return Layers(speech, bed, clutter * level, steady * level, np.ones(LENGTH, bool), importance)


def _programme(sounds: Sounds, call: Call) -> Layers:
    """Music, and speech just before or after it."""
    dice = sounds.dice
    cut = dice.integers(CLIP_FRAMES + 60, LENGTH - 50)
    first, second = _gate(-9, cut), _gate(cut + dice.integers(-4, 25), LENGTH + 9)
    is_intro = dice.chance(0.6)
    music = sounds.mixed(MUSIC, LENGTH) * gain_of(dice.uniform(-12, 6)) * (first if is_intro else second)
    talking = second if is_intro else first
    speech = sounds.speech(LENGTH, "speech") * talking
    steady = sounds.mixed(STEADY, LENGTH) * gain_of(-dice.uniform(10, 70))
    if dice.chance(0.5):  # it was recorded with the speech alone
        steady *= talking
    is_talk = (np.arange(LENGTH) >= cut) == is_intro
    return Layers(speech, music, np.zeros_like(steady), steady, is_talk, (0.2, 0.4))


def _other(sounds: Sounds, call: Call) -> Layers:
    """Something worth keeping that is not speech, or else nothing but noise."""
    dice = sounds.dice
    other = sounds.mixed(MUSIC if dice.chance(0.5) else NATURE, LENGTH, layers=dice.choice([1, 1, 1, 2]))
    if not call.has_clip and dice.chance(0.3):  # a field recording has its own faint background
        other += sounds.mixed({"ambience": 2, "gusts": 1, "chirps": 1}, LENGTH) * gain_of(-dice.uniform(15, 45))
    silence = np.zeros_like(other)
    snr = dice.uniform(0, 20) if call.has_clip or dice.chance(0.3) else dice.uniform(25, 80)
    steady = sounds.mixed(STEADY, LENGTH) * gain_of(-snr)
    clutter = sounds.mixed(CLUTTER, LENGTH) * gain_of(-snr - 3) if call.has_clip and dice.chance(0.25) else silence
    if call.live and call.has_clip and dice.chance(0.8):
        other *= 1 - _gate(0, CLIP_FRAMES + dice.integers(30, 80))
    if dice.chance(0.07):
        return Layers(silence, silence, silence, unit(steady), np.zeros(LENGTH, bool), (0.1, 0.2))
    return Layers(silence, other, clutter, steady, np.zeros(LENGTH, bool), (0.03, 0.7))


def _target(sounds: Sounds, call: Call) -> Layers:
    dice = sounds.dice

    def anything() -> np.ndarray:
        if dice.chance(0.25):
            return sounds.speech(LENGTH, "speech")
        return sounds.mixed({"instrument": 12, "song": 4, "singing": 2} | NATURE, LENGTH)

    level = gain_of(-(dice.uniform(-3, 12) if dice.chance(0.85) else dice.uniform(12, 45)))
    clutter = (anything() if dice.chance(0.6) else sounds.mixed(CLUTTER, LENGTH)) * level
    steady = sounds.mixed(STEADY, LENGTH) * level * gain_of(dice.uniform(-30, 0))
    return Layers(anything(), np.zeros_like(steady), clutter, steady, np.zeros(LENGTH, bool), (0.5, 0))


def _gate(start: float, stop: float) -> np.ndarray:
    """(LENGTH, 1)"""
    frames = np.arange(LENGTH, dtype=np.float32)[:, None]
    return (np.minimum(frames - start, stop - frames) / 3).clip(0, 1).astype(np.float32)


def _ratio(X: np.ndarray, Y: np.ndarray) -> float:
    """Of their amplitudes, after the clip."""
    return (mean_power(X[CLIP_FRAMES:]) / mean_power(Y[CLIP_FRAMES:])) ** 0.5


def _can_be_known(is_talk: np.ndarray, speech: np.ndarray, call: Call) -> np.ndarray:
    """Where it is fair to ask whether this is talk. A stream cannot know before it has heard some."""
    changes = np.flatnonzero(np.diff(is_talk))
    is_known = np.abs(np.arange(FRAMES)[:, None] - changes).min(axis=1, initial=FRAMES) > GRACE
    if call.live:
        loudness = np.abs(speech[:, ::4]).sum(axis=1)
        spoken = np.cumsum(loudness > 0.5 * loudness.mean())
        is_known &= np.where(is_talk, spoken > GRACE // 2, True)
        for change in changes:
            is_known[change : change + 2 * GRACE] = False
    return is_known


def _clip(sounds: Sounds, noise: np.ndarray, steady: np.ndarray) -> np.ndarray:
    """What the caller gives as an example of the noise. Sometimes it is of only a part, or of another noise."""
    dice = sounds.dice
    if dice.chance(0.04):
        return sounds.mixed(STEADY, CLIP_FRAMES)
    return (steady if dice.chance(0.05) else noise)[: dice.integers(30, CLIP_FRAMES + 1)]


def _faders(dice: Dice) -> np.ndarray:
    """A gain for each frame, (FRAMES, 1): sometimes the level jumps, or one end is digital silence."""
    faders = np.ones((FRAMES, 1), np.float32)
    if dice.chance(0.1):
        faders[dice.integers(20, FRAMES - 40) :] = gain_of(dice.uniform(-45, 30))
    if dice.chance(0.04):
        gap = dice.integers(5, 60)
        faders[slice(gap) if dice.chance(0.5) else slice(-gap, None)] = 0
    return faders


def _transmission(dice: Dice) -> np.ndarray:
    """The gains, (bins,), of a codec's roll-off, a lower rate or a telephone line."""
    if dice.chance(0.45):
        return 1 / (1 + (HZ / dice.uniform(5000, 7900)) ** 60)
    low_pass = 1 / (1 + (HZ / dice.uniform(3300, 4000)) ** 40)
    return low_pass / (1 + (dice.between(20, 350) / (HZ + 1)) ** 4)


def _exemplars(dice: Dice, clip: np.ndarray) -> np.ndarray:
    """Templates like those of a dictionary: frames of the clip, the louder ones more often."""
    moments = _pooled(clip) + 1e-9
    odds = np.sqrt(moments.sum(axis=1, dtype=float))
    return normalised(moments[dice.choice(len(moments), TARGET_RANK, p=odds / odds.sum())])


def _pooled(X: np.ndarray) -> np.ndarray:
    return ANALYSIS.pooled(X[None])[:, :BANDS]


_POOLING = np.repeat(np.eye(BANDS, dtype=np.float32), ANALYSIS.bands.widths, axis=0)  # (bins, bands)


def _cross_power(X: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return (X * Y.conj()).real.copy() @ (_POOLING * weight[:, None])
