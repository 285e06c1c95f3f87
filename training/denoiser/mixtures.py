"""Training examples: a wanted sound in noise, with whatever a caller might say about either."""

from typing import Any, NamedTuple

import numpy as np

from audiosep.denoising.analysis import BANDS
from audiosep.denoising.noise_filter import learn_noise, normalised

from .dice import Dice
from .sounds import ABOVE_RUMBLE, ANALYSIS, HZ, Sounds, gain_of, magnitudes, unit

SPEECH_RANK = 64  # templates of the wanted sound, shipped or a caller's
FRAMES = 240
CLIP_FRAMES = 100  # that come before them, for the caller's examples


class Mode(NamedTuple):
    """How the denoiser is called."""

    live: bool
    noise: bool  # with a clip of the noise
    target: bool  # with templates of the wanted sound


def mixture(sounds: Sounds, mode: Mode) -> dict[str, Any]:
    """One example.

    "V" holds its magnitudes, (FRAMES, BANDS). The error of any gain g is g² mixed − 2g shared + clean,
    so those three powers in bands are enough to judge it.
    """
    dice = sounds.dice
    frames = CLIP_FRAMES + FRAMES
    is_speech = dice.chance(0.25 if mode.target else 0.78)
    clean = sounds.layer("speech", frames) if is_speech else sounds.performance(frames)
    noise, snr = _noise(sounds, frames, mode, is_speech)
    if dice.chance(0.2):
        line = _transmission(dice)
        clean = clean * line
        noise = noise * line

    example: dict[str, Any] = {"is_speech": is_speech}
    if mode.noise:
        clip = noise[: dice.integers(40, CLIP_FRAMES)]
        example["templates"], example["spectrum"] = learn_noise(magnitudes(clip))
    if mode.target:
        example["target"] = _exemplars(dice, clean[:CLIP_FRAMES])

    clean = clean[CLIP_FRAMES:]
    noise = noise[CLIP_FRAMES:]
    _cut_pauses(dice, clean, noise, mode, is_speech)
    clean = unit(clean)
    mix = clean + unit(noise) * gain_of(-snr)
    weight = ABOVE_RUMBLE + (0.03 if is_speech else 0.5)
    example["V"] = magnitudes(mix)
    example["mixed"] = _cross_power(mix, mix, weight)
    example["shared"] = _cross_power(mix, clean, weight)
    example["clean"] = _cross_power(clean, clean, weight)
    return example


def _noise(sounds: Sounds, frames: int, mode: Mode, is_speech: bool) -> tuple[np.ndarray, float]:
    """What should be removed, and how many dB below the wanted sound it is."""
    dice = sounds.dice
    if is_speech or mode.target:
        noise = sounds.clutter(frames)
        snr = dice.uniform(-3, 15) if dice.chance(0.75) else dice.uniform(15, 45)
    else:  # beside other sounds, only steady noise counts as noise
        noise = sounds.layer("steady", frames)
        snr = dice.uniform(0, 20) if mode.noise or dice.chance(0.3) else dice.uniform(25, 60)
    if mode.target and dice.chance(0.5):
        rival = sounds.performance(frames) if dice.chance(0.7) else sounds.layer("speech", frames)
        noise = 0.2 * noise + rival
    return noise, snr


def _transmission(dice: Dice) -> np.ndarray:
    """The gains, (bins,), of a codec's roll-off or of a telephone line."""
    if dice.chance(0.3):
        return 1 / (1 + (HZ / dice.uniform(5000, 7800)) ** 60)
    low_pass = 1 / (1 + (HZ / dice.uniform(3300, 4000)) ** 40)
    return low_pass / (1 + (dice.between(20, 350) / (HZ + 1)) ** 4)


def _exemplars(dice: Dice, clip: np.ndarray) -> np.ndarray:
    """Templates like those of a dictionary: frames of the clip, the louder ones more often."""
    moments = magnitudes(clip) + 1e-9
    odds = np.sqrt(moments.sum(axis=1, dtype=float))
    return normalised(moments[dice.choice(len(moments), SPEECH_RANK, p=odds / odds.sum())])


def _cut_pauses(dice: Dice, clean: np.ndarray, noise: np.ndarray, mode: Mode, is_speech: bool) -> None:
    if mode.live and mode.noise and dice.chance(0.8):  # a stream hears its noise clip first
        clean[: dice.integers(30, 80)] = 0
    elif is_speech and dice.chance(0.5):
        pause = dice.integers(FRAMES) if dice.chance(0.3) else 0
        clean[pause : pause + dice.integers(10, 70)] *= 0.01
    if dice.chance(0.04):  # digital silence, at one end
        gap = slice(dice.integers(5, 60)) if dice.chance(0.5) else slice(-dice.integers(5, 60), None)
        clean[gap] = 0
        noise[gap] = 0


def _cross_power(X: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    power = (X * Y.conj()).real * weight
    return np.add.reduceat(power, ANALYSIS.bands.edges[:-1], axis=-1)[:, :BANDS]
