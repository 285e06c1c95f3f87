"""What a recorder stores beside a WAV's audio. It can hold a location, so it goes only into audio files.

Chunks are kept byte for byte, except for the times in them. They are bext (EBU Tech 3285), iXML, GUANO, and the
markers, their labels and the comments of RIFF itself.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

Chunks = tuple[tuple[bytes, bytes], ...]  # names and contents

CARRIED = (b"bext", b"iXML", b"guan", b"cue ", b"adtl", b"INFO")  # the last two are kinds of LIST
TIME_REFERENCE = slice(338, 346)  # in bext
BEXT_VERSION = slice(346, 348)
LOUDNESS = slice(412, 422)  # five measures, from version 2 on
NOT_MEASURED = b"\xff\x7f" * 5
MARKER = struct.Struct("<II4sIII")  # its number, its place in playing order, three unused fields, and its sample
IXML_TIMES = (
    (b"TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI", b"TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO"),
    (b"BWF_TIME_REFERENCE_HIGH", b"BWF_TIME_REFERENCE_LOW"),
)
IXML_SYNC_POINT = (b"SYNC_POINT_HIGH", b"SYNC_POINT_LOW")


@dataclass(frozen=True)
class Metadata:
    chunks: Chunks = field(default=(), repr=False)

    @property
    def time_reference(self) -> int | None:
        """The timecode: the first sample's number, counted from midnight."""
        found = dict(self.chunks)
        if len(bext := found.get(b"bext", b"")) >= TIME_REFERENCE.stop:
            return int.from_bytes(bext[TIME_REFERENCE], "little")
        return _ixml_count(found.get(b"iXML", b""), IXML_TIMES[0])

    def excerpt(self, offset: int, length: int, sr: int) -> Metadata:
        """The metadata of audio made from the `length` samples at `offset`, at a rate of `sr`."""
        found = dict(self.chunks)
        labels = next((content for _, content in self.chunks if content.startswith(b"adtl")), b"adtl")
        markers, labels = _shift_markers(found.get(b"cue ", b""), labels, offset, length)
        chunks = []
        for name, content in self.chunks:
            if name == b"bext":
                content = _shift_bext(content, offset)
            elif name == b"iXML" and offset:
                content = _shift_ixml(content, offset, length)
            elif name == b"guan":
                content = _shift_guano(content, offset / sr, length / sr)
            elif name == b"cue ":
                content = markers
            elif name == b"LIST" and content.startswith(b"adtl"):
                content = labels
            chunks.append((name, content))
        return Metadata(tuple(chunks))


def pack_chunks(chunks: Iterable[tuple[bytes, bytes]]) -> bytes:
    """`chunks`, which are names and contents, as RIFF stores them."""
    return b"".join(
        name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2) for name, content in chunks
    )


