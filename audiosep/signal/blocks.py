"""Going through a recording's spectrogram a block at a time, so that memory never depends on length."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..compute.threads import even_spans
from ..io import Recording
from .prediction import continuation
from .stft import Framing

BLOCK_POINTS = 1 << 19  # of a spectrogram, over all channels
COLUMNS = 1000
LANES = 64  # frames that the widest kernel takes at once; it pads to a multiple
MARGIN = 4  # frames of context on each side, for whatever looks at its neighbours
FEWEST_FRAMES = 4 * MARGIN  # that a block is planned for, however large they are


@dataclass(frozen=True, eq=False)
class Block:
    """The audio of some frames, and of their context."""

    frames: range
    own: slice  # where `frames` lie among those of the audio
    audio: np.ndarray
    framing: Framing
    gain: float
    inside: slice  # the part of the audio that lies in the recording
    offset: np.ndarray | float = 0.0  # (channels, 1), what was taken from the audio

    @property
    def start(self) -> int:
        """The sample of the recording at which the audio begins."""
        first = self.frames.start - self.own.start
        return self.framing.span(first, first)[0]

    @property
    def with_context(self) -> range:
        """The frames of all its audio."""
        first = self.frames.start - self.own.start
        return range(first, first + (self.audio.shape[1] - self.framing.overlap) // self.framing.hop_length)

    def steadied(self) -> Block:
        """Without what would pass for a sound: a constant offset, and the kink of a mirror at the recording's ends."""
        heard = self.audio[:, self.inside]
        offset = np.vecdot(heard, _taper(heard.shape[1]))[:, None]
        audio = self.audio - offset
        heard = audio[:, self.inside]
        if before := self.inside.start:
            audio[:, :before] = continuation(heard[:, : self.framing.n_fft][:, ::-1], before)[:, ::-1]
        if after := audio.shape[1] - self.inside.stop:
            audio[:, -after:] = continuation(heard[:, -self.framing.n_fft :], after)
        return replace(self, audio=audio, offset=offset)

    def spectra(self) -> np.ndarray:
        """(channels, frames, bins), as if the recording peaked at one."""
        return self.framing.analyse(self.audio * self.gain)

    def resynthesised(self) -> np.ndarray:
        """What `synthesise` would make of its own frames' spectra, with no transform."""
        weights = self.framing.coverage(len(self.frames))
        first = self.own.start * self.framing.hop_length
        return self.audio[:, first : first + len(weights)] * self.gain * weights

    def resynthesised_offset(self) -> np.ndarray:
        """The same of the offset. Overlap-add fades one block's into the next's."""
        return self.offset * self.gain * self.framing.coverage(len(self.frames))


class Columns:
    """The time axis of a picture: frames averaged into a bounded number of columns."""

    def __init__(self, recording: Recording, framing: Framing) -> None:
        frames = framing.frame_count(recording.length)
        self._stride = math.ceil(frames / COLUMNS)
        edges = np.append(np.arange(0, frames, self._stride), frames)
        samples = (edges * framing.hop_length - framing.overlap / 2).clip(0, recording.length)
        self.seconds = (samples + recording.offset) / recording.sr  # of the columns' edges

    def zeros(self, *shape: int) -> np.ndarray:
        """An empty picture, (*shape, columns)."""
        return np.zeros((*shape, len(self.seconds) - 1), np.float32)

    def add(self, picture: np.ndarray, frames: range, values: np.ndarray) -> None:
        """Add `values` (..., frames) to the columns of `picture` in which these `frames` lie."""
        columns, starts = np.unique(np.array(frames) // self._stride, return_index=True)
        picture[..., columns[0] : columns[-1] + 1] += np.add.reduceat(values, starts, axis=-1) / self._stride


def block_runs(
    recording: Recording,
    framing: Framing,
    points: int = BLOCK_POINTS,
    margin: int = 0,
    frames: range | None = None,
    fewest: int = FEWEST_FRAMES,
) -> list[range]:
    """`frames`, or all, in even runs of about `points` at most. With their margins, long runs fill whole vectors."""
    frames = frames or range(framing.frame_count(recording.length))
    longest = points // (recording.channels * framing.bins)
    longest = round(longest / LANES) * LANES or longest
    count = math.ceil(len(frames) / max(longest - 2 * margin, fewest))
    return [frames[start:stop] for start, stop in even_spans(len(frames), count)]


def thinned(runs: Sequence[range], frames: int) -> list[range]:
    """The start of every run, to about this many frames in all."""
    fraction = frames / sum(map(len, runs))
    return [run[: math.ceil(len(run) * fraction)] for run in runs]


def read_blocks(recording: Recording, framing: Framing, runs: Sequence[range], margin: int = MARGIN) -> Iterator[Block]:
    """A block for each of `runs`, which must be in order, with up to `margin` frames of context on each side."""
    count = framing.frame_count(recording.length)
    widened = [(max(run.start - margin, 0), min(run.stop + margin, count)) for run in runs]
    windows = recording.windows(framing.span(*frames) for frames in widened)
    for run, (first, last), audio in zip(runs, widened, windows, strict=True):
        own = slice(run.start - first, run.stop - first)
        start, stop = framing.span(first, last)
        inside = slice(max(-start, 0), min(stop, recording.length) - start)
        yield Block(run, own, audio, framing, recording.gain, inside)


@lru_cache(4)
def _taper(length: int) -> np.ndarray:
    """Weights that sum to one. With them, a mean takes next to nothing from low notes."""
    weights = np.sin(np.arange(1, length + 1, dtype=np.float32) * (np.pi / (length + 1))) ** 2
    return weights / np.float32(weights.sum(dtype=float))
