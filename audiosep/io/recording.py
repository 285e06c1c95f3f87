"""A recording of any length, from a file or an array, that can be gone through many times."""

import hashlib
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, check_number, file_errors
from .decoding import BLOCK, DECODERS, Decoder, Stream, UndecodableError
from .samples import MAX_CHANNELS, MAX_RATE, Layout, channels_first, check_finite, check_rate

KEPT = 1 << 24  # samples over all channels; a longer file is decoded again on every pass


@dataclass(frozen=True, eq=False)
class Recording:
    """Checked, finite audio. `blocks()` goes through it in float32 pieces of (channels, samples)."""

    blocks: Callable[[], Iterable[np.ndarray]]
    sr: int
    channels: int
    length: int
    peak: float
    path: Path | None = None
    offset: int = 0  # of the first sample, in the file
    time_reference: int | None = None
    warning: str | None = None

    @classmethod
    def from_array(
        cls, audio: Any, sr: int, axis: int | None = None, name: str = "audio", copy: bool = False
    ) -> tuple["Recording", Layout]:
        array, layout = channels_first(audio, axis, name)
        array, (channels, length) = array.copy() if copy else array, array.shape
        if not length:
            raise InputError(f"{name} is empty: give at least one sample")
        size = BLOCK // channels
        blocks = [array[:, first : first + size] for first in range(0, length, size)]
        return cls(blocks.copy, check_rate(sr), channels, length, check_finite(array, name)), layout

    @classmethod
    def from_file(
        cls, path: str | os.PathLike[str], start: float = 0, duration: float | None = None, whole: bool = False
    ) -> "Recording":
        """Read a file through once, since headers lie about length, and keep it if it is short or wanted `whole`."""
        path, start = Path(path), check_number("start", start, 0, 1e9)
        end = None if duration is None else start + check_number("duration", duration, 0, 1e9)
        with file_errors("read", path):
            if path.is_dir():
                os.scandir(path).close()  # if it cannot be read, that is the cause to name
            if not path.is_file() and path.stat():
                raise InputError(f"{path} is not a regular file: give an audio file")
            if not path.stat().st_size:
                raise InputError(f"{path} is empty: give an audio file")
            for decoder in DECODERS:
                try:
                    return _scan(path, decoder, start, end, math.inf if whole else KEPT)
                except UndecodableError:
                    continue
        raise InputError(f"{path} is not audio, or is too damaged to decode: check it in a player")

    @property
    def duration(self) -> float:
        return self.length / self.sr

    @property
    def gain(self) -> float:
        """What brings the peak to one, so that level never matters."""
        return 1 / max(self.peak, 1e-38) if self.peak else 1.0

    def at_own_level(self, audio: np.ndarray) -> np.ndarray:
        """Undo `gain`, in place."""
        try:
            with np.errstate(over="raise"):
                return np.multiply(audio, 1 / self.gain, out=audio)
        except FloatingPointError:
            raise InputError(f"the audio peaks at {self.peak:g}, so the result overflows: turn it down") from None

    @cached_property
    def digest(self) -> str:
        """Identifies the sound, whatever its container or name."""
        digest = hashlib.sha256(f"{self.sr} {self.channels}".encode())
        for block in self.blocks():
            digest.update(np.ascontiguousarray(block.T, "<f4").data)
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        """What a result records of its input. Results get shared, so it says nothing of where the file is."""
        return {
            "name": self.path and self.path.name,
            "sha256": self.digest,
            "sample_rate": self.sr,
            "channels": self.channels,
            "offset": self.offset,
            "length": self.length,
        }

    def read(self) -> np.ndarray:
        return next(self.windows([(0, self.length)]))

    def windows(self, spans: Iterable[tuple[int, int]]) -> Iterator[np.ndarray]:
        """A copy of each (start, stop) span of samples. Spans may overlap, but never go back.

        Past either end the audio is mirrored: a step to silence would sound like a click.
        """
        blocks, held, end = iter(self.blocks()), list[tuple[int, np.ndarray]](), 0
        for start, stop in spans:
            first, last = min(max(start, 0), self.length - 1), max(min(stop, self.length), 1)
            held = [(at, block) for at, block in held if at + block.shape[1] > first]
            while end < last:
                block = next(blocks)
                held += [(end, block)] * (end + block.shape[1] > first)
                end += block.shape[1]
            window = np.empty((self.channels, last - first), np.float32)
            pieces = [block[:, max(first - at, 0) : last - at] for at, block in held if at < last]
            np.concatenate(pieces, axis=1, out=window)
            if (first, last) != (start, stop):
                before, after = max(first - start, 0), max(stop - last, 0)
                window = np.pad(window, ((0, 0), (before, after)), "reflect")[:, start - first + before :]
            yield window[:, : stop - start]


def _scan(path: Path, decoder: Decoder, start: float, end: float | None, keep: float) -> Recording:
    stream, kept, channels, length, peak = Stream(), list[np.ndarray](), 0, 0, 0.0
    for block in _excerpt(path, decoder, stream, start, end):
        channels = len(block)
        peak = max(peak, check_finite(block, str(path), round(start * stream.sr) + length))
        length += block.shape[1]
        if length * channels <= keep:
            kept.append(block)
        else:
            kept.clear()

    def decode_again() -> Iterator[np.ndarray]:
        with file_errors("read", path):
            try:
                if _signature(path) == signature:
                    yield from _excerpt(path, decoder, Stream(), start, end)
                if _signature(path) == signature:
                    return
            except UndecodableError:
                pass
        raise InputError(f"{path} changed while it was being read: try again when it is complete")

    signature, offset = _signature(path), round(start * stream.sr)
    timecode = None if stream.time_reference is None else stream.time_reference + offset
    damage = f"{path} is cut short or damaged: using the {length / stream.sr:.2f} s that could be read"
    blocks, warning = kept.copy if kept else decode_again, damage if stream.damaged else None
    return Recording(blocks, stream.sr, channels, length, peak, path, offset, timecode, warning)


def _excerpt(path: Path, decoder: Decoder, stream: Stream, start: float, end: float | None) -> Iterator[np.ndarray]:
    position = first = 0
    for block in decoder(path, stream):
        if not 1 <= stream.sr <= MAX_RATE or len(block) > MAX_CHANNELS:
            limits = f"at most {MAX_CHANNELS} channels at {MAX_RATE} Hz"
            raise InputError(f"{path} has {len(block)} channels at {stream.sr} Hz: convert it to {limits}")
        first, last = round(start * stream.sr), math.inf if end is None else round(end * stream.sr)
        if last <= first:
            raise InputError(f"duration is {(end or 0) - start:g} s, which holds no samples: give a longer one")
        if (piece := block[:, max(first - position, 0) : int(min(last - position, block.shape[1]))]).size:
            yield piece
        position += block.shape[1]
        if position >= last:
            return
    if not position:
        raise InputError(f"{path} holds no audio that can be decoded: check it in a player")
    if position <= first:
        raise InputError(f"start is {start:g} s, but {path} lasts {position / stream.sr:.3f} s: start earlier")


def _signature(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
