"""Dictionaries: what a known sound looks like, learned from examples of it.

A dictionary is a draw of the examples' own moments, a few frames long, many of them slightly
transposed. Such exemplars separate better than templates fitted to the examples.
"""

import hashlib
import heapq
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
    """Magnitude templates of one sound, and the STFT that they are for. `learn` makes one.

    Parameters
    ----------
    patches : The templates, (rank, an odd number of frames, bins).
    sr, n_fft, hop_length : Their sample rate, window and hop.
    """

    patches: np.ndarray = field(repr=False)
    sr: int
    n_fft: int
    hop_length: int

    def __post_init__(self) -> None:
        bins = Framing.choose(check_rate(self.sr), self.n_fft, self.hop_length).bins
        shape = np.shape(self.patches)
        if not _is_patch_shape(shape, bins):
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
        """Identifies the content, whatever file it came from."""
        settings = f"{self.sr} {self.n_fft} {self.hop_length}"
        return hashlib.sha256(settings.encode() + self.patches.tobytes()).hexdigest()

    def one_of(self, count: int) -> Dictionary:
        """The part that is used when `count` dictionaries share a fit. Any first part is a fair draw too."""
        most = max(MAX_RANK // count, 1)
        return self if self.rank <= most else replace(self, patches=self.patches[:most].copy())

    def templates_for(self, sr: int, n_fft: int) -> np.ndarray:
        """`templates` on the bins of another sample rate `sr` and window `n_fft`."""
        return regrid(self.templates.T, self.sr / self.n_fft, _bin_edges(sr, n_fft)).T

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the dictionary to `path`, as .npz."""
        with replacing(Path(path)) as partial:
            write_archive(partial, "dictionary", VERSION, vars(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Dictionary:
        """Read what `save` wrote to `path`."""
        with reading_archive(path, "dictionary", VERSION) as stored:
            patches = stored["patches"].astype(np.float32, casting="same_kind")
            return cls(patches, stored["sr"].item(), stored["n_fft"].item(), stored["hop_length"].item())


class _Moment(NamedTuple):
    """A candidate for a template. Those with the lowest `lot` are kept."""

    lot: float
    patch: np.ndarray  # (SPAN, bins), not yet transposed
    sr: int
    semitones: float


def learn_from(recordings: Iterable[Recording], rank: int = RANK, seed: int = 0) -> Dictionary:
    """`learn` from any number of recordings, at any rates, in bounded memory."""
    rank = check_integer("rank", rank, 1, MAX_RANK)
    (rng,) = generators(seed, 1)
    candidates = (moment for recording in recordings for moment in _moments(recording, rank, rng))
    moments = heapq.nsmallest(rank, candidates, key=lambda moment: moment.lot)
    if not moments:
        raise InputError("the examples are silent: give a recording of the sound")

    sr = max(moment.sr for moment in moments)
    framing = Framing.choose(sr)
    edges_hz = _bin_edges(sr, framing.n_fft)
    patches = np.array([_transposed(moment, edges_hz) for moment in moments])
    return Dictionary(patches, sr, framing.n_fft, framing.hop_length)


def _moments(recording: Recording, most: int, rng: np.random.Generator) -> Iterator[_Moment]:
    """Up to `most` of each block. The lowest lots are a draw in proportion to loudness (Efraimidis & Spirakis 2006)."""
    framing = Framing.choose(recording.sr)
    around = np.arange(SPAN) - SPAN // 2
    for block in read_blocks(recording, framing, block_runs(recording, framing), margin=SPAN // 2):
        magnitudes = np.sqrt((np.abs(block.spectra()) ** 2).mean(axis=0))  # (frames, bins)
        loudness = magnitudes.sum(axis=1)
        sounding = np.flatnonzero(loudness[block.own]) + block.own.start
        odds = np.outer(loudness[sounding], ODDS)  # (frames, transpositions)
        lots = rng.exponential(size=odds.shape) / odds
        for winner in np.argsort(lots, axis=None)[:most]:
            row, shift = divmod(winner, len(SEMITONES))
            patch = magnitudes.take(sounding[row] + around, axis=0, mode="clip")
            yield _Moment(lots[row, shift], patch, recording.sr, SEMITONES[shift])


def _transposed(moment: _Moment, edges_hz: np.ndarray) -> np.ndarray:
    """The moment's patch at its new pitch, on the dictionary's bins, summing to one."""
    bin_hz = moment.sr / Framing.choose(moment.sr).n_fft
    patch = regrid(moment.patch, bin_hz * 2 ** (moment.semitones / 12), edges_hz)
    return patch / (patch.sum() or 1)


def _is_patch_shape(shape: tuple[int, ...], bins: int) -> bool:
    if len(shape) != 3:
        return False
    rank, frames, found_bins = shape
    return 1 <= rank <= MAX_RANK and frames % 2 == 1 and frames <= MAX_SPAN and found_bins == bins


def _bin_edges(sr: int, n_fft: int) -> np.ndarray:
    return (np.arange(n_fft // 2 + 2) - 0.5) * sr / n_fft
