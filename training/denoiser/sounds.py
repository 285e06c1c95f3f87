"""Speech, noises and music to mix, as complex spectra (frames, bins) with random colours."""

from pathlib import Path
from typing import Any

import numpy as np
import soxr

import audiosep
from audiosep.denoising.analysis import BANDS, Analysis

from .dice import Dice
from .synthetic import MAKERS, SR, in_a_room

ANALYSIS = Analysis(SR)
HZ = np.fft.rfftfreq(ANALYSIS.framing.n_fft, 1 / SR).astype(np.float32)
LOG_FREQUENCY = np.log(HZ / 40 + 1) / np.log(HZ[-1] / 40 + 1)  # from 0 to 1
ABOVE_RUMBLE = 1 - 1 / (1 + (HZ / 80) ** 8)
SPEEDS = (0.85, 0.93, 1, 1.08, 1.16)  # at which speech is played, for more voices
LOOPS = 250  # of each synthetic kind

# The odds of each kind of sound.
BACKGROUNDS = {"steady": 8, "gusts": 8, "babble": 3, "throb": 1}
EVENTS = {"clicks": 22, "clinks": 15, "chirps": 24, "hum": 10, "insects": 15, "gusts": 10, "babble": 8}
PERFORMERS = {"melody": 14, "chords": 12, "drums": 9, "calls": 4, "chirps": 4, "clicks": 3, "clinks": 2, "hum": 4}


def spectra(sound: np.ndarray) -> np.ndarray:
    return ANALYSIS.framing.analyse(sound.astype(np.float32))


def magnitudes(X: np.ndarray) -> np.ndarray:
    """What the denoiser sees of spectra: (frames, BANDS)."""
    return ANALYSIS.magnitudes(X[None])[:, :BANDS]


def gain_of(decibels: Any) -> Any:
    return np.float32(10 ** (decibels / 20))


def unit(X: np.ndarray) -> np.ndarray:
    """With a power of one, in which rumble hardly counts."""
    mean_power = (np.abs(X[::2]) ** 2).mean(axis=0)
    return X / np.sqrt(mean_power @ (ABOVE_RUMBLE + 0.03) + 1e-20)


class Sounds:
    """Loops to draw random excerpts from. `folder` holds clean speech as mono FLAC files."""

    def __init__(self, folder: Path, dice: Dice) -> None:
        self.dice = dice
        voices = [audiosep.load(path) for path in sorted(folder.glob("*.flac"))]
        if not voices:
            raise audiosep.InputError(f"{folder} holds no FLAC files: give a folder of clean speech")
        self.speech = np.concatenate(
            [spectra(soxr.resample(voice / voice.std(), sr, SR / speed)) for speed in SPEEDS for voice, sr in voices]
        )
        self._loops = {"speech": [self.speech], "white": [spectra(dice.standard_normal(60 * SR))]}
        for make in MAKERS:
            sounds = (in_a_room(dice, make(dice)) if dice.chance(0.6) else make(dice) for _ in range(LOOPS))
            self._loops[make.__name__] = [spectra(sound) for sound in sounds]

    def clutter(self, frames: int) -> np.ndarray:
        """A background, with up to two kinds of event and sometimes rumble."""
        dice = self.dice
        noise = self.layer(dice.pick(BACKGROUNDS), frames)
        for _ in range(dice.integers(3)):
            noise += self.layer(dice.pick(EVENTS), frames) * gain_of(dice.uniform(-12, 20))
        rumble = self.layer("rumble", frames)
        rumble_gain = dice.between(0.01, 0.5) if dice.chance(0.3) else 0
        return unit(noise) + rumble * rumble_gain

    def performance(self, frames: int) -> np.ndarray:
        """Something worth keeping that is not speech."""
        dice = self.dice
        players = 1 if dice.chance(0.6) else dice.integers(2, 5)
        parts = [self.layer(dice.pick(PERFORMERS), frames) * gain_of(dice.normal(0, 4)) for _ in range(players)]
        return unit(np.sum(parts, axis=0))

    def layer(self, kind: str, frames: int) -> np.ndarray:
        """One kind of sound."""
        dice = self.dice
        match kind:
            case "speech":
                tilt = dice.uniform(-10, 10) * LOG_FREQUENCY + dice.uniform(-6, 12) * HZ / HZ[-1]
                return unit(self._excerpt(kind, frames) * gain_of(3.5 * self._curve(6) + tilt))
            case "steady":
                return unit(self._excerpt("white", frames) * self._colour())
            case "gusts":
                depth = dice.uniform(0.1, 0.7)
                noise = self._excerpt("white", frames)
                gusts = self._gust(frames, depth, knots=3) * self._gust(frames, depth, knots=9)
                return unit(noise * (gusts * self._colour()))
            case "clicks" | "throb":
                return unit(self._excerpt(kind, frames) * self._colour(tilt=dice.uniform(0, 25)))
            case "insects":
                peak = np.exp(-np.abs(HZ / dice.between(1800, 7000) - 1) * dice.between(6, 50))
                noise = self._excerpt(dice.pick({"white": 1, "throb": 1}), frames)
                swell = self._swell(frames, depth=dice.uniform(0, 1.5), turns=dice.between(3, 80))
                return unit(noise * (peak * swell))
            case "rumble":
                noise = self._excerpt("throb", frames)
                swell = self._swell(frames, depth=0.5, turns=20)
                roll_off = 1 + (HZ / dice.between(20, 90)) ** dice.uniform(1.5, 4)
                return noise * (swell / roll_off)
            case "babble":
                return self._chorus("speech", frames, voices=dice.integers(4, 10))
            case "chirps":
                return self._chorus(kind, frames, voices=dice.integers(1, 4))
            case _:
                return self._chorus(kind, frames, voices=1)

    def _excerpt(self, kind: str, frames: int) -> np.ndarray:
        loops = self._loops[kind]
        loop = loops[self.dice.integers(len(loops))]
        return loop.take(np.arange(frames) + self.dice.integers(len(loop)), axis=0, mode="wrap")

    def _chorus(self, kind: str, frames: int, voices: Any) -> np.ndarray:
        together = sum(self._excerpt(kind, frames) for _ in range(voices))
        return unit(together * gain_of(5 * self._curve(6)))

    def _curve(self, knots: int) -> np.ndarray:
        """Straight lines over log frequency between normal values, (bins,)."""
        return np.interp(LOG_FREQUENCY, np.linspace(0, 1, knots), self.dice.standard_normal(knots)).astype(np.float32)

    def _colour(self, tilt: float = 0) -> np.ndarray:
        slope = (self.dice.uniform(-45, 8) + tilt) * LOG_FREQUENCY
        broad = self._curve(6) * self.dice.uniform(2, 9)
        fine = self._curve(40) * self.dice.uniform(0, 4)
        return gain_of(slope + broad + fine)

    def _swell(self, frames: int, depth: float, turns: float) -> np.ndarray:
        """A gain that drifts, (frames, 1)."""
        return np.exp(depth * self.dice.wander(frames, turns))[:, None]

    def _gust(self, frames: int, depth: float, knots: int) -> np.ndarray:
        """A swell whose depth changes with frequency, (frames, bins)."""
        swell = self._swell(frames, depth, turns=self.dice.between(1, 60))
        return swell ** (0.7 * self._curve(knots) + self.dice.random())
