"""Notes to sound: General MIDI soundfonts, and drum kits cut from recorded loops."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .clips import RATE, Clips, clip_at_rate
from .composition import KICKS, SNARES, TOMS, Note

DRUM_BANK = 128
MODULATION, ALL_SOUND_OFF = 1, 120  # MIDI's controllers


class Soundfonts:
    def __init__(self, paths: Sequence[Path]) -> None:
        import fluidsynth

        dry = {"synth.reverb.active": 0, "synth.chorus.active": 0}
        self._synth = fluidsynth.Synth(gain=0.7, samplerate=RATE, **dry)
        self._fonts = [self._synth.sfload(str(path)) for path in paths]

    def play(
        self, notes: list[Note], program: int, length: int, rng: np.random.Generator, bank: int = 0, vibrato: int = 0
    ) -> np.ndarray:
        synth = self._synth
        synth.program_select(0, int(rng.choice(self._fonts)), bank, int(program))
        synth.cc(0, MODULATION, int(vibrato))
        synth.pitch_bend(0, int(rng.normal(0, 250)))  # nobody is quite in tune
        presses = [(note.start, note.pitch, int(note.velocity)) for note in notes]
        releases = [(note.end, note.pitch, 0) for note in notes]
        audio = np.zeros(length, np.float32)
        position = 0
        for seconds, pitch, velocity in [*sorted(presses + releases), (length / RATE, 0, 0)]:
            until = min(round(seconds * RATE), length)
            if until > position:
                audio[position:until] = synth.get_samples(until - position).reshape(-1, 2).mean(axis=1)
                position = until
            synth.noteon(0, pitch, velocity)
        synth.cc(0, ALL_SOUND_OFF, 0)
        synth.get_samples(512)
        return audio


class CutKit:
    """Hits cut from one recorded loop. The darkest serve as its kick, and the brightest as its cymbals."""

    def __init__(self, clips: Clips, rng: np.random.Generator) -> None:
        self._rng = rng
        hits: list[np.ndarray] = []
        while len(hits) < 6:
            hits += _hits(clip_at_rate(clips.choose("drums", rng), speed=2 ** rng.uniform(-0.3, 0.3)))
        self._hits = sorted(hits, key=lambda hit: np.diff(hit).std() / hit.std())
        self._brightness = rng.uniform([0, 0.35, 0.8], [0.2, 0.7, 1])

    def play(self, notes: list[Note], length: int) -> np.ndarray:
        audio = np.zeros(length, np.float32)
        for note in notes:
            drum = 0 if note.pitch in KICKS else 1 if note.pitch in SNARES + TOMS else 2
            place = np.clip(self._brightness[drum] + self._rng.normal(0, 0.03), 0, 0.999)
            hit = self._hits[int(place * len(self._hits))]
            room = audio[round(note.start * RATE) :][: len(hit)]
            room += hit[: len(room)] * (note.velocity / 100) ** 2
        return audio


def _hits(loop: np.ndarray) -> list[np.ndarray]:
    """What lies between one sharp rise in level and the next, faded out."""
    hop = RATE // 200
    level = np.abs(loop[: len(loop) // hop * hop]).reshape(-1, hop).max(axis=1)
    before = np.convolve(level, np.ones(10) / 10)[: len(level) - 1]
    rises = np.flatnonzero(level[1:] > 2.2 * before + 0.02)
    starts = rises[np.diff(rises, prepend=-100) > 12] * hop
    hits = [hit[: RATE // 2] for hit in np.split(loop, starts)[1:] if len(hit) > RATE // 12]
    return [hit * np.minimum(np.linspace(2, 0, len(hit), dtype=np.float32), 1) for hit in hits]
