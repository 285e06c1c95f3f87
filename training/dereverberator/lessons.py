"""Speech in rooms, which is to be dried, and dry speech, music and other sounds, which are to be left alone."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from scipy.signal import fftconvolve

from audiosep.spatial.reverberation.post_filter import BANDS, FRAMING, RATE, features
from audiosep.spatial.reverberation.prediction import late_reverberation, power_of

from ..material import Material, clips
from ..material.rooms import ONSET, Room

KINDS = {"hall": 0.6, "dry": 0.07, "song": 0.21, "clip": 0.12}
MICROPHONES = {1: 0.72, 2: 0.14, 4: 0.14}
SECONDS = (4, 11)
EARLY = 0.05  # seconds of reflections that belong to the voice
SOLOS = 0.5  # of the songs. A note that dies away alone is easily taken for an echo.
CHOICES = 2  # of the bins in each band, that are kept to learn from


class Lesson(NamedTuple):
    """Features, and the first channel's spectra as (real and imaginary, bins, frames). All are in half precision."""

    of_bands: np.ndarray
    of_bins: np.ndarray
    heard: np.ndarray
    late: np.ndarray
    wanted: np.ndarray


class Teacher:
    """`talkers` are files of clean speech, which add to that of the `material`."""

    def __init__(self, material: Material, talkers: list[Path]) -> None:
        self.material = material
        self.talkers = talkers

    def lesson(self, seed: int) -> tuple[str, Lesson]:
        """Its kind, and a lesson."""
        rng = np.random.default_rng(seed)
        kind = rng.choice(list(KINDS), p=list(KINDS.values()))
        audio = np.float32(self.recording(kind, rng))
        spectra = np.ascontiguousarray(FRAMING.analyse(audio).transpose(0, 3, 1, 2))
        if rng.random() < 0.08:
            spectra[:, FRAMING.bins // 2 :] = 0  # as at 8 kHz
        heard, wanted = spectra / np.sqrt(power_of(spectra[0]).mean())
        # The first prediction is guided by what is heard, and the second by something nearer to the truth.
        guide = heard if rng.random() < 0.4 else 0.4 * heard + 0.6 * wanted
        late = late_reverberation(heard, power_of(guide))
        of_bands, of_bins = features(heard, late)
        bins = (BANDS.edges[:-1] + rng.integers(BANDS.widths, size=(CHOICES, len(BANDS)))).ravel()
        parts = [np.stack([part[bins, 0].real, part[bins, 0].imag]) for part in (heard, late, wanted)]
        return kind, Lesson(*(array.astype(np.float16) for array in (of_bands, of_bins[:, bins], *parts)))

    def recording(self, kind: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """What is heard and what is wanted, each (microphones, samples). Noise is in both."""
        length = round(RATE * rng.uniform(*SECONDS))
        room = Room.draw(rng.choice(list(MICROPHONES), p=list(MICROPHONES.values())), rng)
        source = self._source(kind, length, rng)
        wetness = {"hall": rng.triangular(-10, 5, 14), "dry": -50}.get(kind, rng.uniform(-35, 0))
        response = room.response(wetness, RATE, rng)
        heard = wanted = _through(source, response)
        if kind == "hall":
            wanted = _through(source, response[:, : round(RATE * (ONSET + EARLY))])
        noise = rng.standard_normal(heard.shape) * 10 ** rng.uniform(-4.5, -2.5)
        if rng.random() < 0.3:
            sound = self._source("clip", length, rng) if rng.random() < 0.5 else _rumble(length, rng)
            sound = _through(sound, room.response(5, RATE, rng))
            noise += sound / sound.std() * 10 ** rng.uniform(-1.8, -0.2)
        noise *= heard.std()
        return heard + noise, wanted + noise

    def _source(self, kind: str, length: int, rng: np.random.Generator) -> np.ndarray:
        material = self.material
        speed = rng.uniform(0.87, 1.15)
        if kind == "song" and material.songs:
            with np.load(material.songs[rng.integers(len(material.songs))]) as song:
                names = rng.permutation(song.files)[: rng.geometric(SOLOS)]
                sound = sum(np.float32(song[name]) * rng.uniform(0.4, 1) for name in names)
            sound = soxr.resample(sound, clips.RATE * speed, RATE, "LQ")
        else:
            families = sorted(set(material.clips.families) - {"speech"})
            family = "speech" if kind in ("hall", "dry") else rng.choice(families)
            pieces: list[np.ndarray] = []
            while sum(map(len, pieces)) < length:
                is_talker = family == "speech" and self.talkers and rng.random() < 0.55
                path = (
                    self.talkers[rng.integers(len(self.talkers))] if is_talker else material.clips.choose(family, rng)
                )
                piece, sr = clips.read_clip(path)
                pieces.append(soxr.resample(np.float32(piece), sr * speed, RATE))
            sound = np.concatenate(pieces)
        sound = np.resize(np.roll(sound, rng.integers(len(sound))), length)
        return sound - rng.uniform(0, 0.9) ** 2 * np.roll(sound, 1) + 1e-6 * rng.standard_normal(length)


def _through(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
    return fftconvolve(np.float32(sound)[None], response)[:, : len(sound)]


def _rumble(length: int, rng: np.random.Generator) -> np.ndarray:
    """Steady noise, from white to brown."""
    spectrum = np.fft.rfft(rng.standard_normal(length))
    return np.fft.irfft(spectrum / (np.fft.rfftfreq(length, 1 / RATE) + 60) ** rng.random(), length)
