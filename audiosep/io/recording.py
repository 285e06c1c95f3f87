"""A recording of any length, from a file or an array, that can be gone through many times."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, check_integer, file_errors
from .containers import survey_file
from .decoders import BLOCK, decoders_for
from .decoders.first_release import first_decoders_for
from .metadata import Metadata
from .reading import Reading, Request, check_file, read_excerpt
from .samples import Layout, channels_first, check_finite, check_rate
from .speakers import Speakers

KEPT = 1 << 24  # samples over all channels; a longer file is decoded again on every pass
# A result records which rules turned its input into samples, since its model fits no others.
FIRST_READER = 1
READER = 2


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
    track: int | None = None  # counted from one; None is the file's default
    speakers: Speakers = ()
    metadata: Metadata = field(default_factory=Metadata)
    warning: str | None = None
    reader: int = READER
    request: Request | None = None  # what was asked of the file
    microphones: tuple[Recording, ...] = ()  # the files whose channels it has, if they are several
    goes_on: bool = False  # whether the file has audio after it

    @classmethod
    def from_array(
        cls, audio: Any, sr: int, axis: int | None = None, name: str = "audio", copy: bool = False
    ) -> tuple[Recording, Layout]:
        """A caller's `audio` at the rate `sr`, and how they hold it.

        `axis` is the one of time, and `name` is the argument's in messages. With `copy`, it shares no memory.
        """
        array, layout = channels_first(audio, axis, name)
        if copy:
            array = array.copy()
        channels, length = array.shape
        if not length:
            raise InputError(f"{name} is empty: give at least one sample")
        size = BLOCK // channels
        blocks = [array[:, first : first + size] for first in range(0, length, size)]
        return cls(blocks.copy, check_rate(sr), channels, length, check_finite(array, name)), layout

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        start: float = 0,
        duration: float | None = None,
        *,
        track: int | None = None,
        keep: float | None = None,
    ) -> Recording:
        """The file at `path`; `start`, `duration` and `track` are as in `load`.

        It is held in memory if it has at most `keep` samples over all channels, which is KEPT by default.
        """
        request = Request(Path(path), start, duration, KEPT if keep is None else keep)
        if track is not None:
            track = check_integer("track", track)
        with file_errors("read", path):
            check_file(request.path)
            survey = survey_file(request.path)
            reading = read_excerpt(request, decoders_for(request.path, survey, track))
        recording = cls._from_reading(request, reading)
        warning = None
        if reading.stream.damaged:
            warning = f"{path} is cut short or damaged: using the {recording.duration:.2f} s that could be read"
        elif survey.unfinished:
            warning = f"{path} holds more audio than its header says, as when a recorder stops suddenly: using it all"
        metadata = survey.metadata.excerpt(recording.offset, recording.length, recording.sr)
        return replace(recording, track=track, metadata=metadata, warning=warning)

    @classmethod
    def as_described(cls, path: Path, described: Mapping[str, Any], keep: float | None = None) -> Recording:
        """The file at `path`, read in the way that a result has `described` its input. Compare the digests after.

        `keep` is as in `from_file`.
        """
        start, duration = described_range(described)
        if described.get("reader", FIRST_READER) != FIRST_READER:
            return cls.from_file(path, start, duration, track=described.get("track"), keep=keep)
        with suppress(InputError):
            recording = cls.from_file(path, start, duration)
            if recording.digest == described["sha256"]:
                return recording
        return cls._by_first_reader(Request(path, start, duration, KEPT))

    @classmethod
    def _by_first_reader(cls, request: Request) -> Recording:
        with file_errors("read", request.path):
            check_file(request.path)
            reading = read_excerpt(request, first_decoders_for(request.path))
            metadata = survey_file(request.path).metadata.excerpt(reading.offset, reading.length, reading.stream.sr)
        return replace(cls._from_reading(request, reading), metadata=metadata, reader=FIRST_READER)

    @classmethod
    def _from_reading(cls, request: Request, reading: Reading) -> Recording:
        return cls(
            reading.blocks,
            sr=reading.stream.sr,
            channels=reading.channels,
            length=reading.length,
            peak=reading.peak,
            path=request.path,
            offset=reading.offset,
            speakers=reading.stream.speakers,
            request=request,
            goes_on=reading.goes_on,
        )

    @property
    def paths(self) -> list[Path]:
        """The files that it is read from."""
        return [recording.path for recording in self.microphones or [self] if recording.path]

    @property
    def duration(self) -> float:
        """In seconds."""
        return self.length / self.sr

    @property
    def gain(self) -> float:
        """What brings the peak to one, so that level never matters."""
        return 1 / max(self.peak, 1e-38) if self.peak else 1.0

    def at_own_level(self, audio: np.ndarray) -> np.ndarray:
        """Undo `gain` on `audio`, in place."""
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
            "track": self.track,
            "reader": self.reader,
        }

    def was_once(self, described: Mapping[str, Any]) -> bool:
        """Whether the first release, asked for the same file and time range, read what it has `described`."""
        if not self.request or self.track or described.get("reader", FIRST_READER) != FIRST_READER:
            return False
        try:
            earlier = self._by_first_reader(self.request)
        except InputError:
            return False
        return (earlier.digest, earlier.offset) == (described.get("sha256"), described.get("offset"))

    def read(self) -> np.ndarray:
        """All of it, as (channels, samples)."""
        return next(self.windows([(0, self.length)]))

    def windows(self, spans: Iterable[tuple[int, int]]) -> Iterator[np.ndarray]:
        """A copy of each of `spans`, which are (start, stop) in samples. They may overlap, but never go back.

        Past either end the audio is mirrored: a step to silence would sound like a click.
        """
        blocks = iter(self.blocks())
        held: list[tuple[int, np.ndarray]] = []  # blocks, each with the number of its first sample
        end = 0  # of the blocks taken so far
        for start, stop in spans:
            first = min(max(start, 0), self.length - 1)
            last = max(min(stop, self.length), 1)
            held = [(at, block) for at, block in held if at + block.shape[1] > first]
            while end < last:
                block = next(blocks)
                if end + block.shape[1] > first:
                    held.append((end, block))
                end += block.shape[1]
            window = np.empty((self.channels, last - first), np.float32)
            pieces = [block[:, max(first - at, 0) : last - at] for at, block in held if at < last]
            np.concatenate(pieces, axis=1, out=window)
            if (first, last) != (start, stop):
                before = max(first - start, 0)
                after = max(stop - last, 0)
                window = np.pad(window, ((0, 0), (before, after)), "reflect")[:, start - first + before :]
            yield window[:, : stop - start]


def described_range(described: Mapping[str, Any]) -> tuple[float, float]:
    """The start and the duration, in seconds, of the input that a result has `described`."""
    sr = described["sample_rate"]
    return described["offset"] / sr, described["length"] / sr
