"""Speech, noises and music to mix, as complex spectra (frames, bins) with random colours."""

from pathlib import Path
from typing import Any

import numpy as np
import soxr
from scipy.signal import fftconvolve

from audiosep.denoising.analysis import Analysis

from ..material import Material
from ..material.clips import read_clip
from .dice import Dice
from .synthetic import MAKERS, SR, burst

ANALYSIS = Analysis(SR)
FRAMING = ANALYSIS.framing
HZ = np.fft.rfftfreq(FRAMING.n_fft, 1 / SR).astype(np.float32)
LOG_FREQUENCY = np.log(HZ / 40 + 1) / np.log(HZ[-1] / 40 + 1)  # from 0 to 1
ABOVE_RUMBLE = 1 - 1 / (1 + (HZ / 80) ** 8)
LOOPS = 150  # of each synthetic kind, and of songs four times as many
SONG_SECONDS = 8
INSTRUMENTS = ("bass", "drums", "percussion", "guitar", "keys", "lead")
STEADINESS = 2.5  # dB, by which a steady clip's bands vary at most
# dB. Speech with a quiet floor may be left as it is; that with a noisy one is past cleaning.
QUIET_FLOOR = -38
NOISY_FLOOR = -20
AMBIENCE_SECONDS = 3  # a clip that sounds for so long can be a background

# The odds of each kind of sound.
STEADY = {"white": 10, "breeze": 4, "steady clip": 6, "drone": 4}
CLUTTER = {"ambience": 30, "event": 22, "babble": 16, "gusts": 9, "clicks": 6, "clinks": 5, "chirps": 7}
CLUTTER |= {"insects": 4, "throb": 2, "hum": 2, "rumble": 3}
MUSIC = {"song": 12, "instrument": 5, "singing": 3}
NATURE = {"event": 12, "ambience": 7, "chirps": 4, "birdsong": 5, "calls": 6, "thumps": 2, "clicks": 1, "clinks": 1}


def spectra(sound: np.ndarray) -> np.ndarray:
    return FRAMING.analyse(sound.astype(np.float32))


def gain_of(decibels: Any) -> Any:
    return np.float32(10 ** (decibels / 20))


def mean_power(X: np.ndarray) -> float:
    """Rumble hardly counts."""
    return float((np.abs(X[::3]) ** 2).mean(axis=0) @ (ABOVE_RUMBLE + 0.03)) + 1e-20


def unit(X: np.ndarray) -> np.ndarray:
    return X * mean_power(X) ** -0.5


