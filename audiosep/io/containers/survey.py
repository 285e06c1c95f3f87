"""What is known of a file before it is decoded."""

import os
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import BinaryIO

from ..metadata import Metadata
from ..speakers import Speakers

Span = tuple[int, int]  # of bytes: the first, and the one after the last


class Library(Enum):
    """Which one reads a file rightly."""

    LIBSNDFILE = auto()
    LIBSNDFILE_UP_TO_STEREO = auto()  # only FFmpeg knows the format's speakers
    FFMPEG = auto()
    EITHER = auto()  # an uncommon format


@dataclass(frozen=True)
class Survey:
    library: Library
    parts: tuple[Span, ...] = ()  # each is a whole file to FFmpeg, and they play one after another
    demuxer: str | None = None  # FFmpeg's name for the parts' format
    options: dict[str, str] = field(default_factory=dict)  # for the demuxer
    damaged: bool = False
    unfinished: bool = False  # the header counts less audio than there is
    speakers: Speakers = ()  # in the order that libsndfile gives them
    metadata: Metadata = field(default_factory=Metadata)


def read_at(file: BinaryIO, position: int, count: int) -> bytes:
    """Up to `count` bytes from `position` in `file`."""
    file.seek(position)
    return file.read(count)


def size_of(file: BinaryIO) -> int:
    """The size of `file`, in bytes."""
    return file.seek(0, os.SEEK_END)


def spans_from(starts: list[int], end: int) -> tuple[Span, ...]:
    """From each of `starts` to the next, and from the last to `end`."""
    return tuple(zip(starts, [*starts[1:], end], strict=True))