def _unpack_chunks(packed: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = 0
    while position + 8 <= len(packed):
        name, size = struct.unpack_from("<4sI", packed, position)
        position += 8
        yield name, packed[position : position + size]
        position += size + size % 2


def _shift_bext(content: bytes, offset: int) -> bytes:
    if len(content) < LOUDNESS.stop:
        return content
    bext = bytearray(content)
    time = int.from_bytes(bext[TIME_REFERENCE], "little") + offset
    bext[TIME_REFERENCE] = (time % 2**64).to_bytes(8, "little")
    if int.from_bytes(bext[BEXT_VERSION], "little") >= 2:
        bext[LOUDNESS] = NOT_MEASURED  # they were the input's
    return bytes(bext)


def _shift_markers(markers: bytes, labels: bytes, offset: int, length: int) -> tuple[bytes, bytes]:
    """The cue chunk and its list of labels, without what lies outside. Regions are cut to fit."""
    notes = [(name, content) for name, content in _unpack_chunks(labels[4:]) if len(content) >= 4]
    extents = {content[:4]: int.from_bytes(content[4:8], "little") for name, content in notes if name == b"ltxt"}
    kept = []
    new_extents = {}
    for position in range(4, len(markers) - MARKER.size + 1, MARKER.size):
        number, place, *unused, sample = MARKER.unpack_from(markers, position)
        key = markers[position : position + 4]
        start = sample - offset
        stop = start + extents.get(key, 0)
        if 0 <= start <= length or start < 0 < stop:
            start = max(start, 0)
            kept.append(MARKER.pack(number, start if place == sample else place, *unused, start))
            new_extents[key] = struct.pack("<I", min(stop, length) - start)
    kept_notes = [
        (name, content[:4] + new_extents[content[:4]] + content[8:] if name == b"ltxt" else content)
        for name, content in notes
        if content[:4] in new_extents
    ]
    return struct.pack("<I", len(kept)) + b"".join(kept), b"adtl" + pack_chunks(kept_notes)


def _shift_ixml(xml: bytes, offset: int, length: int) -> bytes:
    """As text, since recorders' XML is often not well formed."""
    for tags in IXML_TIMES:
        if (time := _ixml_count(xml, tags)) is not None:
            xml = _with_ixml_count(xml, tags, time + offset)

    def shift_point(found: re.Match[bytes]) -> bytes:
        point = found[0]
        sample = _ixml_count(point, IXML_SYNC_POINT)
        if sample is None or b">ABSOLUTE<" in point:
            return point
        if not offset <= sample <= offset + length:
            return b""
        return _with_ixml_count(point, IXML_SYNC_POINT, sample - offset)

    xml = re.sub(rb"<SYNC_POINT>(?:(?!<SYNC_POINT>).)*?</SYNC_POINT>", shift_point, xml, flags=re.DOTALL)
    return _with_ixml_number(xml, b"SYNC_POINT_COUNT", xml.count(b"<SYNC_POINT>"))


def _ixml_count(xml: bytes, tags: tuple[bytes, bytes]) -> int | None:
    """A count of samples is stored as a high and a low 32-bit word."""
    high, low = (re.search(_ixml_number(tag), xml) for tag in tags)
    if not low:
        return None
    return (int(high[1]) if high else 0) * 2**32 + int(low[1])


def _with_ixml_count(xml: bytes, tags: tuple[bytes, bytes], count: int) -> bytes:
    for tag, word in zip(tags, divmod(count, 2**32), strict=True):
        xml = _with_ixml_number(xml, tag, word)
    return xml


def _with_ixml_number(xml: bytes, tag: bytes, number: int) -> bytes:
    return re.sub(_ixml_number(tag), b"<%s>%d<" % (tag, number), xml)


def _ixml_number(tag: bytes) -> bytes:
    return rb"<%s>\s*(\d{1,20})\s*<" % tag


def _shift_guano(text: bytes, start: float, duration: float) -> bytes:
    """Its times are real ones, and a bat detector's file may be slowed down by the factor TE."""
    factor = re.search(rb"(?m)^TE:[ \t]*([1-9]\d{0,5})", text)
    expansion = int(factor[1]) if factor else 1

    def shift(found: re.Match[bytes]) -> bytes:
        try:
            time = datetime.fromisoformat(found[2].decode()) + timedelta(seconds=start / expansion)
        except ValueError, OverflowError:
            return found[0]
        return found[1] + time.isoformat().encode()

    def measure(found: re.Match[bytes]) -> bytes:
        still_right = abs(float(found[2]) - duration / expansion) < 0.01
        return found[0] if still_right else found[1] + b"%.6f" % (duration / expansion)

    if start:  # the time zone, which follows, stays as it is written
        text = re.sub(rb"(?m)^(Timestamp:[ \t]*)([\d-]{10}[T ][\d:]{8}(?:\.\d+)?)", shift, text)
    return re.sub(rb"(?m)^(Length:[ \t]*)(\d+\.?\d*)", measure, text)
