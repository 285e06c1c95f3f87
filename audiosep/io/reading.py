"""An excerpt of a file: read through once, since headers lie about length, and then as often as it is needed."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError, check_number, file_errors
from .decoders import Decoder, Stream, UndecodableError
from .samples import MAX_CHANNELS, MAX_RATE, check_finite

MAX_SECONDS = 1e9


@dataclass(frozen=True)
class Request:
    """Which samples are wanted. `start` and `duration` are in seconds."""

    path: Path
    start: float
    duration: float | None
    keep: float  # the most samples, over all channels, that are held in memory


def sample_span(start: float, duration: float | None, sr: int) -> tuple[int, float]:
    """The first sample and the one after the last, for `duration` seconds from `start` at a rate of `sr`."""
    first = round(check_number("start", start, 0, MAX_SECONDS) * sr)
    if duration is None:
        return first, math.inf
    last = round((start + check_number("duration", duration, 0, MAX_SECONDS)) * sr)
    if last <= first:
        raise InputError(f"duration is {duration:g} s, which holds no samples: give a longer one")
    return first, last


def check_file(path: Path) -> None:
    """Refuse unless `path` is a regular file with something in it."""
    if path.is_dir():
        os.scandir(path).close()  # if it cannot be read, that is the cause to name
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path} is not a regular file: give an audio file")
    if not size:
        raise InputError(f"{path} is empty: give an audio file")


def read_excerpt(request: Request, decoders: Iterable[Decoder]) -> Reading:
    """What `request` asks for, by the first of the `decoders` that can give it."""
    for decoder in decoders:
        try:
            reading = Reading(request, decoder, Stream())
            fullest = reading.stream.fullest_form
            if fullest and fullest != reading.stream.form:  # the first form would lose some of the sound
                return Reading(request, decoder, Stream(fullest))
            return reading
        except UndecodableError:
            continue
    raise InputError(f"{request.path} is not audio, or is too damaged to decode: check it in a player")


class Reading:
    """The audio that `decoder` gives for a `request`, measured and checked. `stream` gets its findings."""

    def __init__(self, request: Request, decoder: Decoder, stream: Stream) -> None:
        self.stream = stream
        self.channels = 0
        self.length = 0
        self.peak = 0.0
        self.goes_on = False  # whether the file has audio after the excerpt
        self._request = request
        self._decoder = decoder
        self._kept: list[np.ndarray] = []
        for block in self._decode(stream):
            self.peak = max(self.peak, check_finite(block, str(request.path), self.offset + self.length))
            self.channels = len(block)
            self.length += block.shape[1]
            if self.length * self.channels <= request.keep:
                self._kept.append(block)
            else:
                self._kept.clear()
        self._signature = _signature(request.path)

    @property
    def offset(self) -> int:
        """Of the first sample, in the file."""
        return sample_span(self._request.start, None, self.stream.sr)[0]

    def blocks(self) -> Iterable[np.ndarray]:
        """The audio once more, in float32 pieces of (channels, samples)."""
        return self._kept.copy() or self._decode_again()

    def _decode_again(self) -> Iterator[np.ndarray]:
        path = self._request.path
        changed = InputError(f"{path} changed while it was being read: try again when it is complete")
        with file_errors("read", path):
            if _signature(path) != self._signature:
                raise changed
            try:
                yield from self._decode(Stream(self.stream.form))
            except UndecodableError:
                raise changed from None
            if _signature(path) != self._signature:
                raise changed

    def _decode(self, stream: Stream) -> Iterator[np.ndarray]:
        path = self._request.path
        position = 0
        first = 0
        for block in self._decoder(stream):
            if not 1 <= stream.sr <= MAX_RATE or len(block) > MAX_CHANNELS:
                limits = f"at most {MAX_CHANNELS} channels at {MAX_RATE} Hz"
                raise InputError(f"{path} has {len(block)} channels at {stream.sr} Hz: convert it to {limits}")
            first, last = sample_span(self._request.start, self._request.duration, stream.sr)
            piece = block[:, max(first - position, 0) : int(min(last - position, block.shape[1]))]
            if piece.size:
                yield piece
            position += block.shape[1]
            if position > last:
                self.goes_on = True
                return
        if not position:
            raise InputError(f"{path} holds no audio that can be decoded: check it in a player")
        if position <= first:
            seconds = position / stream.sr
            raise InputError(f"start is {self._request.start:g} s, but {path} lasts {seconds:.3f} s: start earlier")


def _signature(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
