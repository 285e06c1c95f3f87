"""A WAV's chunks, also in its big-endian and 64-bit forms (EBU Tech 3306): where its audio really ends, and what
is stored beside it."""

import struct
from typing import BinaryIO

from ..metadata import CARRIED, Metadata, pack_chunks
from ..speakers import Speakers, from_mask, to_mask
from .chunks import MAX_METADATA, byte_order, find_chunk, read_chunks
from .survey import Library, Survey, read_at, size_of

EXTENSIBLE = 0xFFFE  # a format code, which says that a channel mask follows
MPEG = (0x50, 0x55)  # format codes for which libsndfile calls a decoder that prints
TO_THE_END = {"ignore_length": "1", "max_size": str(1 << 16)}  # FFmpeg's options, with packets of a useful size
MASK_OFFSET = 20  # in the format chunk


def is_wav(head: bytes) -> bool:
    """Whether `head`, a file's first 12 bytes, opens a WAV."""
    return head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64") and head[8:] == b"WAVE"


def survey(file: BinaryIO) -> Survey:
    """Find the audio in `file`, its speakers and its metadata."""
    chunks = list(read_chunks(file, 0))
    data = find_chunk(chunks, b"data")
    description = find_chunk(chunks, b"fmt ")
    if not data or not description:
        return Survey(Library.FFMPEG)
    order = byte_order(file, 0)
    content = read_at(file, description.start, MASK_OFFSET + 4)
    code = int.from_bytes(content[:2], order)
    channels = int.from_bytes(content[2:4], order)
    mask = int.from_bytes(content[MASK_OFFSET:], order) if code == EXTENSIBLE else 0

    parts = [(0, data.end)]
    while (last := chunks[-1]).name == b"RIFF":  # another file has been joined on
        chunks = list(read_chunks(file, last.start - 8))
        if not (more := find_chunk(chunks, b"data")):
            break
        parts.append((last.start - 8, more.end))

    longer = data.size > data.stated  # libsndfile would stop where the header says
    return Survey(
        Library.FFMPEG if longer or len(parts) > 1 or code in MPEG else Library.LIBSNDFILE,
        tuple(parts),
        "wav",
        TO_THE_END,
        damaged=data.is_cut,
        unfinished=data.is_unfinished,
        speakers=from_mask(mask, channels),
        metadata=_metadata(file) if order == "little" else Metadata(),
    )


def finish(file: BinaryIO, speakers: Speakers, metadata: Metadata) -> None:
    """Add `speakers` and `metadata` to a `file` that libsndfile has written."""
    chunks = list(read_chunks(file, 0))
    description = find_chunk(chunks, b"fmt ")
    if description and int.from_bytes(read_at(file, description.start, 2), "little") == EXTENSIBLE:
        file.seek(description.start + MASK_OFFSET)
        file.write(struct.pack("<I", to_mask(speakers)))
    if not metadata.chunks:
        return
    file.write(bytes(size_of(file) % 2) + pack_chunks(metadata.chunks))
    size = size_of(file) - 8
    if sizes := find_chunk(chunks, b"ds64"):
        file.seek(sizes.start)
        file.write(struct.pack("<Q", size))
    else:
        file.seek(4)
        file.write(struct.pack("<I", size))


def _metadata(file: BinaryIO) -> Metadata:
    kept = []
    room = MAX_METADATA
    for chunk in read_chunks(file, 0):
        kind = read_at(file, chunk.start, 4) if chunk.name == b"LIST" else chunk.name
        if kind in CARRIED and chunk.size == chunk.stated <= room:
            kept.append((chunk.name, read_at(file, chunk.start, chunk.size)))
            room -= chunk.size
    return Metadata(tuple(kept))
