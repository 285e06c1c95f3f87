"""Ogg's pages (RFC 3533). A chained file is several whole ones in a row, of which libsndfile reads the first."""

from typing import BinaryIO

from ..speakers import VORBIS_ORDER, Speakers
from .survey import Library, Survey, read_at, size_of, spans_from

PAGE_HEADER = 27  # bytes, the last of which counts the segment sizes that follow
BEGINS_STREAM = 2
ENDS_STREAM = 4


def survey(file: BinaryIO) -> Survey:
    """Find the links of the chain in `file`."""
    end = size_of(file)
    links = [0]
    streams = 0
    position = 0
    flags = BEGINS_STREAM
    while len(page := read_at(file, position, PAGE_HEADER + 255)) >= PAGE_HEADER and page.startswith(b"OggS"):
        if page[5] & BEGINS_STREAM:
            streams += 1
            if not flags & BEGINS_STREAM:  # the streams of one link all begin together
                links.append(position)
        flags = page[5]
        segments = page[PAGE_HEADER - 1]
        position += PAGE_HEADER + segments + sum(page[PAGE_HEADER : PAGE_HEADER + segments])
    return Survey(
        Library.LIBSNDFILE if streams == 1 else Library.FFMPEG,
        spans_from(links, end),
        "ogg",
        damaged=position > end or not flags & ENDS_STREAM,
        speakers=_speakers(read_at(file, PAGE_HEADER + 1, 19).ljust(19, b"\0")),
    )


def _speakers(header: bytes) -> Speakers:
    """From the first packet. Opus has other families of channels, which are for no speakers (RFC 7845)."""
    if header.startswith(b"\x01vorbis"):
        return VORBIS_ORDER.get(header[11], ())
    if header.startswith(b"OpusHead") and header[18] == 1:
        return VORBIS_ORDER.get(header[9], ())
    return ()