class Sounds:
    """Loops to draw random excerpts from. `voices` are files of clean speech, beside those of the material."""

    def __init__(self, material: Material, voices: list[Path], dice: Dice, loops: int = LOOPS) -> None:
        self.dice = dice
        families = material.clips.families
        talkers = [*families["speech"], *([path] for path in voices)]
        speech = [_read(path) for paths in talkers for path in paths]
        recorded = [_read(path) for paths in families["sound"] for path in paths]
        is_steady = [_is_steady(clip) for clip in recorded]
        unsteady = [clip for clip, steady in zip(recorded, is_steady, strict=True) if not steady]
        self._loops = {
            "speech": [clip for clip in speech if _floor(clip) < QUIET_FLOOR],
            "studio speech": [_without_its_floor(clip) for clip in speech if _floor(clip) < NOISY_FLOOR],
            "babble": speech,
            "steady clip": [clip for clip, steady in zip(recorded, is_steady, strict=True) if steady],
            "ambience": [clip for clip in unsteady if _sounding_seconds(clip) > AMBIENCE_SECONDS],
            "event": unsteady,
            "instrument": [_read(path) for family in INSTRUMENTS for paths in families[family] for path in paths],
            "singing": [_read(path) for paths in families["singing"] for path in paths],
            "song": [song for seed in material.seeds(4 * loops) if (song := _song(material, seed)) is not None],
        }
        self._loops |= {make.__name__: [make(dice).astype(np.float32) for _ in range(loops)] for make in MAKERS}
        self._odds = {kind: _by_length(clips) for kind, clips in self._loops.items()}
        self._white = spectra(dice.standard_normal(60 * SR))

    def speech(self, frames: int, kind: str) -> np.ndarray:
        """Perhaps in a hall, or clipped."""
        dice = self.dice
        sound = self._played(kind, frames, octaves=0.22, longest_pause=dice.between(0.05, 1))
        if dice.chance(0.3 if kind == "speech" else 0.14):
            sound = self._in_a_room(sound)
        if dice.chance(0.2 if kind == "speech" else 0.05):
            ceiling = sound.std() * dice.between(0.5, 3)
            sound = sound.clip(-ceiling, ceiling)
        tilt = dice.uniform(-12, 10) * LOG_FREQUENCY + dice.uniform(-8, 12) * HZ / HZ[-1]
        return unit(spectra(sound) * gain_of(3.5 * self._curve(7) + tilt))

    def mixed(self, odds: dict[str, int], frames: int, layers: Any = 1) -> np.ndarray:
        """So many layers, of random kinds and levels."""
        dice = self.dice
        first, *others = (self.layer(dice.pick(odds), frames) for _ in range(layers))
        return unit(sum((layer * gain_of(dice.normal(-3, 5)) for layer in others), first)) if others else first

    def layer(self, kind: str, frames: int) -> np.ndarray:
        """One kind of sound."""
        dice = self.dice
        match kind:
            case "white":
                return unit(self._noise(frames) * self._colour())
            case "breeze" | "gusts":
                depth = dice.uniform(0.05, 0.25) if kind == "breeze" else dice.uniform(0.3, 0.8)
                return unit(self._noise(frames) * (self._gust(frames, depth) * self._colour()))
            case "drone":
                return unit(self.layer("white", frames) + self.layer("hum", frames) * gain_of(dice.uniform(-12, 10)))
            case "insects":
                peak = np.exp(-np.abs(HZ / dice.between(1800, 7000) - 1) * dice.between(6, 50))
                swell = self._swell(frames, depth=dice.uniform(0, 1.5), turns=dice.between(3, 200))
                return unit(self._noise(frames) * (peak * swell))
            case "rumble":
                roll_off = 1 + (HZ / dice.between(20, 150)) ** dice.uniform(1.5, 4)
                return unit(self._noise(frames) * (self._swell(frames, depth=0.7, turns=20) / roll_off))
            case "babble":
                voices = (self._played(kind, frames, octaves=0.2) for _ in range(dice.integers(3, 9)))
                return unit(spectra(self._in_a_room(sum(voices), wetness=3)) * self._colour(tilt=15))
            case "clicks" | "throb":
                return unit(spectra(self._played(kind, frames, octaves=0.5)) * self._colour(tilt=dice.uniform(0, 25)))
            case "song" | "instrument" | "singing":
                return self._recorded(kind, frames, octaves=0.25, longest_pause=0.2, tilt=0)
            case _:
                longest_pause = dice.between(0.02, 2) if kind == "event" else 0
                return self._recorded(kind, frames, 0.6, longest_pause, tilt=dice.normal(-4, 10))

    def _recorded(self, kind: str, frames: int, octaves: float, longest_pause: float, tilt: float) -> np.ndarray:
        sound = self._played(kind, frames, octaves, longest_pause)
        if kind != "song" and self.dice.chance(0.5 if kind in ("birdsong", "calls") else 0.25):
            sound = self._in_a_room(sound)
        return unit(spectra(sound) * gain_of(4 * self._curve(8) + tilt * LOG_FREQUENCY))

    def _played(self, kind: str, frames: int, octaves: float, longest_pause: float = 0) -> np.ndarray:
        """The samples of so many frames, faster or slower. A clip that ends comes again, and speech goes on."""
        dice = self.dice
        clips = self._loops[kind]
        length = frames * FRAMING.hop_length + FRAMING.overlap
        speed = 2 ** dice.triangular(-octaves, 0, octaves)
        needed = int(length * speed) + 32
        clip = clips[dice.choice(len(clips), p=self._odds[kind])]
        pieces = [clip[dice.integers(max(len(clip) - needed // 2, 1)) :][:needed]]
        while sum(map(len, pieces)) < needed:
            if kind.endswith("speech"):
                clip = clips[dice.choice(len(clips), p=self._odds[kind])]
            pieces.append(np.zeros(int(dice.uniform(0, longest_pause) * SR), np.float32))
            pieces.append(clip[:needed] * gain_of(dice.normal(0, 3 if longest_pause else 0)))
        return soxr.resample(np.concatenate(pieces)[:needed], SR * speed, SR, "MQ")[:length]

    def _in_a_room(self, sound: np.ndarray, wetness: float = 1) -> np.ndarray:
        dice = self.dice
        response = burst(dice, dice.between(0.015, 0.25))
        response *= wetness * dice.between(0.1, 1.8) / np.linalg.norm(response)
        response[0] = 1  # the direct sound
        return fftconvolve(sound, response.astype(np.float32))[: len(sound)]

    def _noise(self, frames: int) -> np.ndarray:
        return self._white[self.dice.integers(len(self._white) - frames) :][:frames]

    def _curve(self, knots: int) -> np.ndarray:
        """Straight lines over log frequency between normal values, (bins,)."""
        return np.interp(LOG_FREQUENCY, np.linspace(0, 1, knots), self.dice.standard_normal(knots)).astype(np.float32)

    def _colour(self, tilt: float = 0) -> np.ndarray:
        slope = (self.dice.uniform(-45, 8) + tilt) * LOG_FREQUENCY
        broad = self._curve(6) * self.dice.uniform(1, 8)
        fine = self._curve(40) * self.dice.uniform(0, 3)
        return gain_of(slope + broad + fine + self._resonances())

    def _resonances(self) -> np.ndarray:
        """Often none. In dB, (bins,)."""
        dice = self.dice
        count = dice.choice([0, 0, 0, 1, 3, 12])
        centres = dice.between(80, 7000, (count, 1))
        widths = 12 + centres * dice.between(0.001, 0.08)
        peaks = dice.uniform(4, 25, (count, 1)) * np.exp(-np.abs(HZ - centres) / widths)
        return peaks.max(axis=0, initial=0)

    def _swell(self, frames: int, depth: float, turns: float) -> np.ndarray:
        """A gain that drifts, (frames, 1)."""
        return np.exp(depth * self.dice.wander(frames, turns))[:, None]

    def _gust(self, frames: int, depth: float) -> np.ndarray:
        """Swells whose depths change with frequency, (frames, bins)."""
        dice = self.dice
        courses = np.stack([dice.wander(frames, dice.between(1, 60)) for _ in range(2)], axis=1)
        reaches = np.stack([0.7 * self._curve(knots) + dice.random() for knots in (3, 9)])
        return np.exp(depth * courses @ reaches)


def _read(path: Path) -> np.ndarray:
    clip, sr = read_clip(path)
    sound = soxr.resample(clip.astype(np.float32), sr, SR)
    return sound / (sound.std() + 1e-9)


def _song(material: Material, seed: int) -> np.ndarray | None:
    """Often with a loud voice, which must not pass for speech. None if a talker stands in for the singer."""
    scene = material.scene(seed, "song", SR)
    families = np.array([source.family for source in scene.sources])
    if "speech" in families:
        return None
    levels = np.where(families == "singing", scene.rng.uniform(1, 4), 1).astype(np.float32)
    return levels @ scene.take(SONG_SECONDS, scene.rng.random())[:, 0]


def _by_length(clips: list[np.ndarray]) -> np.ndarray:
    lengths = np.array([len(clip) for clip in clips])
    return lengths / lengths.sum()


def _levels(clip: np.ndarray) -> np.ndarray:
    """In dB, (fifths of a second, broad bands)."""
    power = np.abs(spectra(np.resize(clip, max(len(clip), SR)))) ** 2
    in_bands = np.add.reduceat(power, [6, 30, 60, 120, 240], axis=1)
    return 10 * np.log10(np.add.reduceat(in_bands, np.arange(0, len(power), 10))[:-1] + 1e-9)


def _floor(clip: np.ndarray) -> float:
    """Of its pauses, in dB beside its mean power, rumble aside."""
    power = np.abs(spectra(clip)) ** 2 @ ABOVE_RUMBLE
    return 10 * np.log10(np.quantile(power, 0.03) / power.mean() + 1e-12)


def _is_steady(clip: np.ndarray) -> bool:
    return len(clip) > 1.5 * SR and _levels(clip).std(axis=0).max() < STEADINESS


def _sounding_seconds(clip: np.ndarray) -> float:
    levels = _levels(clip).max(axis=1)
    return np.count_nonzero(levels > levels.max() - 20) / 5


def _without_its_floor(clip: np.ndarray) -> np.ndarray:
    """Few readers have a quiet room, and a denoiser learns to leave as much noise as its clean speech holds."""
    X = spectra(np.pad(clip, FRAMING.n_fft))
    power = np.abs(X) ** 2
    smooth = (power + np.roll(power, 1, axis=0) + np.roll(power, -1, axis=0)) / 3
    quietest = np.argsort(np.sqrt(smooth).sum(axis=1))[4 : 6 + len(X) // 20]
    gains = 1 - 2.5 * power[quietest].mean(axis=0) / (smooth + 1e-12)
    return FRAMING.synthesise(X * (np.maximum(gains, 0.08) * ABOVE_RUMBLE**0.25))[FRAMING.n_fft :][: len(clip)]
