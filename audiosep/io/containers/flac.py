"""FLAC's header (RFC 9639), for what libsndfile passes over: the speakers, and files joined end to end."""

import re
from typing import BinaryIO

from ..speakers import Speakers, from_mask, to_mask, usual_speakers
from .survey import Library, Survey, read_at, size_of, spans_from

BEGINNING = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")  # the mark, then the header of the stream's description
MASK_TAG = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK"
COMMENTS = 4  # a type of block
LAST_BLOCK = 0x80
PIECE = 1 << 20  # bytes searched at a time

# libsndfile writes only tags that it knows. This comment takes exactly the room of the mask's tag.
ROOM_FOR_MASK = "-" * (len(f"{MASK_TAG}=0x00000") - len("comment="))


def survey(file: BinaryIO) -> Survey:
    """Find the speakers of `file`, and any further files in it."""
    end = size_of(file)
    starts = [0]
    for position in range(1, end, PIECE):
        piece = read_at(file, position, PIECE + 7)
        starts += [position + found.start() for found in BEGINNING.finditer(piece)]
    if len(starts) > 1:
        return Survey(Library.FFMPEG, spans_from(starts, end), "flac")
    channels = (int.from_bytes(read_at(file, 20, 1)) >> 1 & 7) + 1
    _, comments = _comments(file)
    tag = re.search(MASK_TAG.encode() + rb"=0x([0-9a-f]{1,8})", comments, re.IGNORECASE)
    return Survey(
        Library.LIBSNDFILE, speakers=from_mask(int(tag[1], 16), channels) if tag else usual_speakers(channels)
    )


def set_speakers(file: BinaryIO, speakers: Speakers) -> None:
    """Name the `speakers` in a finished `file` whose comment is ROOM_FOR_MASK."""
    position, comments = _comments(file)
    file.seek(position + comments.lower().index(f"comment={ROOM_FOR_MASK}".encode()))
    file.write(f"{MASK_TAG}=0x{to_mask(speakers):05X}".encode())


def _comments(file: BinaryIO) -> tuple[int, bytes]:
    """Where the block of tags is, and its content."""
    position = 4
    while len(header := read_at(file, position, 4)) == 4:
        size = int.from_bytes(header[1:])
        if header[0] & ~LAST_BLOCK == COMMENTS:
            return position + 4, file.read(size)
        if header[0] & LAST_BLOCK or not size:
            break
        position += 4 + size
    return 0, b""
