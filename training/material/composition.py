"""Random music, as notes. The parts share a beat and a harmony, which is what makes them hard to separate."""

from typing import NamedTuple

import numpy as np

SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 4, 5, 7, 9, 10))
BAR = 16  # steps, of a sixteenth note each
ACCENTS = np.tile([1.6, 0.15, 0.9, 0.2], 4)  # how likely each step of a bar is to hold a note
# Scale degrees above the chord's root: a triad over two octaves, power chords, a close triad and a seventh.
VOICINGS = ((0, 4, 7, 9, 11, 14), (0, 4, 7), (0, 4), (7, 9, 11), (0, 6, 9, 11), (0, 2, 4, 7))
# General MIDI's numbers.
KICKS, SNARES, CYMBALS, CRASHES, TOMS = (35, 36), (38, 38, 40, 37), (42, 42, 44, 46, 51, 54), (49, 57), (48, 45, 43)
HAND_DRUMS = range(60, 71)


class Note(NamedTuple):
    start: float  # seconds
    end: float
    pitch: int  # MIDI's number
    velocity: float


class Piece:
    """A tempo, a key and a chord sequence, from which parts are drawn."""

    def __init__(self, seconds: float, rng: np.random.Generator) -> None:
        self.rng = rng
        self.step = 15 / rng.uniform(62, 185)  # seconds
        self.steps = int(seconds / self.step)
        self.swing = rng.choice([0, 0, 0, 0.65])  # steps by which an off-beat is late
        self.looseness = rng.uniform(0.002, 0.014)  # seconds
        self.key = int(rng.integers(12))
        self.scale = SCALES[rng.integers(len(SCALES))]
        self.chord_steps = int(rng.choice([4, 8, 16, 16, 32, 64]))
        self.roots = np.resize(rng.choice([0, 0, 0, 3, 3, 4, 4, 5, 1, 6], rng.choice([4, 8])), self.steps)

    def bass(self) -> list[Note]:
        riff = self.rng.choice([0, 0, 0, 0, 4, 2, 7, 5], BAR) * (self.rng.random() < 0.65)
        lowest = int(self.rng.integers(26, 35))
        spans = self._spans(self._pattern(self.rng.uniform(0.25, 1.1)), self.rng.uniform(0.55, 1))
        return [self._note(step, end, self._chord_tone(step, riff[step % BAR], lowest)) for step, end in spans]

    def chords(self) -> list[Note]:
        """Strummed, struck together or broken."""
        voicing = VOICINGS[self.rng.integers(len(VOICINGS))]
        lowest = int(self.rng.integers(38, 54))
        strum = self.rng.uniform(0, 0.15)  # steps from string to string
        is_broken = self.rng.random() < 0.28
        density = self.rng.uniform(0.7, 1.6) if is_broken else self.rng.uniform(0.05, 1.2)
        notes = []
        for count, (step, end) in enumerate(self._spans(self._pattern(density), self.rng.uniform(0.5, 1))):
            if is_broken:
                notes.append(self._note(step, end + 3, self._chord_tone(step, voicing[count % len(voicing)], lowest)))
                continue
            strings = voicing if step % 4 == 0 else voicing[::-1]
            for order, degree in enumerate(strings):
                notes.append(self._note(step, end, self._chord_tone(step, degree, lowest), delay=order * strum))
        return notes

    def melody(self, lowest: int, density: float, breathes: bool) -> list[Note]:
        """A random walk on the scale, which is drawn to the chord on strong beats."""
        steps = [step for step in range(self.steps) if step == 0 or self.rng.random() < density * ACCENTS[step % BAR]]
        tonic = lowest + (self.key - lowest) % 12 - 5
        phase = self.rng.uniform(0, 2 * np.pi)
        phrase_rate = self.rng.uniform(1, 2.2)  # radians a second
        rest_below = self.rng.uniform(-0.95, -0.3)
        degree = 4
        notes = []
        for step, end in self._spans(steps, self.rng.uniform(0.8, 1.02)):
            degree = int(np.clip(degree + self.rng.choice([-3, -2, -1, -1, 0, 0, 1, 1, 2, 3]), 0, 10))
            if step % 4 == 0 and (degree - self.roots[step // self.chord_steps]) % 7 not in (0, 2, 4):
                degree += 1
            if not breathes or np.sin(step * self.step * phrase_rate + phase) > rest_below:
                notes.append(self._note(step, end, tonic + self._semitones(degree)))
        return notes or [self._note(0, BAR, tonic)]

    def drums(self) -> tuple[list[Note], list[Note], list[Note]]:
        """The kick, the snare with the toms, and the cymbals."""
        rng = self.rng
        kick, snare, cymbal = (int(rng.choice(pitches)) for pitches in (KICKS, SNARES, CYMBALS))
        kicks = [self._note(step, step + 1, kick, 105) for step in self._pattern(rng.uniform(0.12, 0.55))]
        backbeat = rng.choice([4, 8, 8, 8, 16])
        ghosts = rng.choice([0, 0.04, 0.25])
        fills = rng.random(self.steps) < 0.25
        skins = []
        for step in range(self.steps):
            if fills[step // BAR] and step % BAR >= 12:
                skins.append(self._note(step, step + 1, int(rng.choice([snare, *TOMS])), 95))
            elif step % backbeat == backbeat // 2:
                skins.append(self._note(step, step + 1, snare, 108))
            elif rng.random() < ghosts:
                skins.append(self._note(step, step + 1, snare, 50))
        loudness = rng.uniform(60, 115)
        beats = range(0, self.steps, rng.choice([1, 2, 2, 2, 4]))
        metal = [self._note(step, step + 1, cymbal, loudness - 18 * (step % 4 > 0)) for step in beats]
        crashes = [step for step in range(0, self.steps, BAR) if rng.random() < 0.2]
        metal += [self._note(step, step + 8, int(rng.choice(CRASHES)), 100) for step in crashes]
        return kicks, skins, metal

    def hand_drums(self) -> list[Note]:
        pitches = self.rng.choice(self.rng.choice(HAND_DRUMS, 4), BAR)
        return [self._note(step, step + 2, int(pitches[step % BAR])) for step in self._pattern(1.4)]

    def _pattern(self, density: float) -> list[int]:
        """The steps of one bar's rhythm, repeated with slips."""
        bar = self.rng.random(BAR) < density * ACCENTS
        bar[0] = True
        return [step for step in range(self.steps) if bar[step % BAR] != (self.rng.random() < 0.03)] or [0]

    def _spans(self, steps: list[int], legato: float) -> list[tuple[int, float]]:
        ends = [*steps[1:], self.steps]
        return [(step, step + (end - step) * legato) for step, end in zip(steps, ends, strict=True)]

    def _semitones(self, degree: int) -> int:
        return 12 * (degree // 7) + self.scale[degree % 7]

    def _chord_tone(self, step: int, degree: int, lowest: int) -> int:
        root = self.roots[step // self.chord_steps]
        root_pitch = lowest + (self.key + self.scale[root] - lowest) % 12
        return root_pitch + self._semitones(root + degree) - self.scale[root]

    def _note(self, step: int, end: float, pitch: int, velocity: float = 90, delay: float = 0) -> Note:
        late = delay + (self.swing if step % 4 == 2 else 0)
        start = max((step + late) * self.step + self.rng.normal(0, self.looseness), 0)
        velocity = float(np.clip(velocity + self.rng.normal(0, 9), 20, 127))
        return Note(start, max(end * self.step, start + 0.04), int(pitch), velocity)
