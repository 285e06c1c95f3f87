"""Dictionaries: what a known sound looks like, learned from examples of it.

A dictionary is a draw of the examples' own moments, a few frames long, many of them slightly
transposed. Such exemplars separate better than templates fitted to the examples.
"""

import hashlib
import heapq
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..compute.threads import using_threads
from ..errors import InputError, check_integer
from ..io import Recording, replacing
from ..io.archive import reading_archive, write_archive
from ..io.samples import check_rate
from ..nmf.checks import check_entries, generators
from ..signal.bands import regrid
from ..signal.blocks import block_runs, read_blocks
from ..signal.stft import Framing

VERSION = 1
RANK = 256
MAX_RANK = 2048
SPAN = 3  # frames in a template
MAX_SPAN = 15
SEMITONES = np.array([0, -0.5, 0.5, -1, 1, -2, 2])
ODDS = np.where(SEMITONES == 0, 4, 1)  # of being drawn with each transposition


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Magnitude templates of one sound, as `patches` (rank, frames, bins), and the STFT they are for."""

    patches: np.ndarray = field(repr=False)
    sr: int
    n_fft: int
    hop_length: int

    def __post_init__(self) -> None:
        bins = Framing.choose(check_rate(self.sr), self.n_fft, self.hop_length).bins
        shape = np.shape(self.patches)
        if (
            len(shape) != 3
            or not 1 <= shape[0] <= MAX_RANK
            or shape[1] not in range(1, MAX_SPAN + 1, 2)
            or shape[2] != bins
        ):
            raise InputError(f"patches has shape {shape}: give (rank, an odd number of frames, {bins})")
        if not check_entries("patches", self.patches):
            raise InputError("patches are all zero: learn from an example that is not silent")

    @property
    def rank(self) -> int:
        return len(self.patches)

    @property
    def templates(self) -> np.ndarray:
        """The middle frame of each patch, (bins, rank)."""
        return self.patches[:, self.patches.shape[1] // 2].T

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.sr} {self.n_fft} {self.hop_length}".encode() + self.patches.tobytes()).hexdigest()

    def templates_for(self, sr: int, n_fft: int) -> np.ndarray:
        """`templates` on the bins of another sample rate and window."""
        return regrid(self.templates.T, self.sr / self.n_fft, _bin_edges(sr, n_fft)).T

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as partial:
            write_archive(partial, "dictionary", VERSION, vars(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Dictionary":
        with reading_archive(path, "dictionary", VERSION) as stored:
            settings = (stored[name].item() for name in ("sr", "n_fft", "hop_length"))
            return cls(stored["patches"].astype(np.float32, casting="same_kind"), *settings)


class _Moment(NamedTuple):
    luck: float
    patch: np.ndarray
    sr: int
    semitones: float


def learn(
    audio: Any, sr: int, *, rank: int = RANK, seed: int = 0, axis: int | None = None, threads: int | None = None
) -> Dictionary:
    """A dictionary of up to `rank` templates from an example of a sound, or from a list of arrays."""
    clips = audio if isinstance(audio, list | tuple) and audio and isinstance(audio[0], np.ndarray) else [audio]
    with using_threads(threads):
        return learn_from((Recording.from_array(clip, sr, axis)[0] for clip in clips), rank, seed)


def learn_from(recordings: Iterable[Recording], rank: int = RANK, seed: int = 0) -> Dictionary:
    """Any number of recordings, at any rates, in bounded memory."""
    rank, (rng,) = check_integer("rank", rank, 1, MAX_RANK), generators(seed, 1)
    candidates = (moment for recording in recordings for moment in _moments(recording, rank, rng))
    moments = heapq.nsmallest(rank, candidates, key=lambda moment: moment.luck)
    if not moments:
        raise InputError("the examples are silent: give a recording of the sound")
    sr = max(moment.sr for moment in moments)
    framing = Framing.choose(sr)
    patches = []
    for moment in moments:
        bin_hz = moment.sr / Framing.choose(moment.sr).n_fft * 2 ** (moment.semitones / 12)
        patch = regrid(moment.patch, bin_hz, _bin_edges(sr, framing.n_fft))
        patches.append(patch / (patch.sum() or 1))
    return Dictionary(np.array(patches), sr, framing.n_fft, framing.hop_length)


def _moments(recording: Recording, most: int, rng: np.random.Generator) -> Iterator[_Moment]:
    """Moments with exponential lots, so that the lowest are a draw in proportion to loudness."""
    framing = Framing.choose(recording.sr)
    for block in read_blocks(recording, framing, block_runs(recording, framing), margin=SPAN // 2):
        magnitudes = np.sqrt((np.abs(block.spectra()) ** 2).mean(axis=0))
        loudness = magnitudes.sum(axis=1)
        frames = np.flatnonzero(loudness[block.own]) + block.own.start
        lots = rng.exponential(size=(len(frames), len(ODDS))) / np.outer(loudness[frames], ODDS)
        for frame, shift in zip(*np.unravel_index(np.argsort(lots, axis=None)[:most], lots.shape), strict=True):
            patch = magnitudes.take(frames[frame] + np.arange(SPAN) - SPAN // 2, axis=0, mode="clip")
            yield _Moment(lots[frame, shift], patch, recording.sr, SEMITONES[shift])


def _bin_edges(sr: int, n_fft: int) -> np.ndarray:
    return (np.arange(n_fft // 2 + 2) - 0.5) * sr / n_fft
