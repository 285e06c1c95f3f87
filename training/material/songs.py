"""Generated songs, each an archive of time-aligned parts named like `guitar 2`: its family, and a number."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfilt

from .clips import RATE, Clips, clip_at_rate
from .composition import Piece
from .instruments import DRUM_BANK, CutKit, Soundfonts
from .singer import sing

SECONDS = 14
LENGTH = SECONDS * RATE
# General MIDI's programs.
KITS = (0, 0, 8, 8, 16, 24, 25, 32, 32, 40)
BASSES = (32, 32, 33, 33, 33, 34, 34, 35, 36, 37, 38, 39)
CLEAN_GUITARS = (24, 25, 25, 26, 27, 27, 28)
DRIVEN_GUITARS = (29, 30)
KEYS = (0, 0, 0, 1, 2, 4, 5, 6, 7, 11, 12, 16, 17, 18, 19, 21, 46, 48, 49, 50, 61, 62, 81, 89, 90, 105)
LEADS = (9, 11, 22, 40, 41, 42, 56, 57, 59, 60, 64, 65, 66, 68, 71, 72, 73, 75, 78, 80, 81, 104, 110)
# The lowest pitch of each chamber part, and what may play it.
CHAMBER = ((67, (40, 40, 73, 68, 56)), (61, (71, 40, 68, 60, 56)), (54, (65, 41, 42, 66, 60)), (44, (70, 42, 58, 57)))

Parts = list[tuple[str, np.ndarray]]


def write_songs(folder: Path, seeds: range, clips: Clips, soundfonts: Sequence[Path]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    paths = {seed: folder / f"{seed}.npz" for seed in seeds}
    missing = {seed: path for seed, path in paths.items() if not path.exists()}
    fonts = Soundfonts(soundfonts if missing else [])
    for seed, path in missing.items():
        parts = Studio(fonts, clips, np.random.default_rng(seed)).song()
        heard = [(family, audio / audio.std()) for family, audio in parts if audio.std() > 1e-6]
        np.savez(path, **{f"{family} {n}": audio.astype(np.float16) for n, (family, audio) in enumerate(heard)})


class Studio:
    """Records one random piece."""

    def __init__(self, fonts: Soundfonts, clips: Clips, rng: np.random.Generator) -> None:
        self.fonts = fonts
        self.clips = clips
        self.rng = rng
        self.piece = Piece(SECONDS, rng)

    def song(self) -> Parts:
        style = self.rng.choice(["band", "chamber", "kit"], p=[0.76, 0.2, 0.04])
        if style == "kit":
            return [("drums", audio) for audio in self._kit(self.piece.drums())]
        return self._band() if style == "band" else self._chamber()

    def _band(self) -> Parts:
        piece, rng = self.piece, self.rng
        beat = piece.hand_drums() if rng.random() < 0.06 else [note for drum in piece.drums() for note in drum]
        parts = [
            ("drums", self._kit([beat])[0]),
            ("bass", self._play(piece.bass(), BASSES)),
            ("singing", self._singer()),
        ]
        parts.append(("guitar", self._guitar(piece.chords())) if rng.random() < 0.72 else self._keys())
        tune = piece.melody(int(rng.integers(50, 70)), rng.uniform(0.3, 1), breathes=True)
        fifth = rng.choice(["riff", "chords", "keys", "lead"])
        if fifth == "keys":
            return [*parts, self._keys()]
        if fifth == "lead":
            return [*parts, ("lead", self._play(tune, LEADS, vibrato=rng.integers(80)))]
        return [*parts, ("guitar", self._guitar(tune if fifth == "riff" else piece.chords()))]

    def _chamber(self) -> Parts:
        density = self.rng.uniform(0.2, 0.7)
        parts = []
        for lowest, programs in CHAMBER:
            notes = self.piece.melody(lowest, density, breathes=self.rng.random() < 0.2)
            swell = np.interp(np.arange(LENGTH), np.linspace(0, LENGTH, 30), self.rng.lognormal(0, 0.25, 30))
            parts.append(("lead", self._play(notes, programs, vibrato=self.rng.integers(50)) * swell))
        return [*parts, self._keys()] if self.rng.random() < 0.4 else parts

    def _play(self, notes: list, programs: Sequence[int], **options: int) -> np.ndarray:
        return self.fonts.play(notes, self.rng.choice(programs), LENGTH, self.rng, **options)

    def _keys(self) -> tuple[str, np.ndarray]:
        notes = self.piece.chords()
        if self.rng.random() < 0.4:
            notes += self.piece.melody(66, self.rng.uniform(0.4, 1), breathes=False)
        return "keys", self._play(notes, KEYS)

    def _kit(self, parts: Sequence[list]) -> list[np.ndarray]:
        if self.rng.random() < 0.4:
            kit = CutKit(self.clips, self.rng)
            return [kit.play(notes, LENGTH) for notes in parts]
        return [self._play(notes, KITS, bank=DRUM_BANK) for notes in parts]

    def _guitar(self, notes: list) -> np.ndarray:
        """Acoustic, sampled with its distortion, or through an amplifier and its speaker."""
        sound = self.rng.choice(["clean", "sampled", "amplified"], p=[0.42, 0.13, 0.45])
        programs = DRIVEN_GUITARS if sound == "sampled" else CLEAN_GUITARS
        audio = self._play(notes, programs, vibrato=self.rng.integers(25))
        if sound != "amplified":
            return audio
        audio = sosfilt(butter(1, self.rng.uniform(100, 900), "highpass", fs=RATE, output="sos"), audio)
        driven = np.tanh(audio / (audio.std() + 1e-9) * 10 ** self.rng.uniform(-0.6, 1.2) + self.rng.uniform(0, 0.3))
        speaker = butter(3, [self.rng.uniform(60, 160), self.rng.uniform(2500, 6000)], "band", fs=RATE, output="sos")
        return sosfilt(speaker, driven - driven.mean())

    def _singer(self) -> np.ndarray:
        notes = self.piece.melody(int(self.rng.integers(48, 68)), self.rng.uniform(0.3, 0.85), breathes=True)
        speech = clip_at_rate(self.clips.choose("speech", self.rng), speed=2 ** self.rng.uniform(-0.1, 0.25))
        return sing(notes, speech[: 10 * RATE], LENGTH, self.rng)
