"""A WAV's chunks, also in its big-endian and 64-bit forms (EBU Tech 3306): where its audio really ends, and what
is stored beside it."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Literal

from ..metadata import CARRIED, Metadata, pack_chunks
from ..speakers import Speakers, from_mask, to_mask
from .survey import Library, Survey, read_at, size_of

EXTENSIBLE = 0xFFFE  # a format code, which says that a channel mask follows
MPEG = (0x50, 0x55)  # format codes for which libsndfile calls a decoder that prints
MASK_OFFSET = 20  # in the format chunk
IN_DS64 = 0xFFFFFFFF  # a size that stands in the ds64 chunk instead
CHUNK_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")
TRAILERS = (b"ID3", b"TAG", b"APETAGEX", b"RIFF")  # what programs put after a WAV's end
MAX_METADATA = 1 << 24  # bytes, over all chunks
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


def is_wav(head: bytes) -> bool:
    """Whether `head`, a file's first 12 bytes, opens a WAV."""
    return head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64") and head[8:] == b"WAVE"


def survey(file: BinaryIO) -> Survey:
    """Find the audio in `file`, its speakers and its metadata."""
    chunks = list(_chunks(file, 0))
    data = _find(chunks, b"data")
    description = _find(chunks, b"fmt ")
    if not data or not description:
        return Survey(Library.FFMPEG)
    order = _byte_order(file, 0)
    content = read_at(file, description.start, MASK_OFFSET + 4)
    code = int.from_bytes(content[:2], order)
    channels = int.from_bytes(content[2:4], order)
    mask = int.from_bytes(content[MASK_OFFSET:], order) if code == EXTENSIBLE else 0

    parts = [(0, data.end)]
    while (last := chunks[-1]).name == b"RIFF":  # another file has been joined on
        chunks = list(_chunks(file, last.start - 8))
        if not (more := _find(chunks, b"data")):
            break
        parts.append((last.start - 8, more.end))

    longer = data.size > data.stated  # libsndfile would stop where the header says
    stated_truly = not _is_placeholder(data.stated)
    return Survey(
        Library.FFMPEG if longer or len(parts) > 1 or code in MPEG else Library.LIBSNDFILE,
        tuple(parts),
        "wav",
        {"ignore_length": "1", "max_size": str(1 << 16)},
        damaged=stated_truly and data.size + 1 < data.stated,
        unfinished=stated_truly and longer and (data.size - data.stated) % 2**32 > 0,
        speakers=from_mask(mask, channels),
        metadata=_metadata(file) if order == "little" else Metadata(),
    )


def finish(file: BinaryIO, speakers: Speakers, metadata: Metadata) -> None:
    """Add `speakers` and `metadata` to a `file` that libsndfile has written."""
    chunks = list(_chunks(file, 0))
    description = _find(chunks, b"fmt ")
    if description and int.from_bytes(read_at(file, description.start, 2), "little") == EXTENSIBLE:
        file.seek(description.start + MASK_OFFSET)
        file.write(struct.pack("<I", to_mask(speakers)))
    if not metadata.chunks:
        return
    file.write(bytes(size_of(file) % 2) + pack_chunks(metadata.chunks))
    size = size_of(file) - 8
    if sizes := _find(chunks, b"ds64"):
        file.seek(sizes.start)
        file.write(struct.pack("<Q", size))
    else:
        file.seek(4)
        file.write(struct.pack("<I", size))


def _metadata(file: BinaryIO) -> Metadata:
    kept = []
    room = MAX_METADATA
    for chunk in _chunks(file, 0):
        kind = read_at(file, chunk.start, 4) if chunk.name == b"LIST" else chunk.name
        if kind in CARRIED and chunk.size == chunk.stated <= room:
            kept.append((chunk.name, read_at(file, chunk.start, chunk.size)))
            room -= chunk.size
    return Metadata(tuple(kept))


def _chunks(file: BinaryIO, start: int) -> Iterator[Chunk]:
    """Those of the WAV at `start`. The size of the whole is often wrong, so it plays no part."""
    end = size_of(file)
    order = _byte_order(file, start)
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
        if name == b"data":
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


def _find(chunks: list[Chunk], name: bytes) -> Chunk | None:
    return next((chunk for chunk in chunks if chunk.name == name), None)


def _byte_order(file: BinaryIO, start: int) -> ByteOrder:
    return "big" if read_at(file, start, 4) == b"RIFX" else "little"
