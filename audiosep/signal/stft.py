"""The sine-window short-time Fourier transform and its exact inverse."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..compute.tensors import to_numpy
from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_integer
from ..io.samples import as_array, as_floats, check_finite, check_rate, time_axis

WINDOW_SECONDS = 0.093
DEFAULT_RATE = 22_050
MAX_WINDOW = 1 << 18
QUICK_SIZES = [factor * 2**power for power in range(3, 17) for factor in (2, 3)]
CHUNK = 1 << 18  # samples of frames transformed at a time, which stay in cache


@dataclass(frozen=True)
class Framing:
    """A window and a hop. Frame n covers samples n·hop − overlap up to (n + 1)·hop.

    Its methods hold spectra as (..., frames, bins), the order in which they are computed.
    """

    n_fft: int
    hop_length: int

    @classmethod
    def choose(cls, sr: int, n_fft: Any = None, hop_length: Any = None, seconds: float = WINDOW_SECONDS) -> Framing:
        """By default, the quick FFT size nearest to `seconds`, and a quarter of it."""
        if n_fft is None:
            n_fft = min(QUICK_SIZES, key=lambda size: abs(math.log(size / (seconds * sr))))
        n_fft = check_integer("n_fft", n_fft, 2, MAX_WINDOW)
        if hop_length is None:
            hop_length = max(n_fft // 4, 1)
        return cls(n_fft, check_integer("hop_length", hop_length, 1, n_fft))

    @property
    def bins(self) -> int:
        return self.n_fft // 2 + 1

    @property
    def overlap(self) -> int:
        return self.n_fft - self.hop_length

    @cached_property
    def window(self) -> np.ndarray:
        """A half period of a sine. With less than half overlap it is flat between sine tapers."""
        taper = min(self.overlap, self.n_fft / 2) or 0.5
        samples = np.arange(self.n_fft)
        from_nearer_end = np.minimum(samples, samples[::-1]) + 0.5
        return np.sin(np.pi / 2 * np.minimum(from_nearer_end / taper, 1))

    @cached_property
    def synthesis_window(self) -> np.ndarray:
        """The window over the sum of its overlapping squares, which inverts exactly (Griffin & Lim 1984)."""
        place_in_hop = np.arange(self.n_fft) % self.hop_length
        return self.window / np.bincount(place_in_hop, self.window**2)[place_in_hop]

    def frame_count(self, length: int) -> int:
        return math.ceil((length + self.overlap) / self.hop_length)

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The samples that frames first to last − 1 cover."""
        return first * self.hop_length - self.overlap, last * self.hop_length

    def analyse(self, audio: np.ndarray) -> np.ndarray:
        """The spectra of every whole frame of (..., samples)."""
        frames = sliding_window_view(audio, self.n_fft, axis=-1)[..., :: self.hop_length, :]
        spectra = np.empty((*frames.shape[:-1], self.bins), np.result_type(audio, np.complex64))
        # NumPy transforms in single precision only when it is asked to scale, so undo that here.
        window = (self.window * self.n_fft).astype(audio.dtype)

        def transform(chunk: slice) -> None:
            np.fft.rfft(frames[..., chunk, :] * window, norm="forward", out=spectra[..., chunk, :])

        parallel_map(transform, self._chunks(spectra))
        return spectra

    def synthesise(self, spectra: np.ndarray) -> np.ndarray:
        """Overlap-add: all the samples in the frames' span. `overlap` at each end await their neighbours."""
        *leading, count, _ = spectra.shape
        hop = self.hop_length
        parts = math.ceil(self.n_fft / hop)
        out = np.zeros((*leading, count + parts - 1, hop), spectra.real.dtype)  # one hop a row
        window = self.synthesis_window.astype(out.dtype)

        def transform(chunk: slice) -> None:
            frames = np.fft.irfft(spectra[..., chunk, :], self.n_fft)
            frames *= window
            for part in range(parts):
                piece = frames[..., part * hop : (part + 1) * hop]
                rows, width = piece.shape[-2:]
                first = chunk.start + part
                out[..., first : first + rows, :width] += piece

        chunks = self._chunks(spectra)
        for apart in (chunks[::2], chunks[1::2]):  # neighbours overlap, so they never run together
            parallel_map(transform, apart)
        return out.reshape(*leading, -1)[..., : count * hop + self.overlap]

    def spectra_of(self, audio: np.ndarray) -> np.ndarray:
        """The spectra of all the frames that touch `audio` (channels, samples), with silence around it."""
        length = audio.shape[1]
        _, stop = self.span(0, self.frame_count(length))
        return self.analyse(np.pad(audio, ((0, 0), (self.overlap, stop - length))))

    def audio_of(self, spectra: np.ndarray, length: int) -> np.ndarray:
        """The inverse of `spectra_of`, for audio of that `length`."""
        return self.synthesise(spectra)[..., self.overlap : self.overlap + length]

    def coverage(self, count: int) -> np.ndarray:
        """How much of each sample in their span `count` frames bring back: all, except near the ends."""
        hop = self.hop_length
        parts = np.pad(self.window * self.synthesis_window, (0, -self.n_fft % hop)).reshape(-1, hop)
        out = np.zeros((count + len(parts) - 1, hop), np.float32)
        for first, part in enumerate(parts.astype(np.float32)):
            out[first : first + count] += part
        return out.ravel()[: count * hop + self.overlap]

    def join(self, pieces: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
        """Finished audio, `length` samples in all, from `synthesise` on consecutive runs of frames."""
        position = -self.overlap  # of the next piece's first sample
        tail = None
        for piece in pieces:
            if tail is not None:
                piece[..., : self.overlap] += tail
            finished = piece.shape[-1] - self.overlap
            tail = piece[..., finished:].copy()
            audio = piece[..., max(-position, 0) : min(finished, length - position)]
            if audio.size:
                yield audio
            position += finished

    def _chunks(self, spectra: np.ndarray) -> list[slice]:
        channels = math.prod(spectra.shape[:-2])
        fewest_frames = self.n_fft // self.hop_length + 1  # so that only neighbouring chunks overlap
        size = max(CHUNK // (self.n_fft * channels), fewest_frames)
        return [slice(first, first + size) for first in range(0, spectra.shape[-2], size)]


def stft(
    audio: Any,
    n_fft: int | None = None,
    hop_length: int | None = None,
    *,
    sr: int = DEFAULT_RATE,
    axis: int | None = None,
    threads: int | None = None,
) -> np.ndarray:
    """The complex spectrogram, (..., bins, frames), unscaled and under a sine window.

    The audio is padded with n_fft − hop_length zeros in front and at least as many behind, so every
    sample can be rebuilt.

    Parameters
    ----------
    audio : Samples, with any number of other axes. Integers are PCM.
    n_fft : The window's length. It defaults to about 93 ms.
    hop_length : The step between frames. It defaults to a quarter of the window.
    sr : The sample rate, which only sets the default window.
    axis : Which axis is time; by default the longer of two, and otherwise the last.
    threads : Defaults to the CPUs available. It never changes the result.

    Examples
    --------
    >>> stft(np.ones(4000), n_fft=1024, hop_length=512).shape
    (513, 9)
    """
    framing = Framing.choose(check_rate(sr), n_fft, hop_length)
    array = as_array(audio)
    array = np.moveaxis(array, time_axis(array, axis), -1)
    if not array.size:
        raise InputError(f"audio is empty, with shape {array.shape}: give at least one sample")
    dtype = np.float64 if array.dtype == np.float64 else np.float32
    *leading, length = array.shape
    start, stop = framing.span(0, framing.frame_count(length))
    padded = np.zeros((*leading, stop - start), dtype)
    padded[..., framing.overlap : framing.overlap + length] = as_floats(array, dtype)
    check_finite(padded.reshape(-1, padded.shape[-1]), offset=-framing.overlap)
    with using_threads(threads):
        return framing.analyse(padded).swapaxes(-1, -2)


def istft(
    X: Any,
    hop_length: int | None = None,
    length: int | None = None,
    *,
    n_fft: int | None = None,
    threads: int | None = None,
) -> np.ndarray:
    """Audio, (..., samples), from spectra. It inverts `stft` exactly.

    Parameters
    ----------
    X : Spectra, (..., bins, frames).
    hop_length : As given to `stft`.
    length : The original number of samples, to drop the padding at the end.
    n_fft : As given to `stft`. It is needed only if it was odd.
    threads : Defaults to the CPUs available. It never changes the result.

    Examples
    --------
    >>> istft(stft([1.0, 2.0, 3.0], n_fft=8), length=3).round(9).tolist()
    [1.0, 2.0, 3.0]
    """
    X = np.asarray(to_numpy(X))
    if X.ndim < 2 or X.shape[-2] < 2 or not X.size or X.dtype.kind not in "fc":
        raise InputError(f"X has shape {X.shape} and dtype {X.dtype}: give spectra as (..., bins, frames)")
    framing = Framing.choose(DEFAULT_RATE, n_fft or 2 * (X.shape[-2] - 1), hop_length)
    if framing.bins != X.shape[-2]:
        raise InputError(f"n_fft is {n_fft}, which makes {framing.bins} bins, but X has {X.shape[-2]}: match stft's")
    if length is None:
        length = max(X.shape[-1] * framing.hop_length - framing.overlap, 0)
    length = check_integer("length", length, 0)
    with using_threads(threads):
        audio = framing.synthesise(X.swapaxes(-1, -2))[..., framing.overlap : framing.overlap + length]
    if missing := length - audio.shape[-1]:
        audio = np.pad(audio, [(0, 0)] * (audio.ndim - 1) + [(0, missing)])
    return audio
