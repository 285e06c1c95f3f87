"""Random mixtures with known sources. A scene is a cast of sounds, of which any number of takes can be made."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import soxr

from .clips import RATE, Clips, read_clip
from .effects import Treatment, transmitted
from .synthetic import RECIPES, Recipe, bird, line_up_tone

STYLES = {"song": 0.58, "sounds": 0.35, "signals": 0.07}
RATES = {8000: 0.03, 16_000: 0.12, 22_050: 0.1, 32_000: 0.05, 44_100: 0.5, 48_000: 0.19, 96_000: 0.007, 192_000: 0.003}
SONG_SIZES = {1: 0.07, 2: 0.43, 3: 0.23, 4: 0.22, 5: 0.05}
CAST_SIZES = {1: 0.14, 2: 0.58, 3: 0.17, 4: 0.06, 5: 0.02, 6: 0.01, 7: 0.01, 8: 0.01}
CAST_FAMILIES = {"sound": 0.47, "bird": 0.04, "speech": 0.09, "part": 0.1, "percussion": 0.05, "drums": 0.03}
CAST_FAMILIES |= {"singing": 0.04, "guitar": 0.04, "keys": 0.07, "lead": 0.06, "bass": 0.01}
# How often a recorded clip stands in for a generated part. It sounds real, but keeps neither time nor key.
STAND_INS = {"drums": 0.15, "bass": 0.15, "singing": 0.3, "guitar": 0.15, "keys": 0.15, "lead": 0.1}
STEREO_SHARE = 0.2
LEAD_IN = 0.3  # seconds that are cut from a take, in which its rooms fill
MAX_TRIES = 20
LINE_UP = "line-up tone"

Performer = Callable[[int, int, float], np.ndarray]  # from a length, a rate and a position from 0 to 1


@dataclass(frozen=True, eq=False)
class Source:
    family: str
    parts: tuple[tuple[Performer, Treatment], ...]
    level: float = 1


class Scene:
    """`sources` may be replaced, to give a take of another cast in the same setting."""

    def __init__(
        self, clips: Clips, songs: list[Path], rng: np.random.Generator, style: str | None = None, sr: int | None = None
    ) -> None:
        self.clips = clips
        self.songs = songs
        self.rng = rng
        self.style = style or _draw(STYLES, rng)
        self.has_entrances = False  # whether some sources are heard in only a part of each take
        self.sr = sr or _draw(RATES, rng)
        self.channels = 2 if self.style != "signals" and rng.random() < STEREO_SHARE else 1
        casts = {"song": self._song, "sounds": self._sounds, "signals": self._signals, "talkers": self._talkers}
        sources = casts[self.style]()
        spread = rng.choice([0, 4, 12, 16], p=[0.3, 0.2, 0.4, 0.1])  # dB
        self.sources = [replace(source, level=10 ** (rng.uniform(-spread, 0) / 20)) for source in sources]

    def take(self, seconds: float, position: float) -> np.ndarray:
        """(sources, channels, samples), from somewhere between the start (0) and the end (1) of the performance."""
        lead_in = int(LEAD_IN * self.sr)
        length = int(seconds * self.sr) + lead_in
        heard = []
        for source in self.sources:
            parts = [treat(perform(length, self.sr, position), self.sr)[:, lead_in:] for perform, treat in source.parts]
            audio = sum(map(_unit_level, parts))
            heard.append(0.05 * source.level * _unit_level(audio))
        if self.has_entrances:
            heard = self._with_entrances(heard)
        return transmitted(np.array(heard, np.float32), self.sr, self.rng).astype(np.float32)

    def next_song(self) -> None:
        """As in a medley, the same instruments go on to another song, if one is found that has them."""
        for _ in range(MAX_TRIES):
            by_family = {source.family: source for source in self._parts()}
            if all(source.family in by_family for source in self.sources):
                if len({source.family for source in self.sources}) == len(self.sources):
                    self.sources = [replace(by_family[source.family], level=source.level) for source in self.sources]
                return

    def recast(self, count: int) -> None:
        """With exactly `count` sources at one level: parts of one song, if that is its style, or else any sounds."""
        sources: list[Source] = []
        while len(sources) < count:
            sources = self._song() if self.style == "song" else sources + self._sounds()
        self.sources = sources[:count]

    def add_line_up_tone(self) -> None:
        """It sounds alone, before all else."""
        tone = partial(_synthesise, line_up_tone, self.rng.integers(2**32))
        self.sources = [*self.sources[:7], Source(LINE_UP, ((tone, Treatment.untreated(self.channels, self.rng)),))]
        self.has_entrances = True

    def _with_entrances(self, heard: list[np.ndarray]) -> list[np.ndarray]:
        position = np.linspace(0, 1, heard[0].shape[-1], dtype=np.float32)

        def gate(start: float, end: float) -> np.ndarray:
            return np.clip(300 * np.minimum(position - start, end - position), 0, 1)

        if self.sources[-1].family == LINE_UP:
            end = self.rng.uniform(0.1, 0.5)
            after = gate(end + self.rng.uniform(0, 0.1), 2)
            return [*(audio * after for audio in heard[:-1]), heard[-1] * gate(-1, end)]
        for index in range(1, len(heard)):
            length = self.rng.uniform(0.2, 0.9)
            start = self.rng.choice([0, 1, self.rng.random()]) * (1 - length)
            heard[index] = heard[index] * gate(start, start + length)
        return heard

    def _song(self) -> list[Source]:
        sources = self._parts()
        chords = [source for source in sources if source.family in ("guitar", "keys")]
        if len(chords) == 2 and self.rng.random() < (0.85 if chords[0].family == chords[1].family else 0.3):
            sources = [source for source in sources if source not in chords]
            sources.append(Source(chords[0].family, chords[0].parts + chords[1].parts))
        return [sources[index] for index in self.rng.permutation(len(sources))[: _draw(SONG_SIZES, self.rng)]]

    def _parts(self) -> list[Source]:
        path = self.songs[self.rng.integers(len(self.songs))]
        speed = 2 ** self.rng.uniform(-0.2, 0.17)
        with np.load(path) as song:
            names = song.files
        sources = []
        for name in names:
            family = name.split()[0]
            if self.rng.random() >= STAND_INS[family]:
                sources.append(self._source(family, partial(_play_part, path, name, speed)))
            else:
                sources.append(self._clip("speech" if family == "singing" and self.rng.random() < 0.3 else family))
        return sources

    def _sounds(self) -> list[Source]:
        count = _draw(CAST_SIZES, self.rng)
        sources: list[Source] = []
        while len(sources) < count:
            family = _draw(CAST_FAMILIES, self.rng)
            if family == "part":
                parts = self._parts()
                sources.append(parts[self.rng.integers(len(parts))])
            elif family == "bird":
                sources.append(self._source("sound", partial(_synthesise, bird, self.rng.integers(2**32))))
            elif family != "speech" or all(source.family != "speech" for source in sources):
                sources.append(self._clip(family))
        return sources

    def _signals(self) -> list[Source]:
        sources = []
        for index in self.rng.permutation(len(RECIPES))[: min(_draw(CAST_SIZES, self.rng), 4)]:
            perform = partial(_synthesise, RECIPES[index], self.rng.integers(2**32))
            sources.append(Source("sound", ((perform, Treatment.untreated(self.channels, self.rng)),)))
        return sources

    def _talkers(self) -> list[Source]:
        return [self._clip("speech"), self._clip("speech")]

    def _clip(self, family: str) -> Source:
        spread = {"sound": 0.5, "speech": 0.12}.get(family, 0.25)  # octaves
        speed = 2 ** self.rng.uniform(-spread, spread)
        return self._source(family, partial(_play_clip, self.clips.choose(family, self.rng), speed, self.rng))

    def _source(self, family: str, perform: Performer) -> Source:
        return Source(family, ((perform, Treatment.draw(family, self.sr, self.channels, self.rng)),))


def _play_part(path: Path, name: str, speed: float, length: int, sr: int, position: float) -> np.ndarray:
    with np.load(path) as song:
        return _excerpt(song[name], RATE * speed, length, sr, position)


def _play_clip(path: Path, speed: float, rng: np.random.Generator, length: int, sr: int, position: float) -> np.ndarray:
    """A clip that is too short comes again, a little faster or slower, and perhaps after a pause."""
    clip, native = read_clip(path)
    longest_pause = rng.choice([0, sr])
    pieces = [_excerpt(clip, native * speed, length, sr, position)]
    while sum(map(len, pieces)) < length:
        pieces.append(np.zeros(rng.integers(longest_pause + 1), np.float32))
        pieces.append(_excerpt(clip, native * speed * 2 ** rng.normal(0, 0.04), length, sr, 0) * rng.uniform(0.6, 1))
    return np.roll(np.concatenate(pieces)[:length], rng.integers(length) * (len(pieces) > 1))


def _synthesise(recipe: Recipe, seed: int, length: int, sr: int, position: float) -> np.ndarray:
    start = int(position * 3 * sr)
    return recipe(np.arange(start + length) / sr, np.random.default_rng(seed))[start:].astype(np.float32)


def _excerpt(audio: np.ndarray, native: float, length: int, sr: int, position: float) -> np.ndarray:
    needed = int(length * native / sr) + 16
    start = int(position * max(len(audio) - needed, 0))
    return soxr.resample(audio[start : start + needed].astype(np.float32), native, sr, "LQ")[:length]


def _unit_level(audio: np.ndarray) -> np.ndarray:
    return audio / (audio.std() + 1e-9)


def _draw[Choice](odds: dict[Choice, float], rng: np.random.Generator) -> Choice:
    return list(odds)[rng.choice(len(odds), p=list(odds.values()))]
