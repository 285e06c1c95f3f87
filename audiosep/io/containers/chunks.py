"""The chunks of a WAV or an AIFF, with the true size of the audio where the header has a wrong one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Literal

from ..metadata import CARRIED
from .survey import read_at, size_of

AUDIO = (b"data", b"SSND")
IN_DS64 = 0xFFFFFFFF  # a size that stands in the ds64 chunk instead
CHUNK_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")
TRAILERS = (b"ID3", b"TAG", b"APETAGEX", b"RIFF")  # what programs put after a file's end
MAX_METADATA = 1 << 24  # bytes
MAX_CHUNKS = 1000
STRAY_BYTES = 64  # after the audio, as many as this mean nothing
PIECE = 1 << 20  # bytes searched at a time

ByteOrder = Literal["little", "big"]


@dataclass(frozen=True)
class Chunk:
    name: bytes
    start: int  # of its content
    stated: int  # the size in its header
    size: int  # the true one

    @property
    def end(self) -> int:
        return self.start + self.size

    @property
    def is_cut(self) -> bool:
        return self.size + 1 < self.stated and not _is_placeholder(self.stated)

    @property
    def is_unfinished(self) -> bool:
        """Whether its header was last updated before the end, and has not just run out of numbers."""
        uncounted = self.size - self.stated
        return uncounted > 0 and uncounted % 2**32 > 0 and not _is_placeholder(self.stated)


def read_chunks(file: BinaryIO, start: int) -> Iterator[Chunk]:
    """The chunks of what begins at `start` in `file`. The size of the whole is often wrong, so it plays no part."""
    end = size_of(file)
    order = byte_order(file, start)
    position = start + 12
    long_size = IN_DS64
    for _ in range(MAX_CHUNKS):
        header = read_at(file, position, 8)
        if len(header) < 8:
            return
        name = header[:4]
        stated = int.from_bytes(header[4:], order)
        position += 8
        size = min(stated, end - position)
        if name == b"ds64":
            long_size = int.from_bytes(read_at(file, position + 8, 8), order)
        if name in AUDIO:
            stated = long_size if stated == IN_DS64 else stated
            size = _audio_size(file, position, stated, order)
        yield Chunk(name, position, stated, size)
        if name == b"RIFF":
            return
        position += size
        if size % 2 and not CHUNK_NAME.fullmatch(read_at(file, position, 4)):  # not every program pads
            position += 1


def _audio_size(file: BinaryIO, start: int, stated: int, order: ByteOrder) -> int:
    """The header is believed if something other than audio follows. Past 4 GiB, its count may have wrapped round."""
    available = size_of(file) - start
    for size in range(stated, available + 1, 2**32):
        if any(_is_not_audio(file, start + size + padding, order) for padding in {0, size % 2}):
            return size
    if stated < available and not _is_placeholder(stated) and _only_zeros(file, start + stated):
        return stated
    return available


def _is_not_audio(file: BinaryIO, position: int, order: ByteOrder) -> bool:
    remaining = size_of(file) - position
    header = read_at(file, position, 8)
    if remaining <= STRAY_BYTES or header.startswith(TRAILERS):
        return True
    # Samples can spell a name by chance, but hardly with the size of a small chunk after it.
    size = int.from_bytes(header[4:], order)
    fits = size <= min(remaining, MAX_METADATA)
    return bool(CHUNK_NAME.fullmatch(header[:4])) and (fits or header[:4] in (b"LIST", b"id3 ", b"JUNK", *CARRIED))


def _only_zeros(file: BinaryIO, position: int) -> bool:
    """Recorders reserve room on the card that they may not fill."""
    file.seek(position)
    while piece := file.read(PIECE):
        if piece.count(0) < len(piece):
            return False
    return True


def _is_placeholder(size: int) -> bool:
    """Programs that write to a pipe cannot know the size. They state nothing, or about 2 or 4 GiB."""
    return size in (0, 0x7FFF0000) or 0x7FFFE000 <= size <= 0x80000000 or 0xFFFFE000 <= size <= 0xFFFFFFFF


def find_chunk(chunks: list[Chunk], name: bytes) -> Chunk | None:
    """The first of `chunks` with this `name`."""
    return next((chunk for chunk in chunks if chunk.name == name), None)


def byte_order(file: BinaryIO, start: int) -> ByteOrder:
    """That of what begins at `start` in `file`."""
    return "big" if read_at(file, start, 4) in (b"RIFX", b"FORM") else "little"
