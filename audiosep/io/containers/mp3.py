"""MPEG audio's frames (ISO/IEC 11172-3). Counting them shows where files were joined, and whether one is cut.

FFmpeg reads each part as a file of its own, so it trims the encoder's padding and never takes a tag for sound.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO, NamedTuple

from .survey import Library, Survey, read_at, size_of

RATES = (44_100, 48_000, 32_000)  # of MPEG-1
RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the header's code for MPEG-1, 2 and 2.5
KILOBITS = {  # by whether it is MPEG-1, and the layer
    (True, 1): (32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
    (False, 3): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")
FRAME_OR_TAG = re.compile(rb"\xff|ID3[\x02-\x04]\x00")
HEAD = 48  # bytes of a frame that hold its header and any count of frames
PIECE = 1 << 16  # bytes searched at a time
RUN = 3  # frames in a row that do not come by chance


class Frame(NamedTuple):
    size: int
    kind: tuple[int, int, bool]  # its layer, its rate, and whether it is mono
    side_info: int  # bytes after the header


@dataclass
class Part:
    start: int
    end: int
    kind: tuple[int, int, bool]
    promised: int | None  # frames
    frames: int = 0


def survey(file: BinaryIO) -> Survey:
    """Find the runs of frames in `file`. If it begins with none, it is of another format."""
    end = size_of(file)
    position = _after_tags(file, 0)
    position += PIECE - len(read_at(file, position, PIECE).ljust(PIECE, b"\1").lstrip(b"\0"))
    if not _begins_run(file, position):
        return Survey(Library.FFMPEG)
    parts: list[Part] = []
    broken = False
    while position < end:
        head = read_at(file, position, HEAD)
        frame = _frame(head)
        if frame is None:
            position = _next_run(file, position, end)
            resumes = position < end and not head.startswith(TAGS)
            broken |= resumes and not parts[-1].promised
            continue
        promised = _promised_frames(head, frame)
        if not parts or promised is not None or parts[-1].end != position or parts[-1].kind != frame.kind:
            parts.append(Part(position, position, frame.kind, promised))
        position += frame.size
        parts[-1].end = min(position, end)
        parts[-1].frames += 1
    cut_in_a_frame = position > end and not parts[-1].promised
    frames_missing = any(part.frames < (part.promised or 0) for part in parts)
    spans = tuple((part.start, part.end) for part in parts)
    return Survey(Library.FFMPEG, spans, "mp3", damaged=broken or cut_in_a_frame or frames_missing)


def _frame(head: bytes) -> Frame | None:
    if len(head) < 4 or head[0] != 0xFF or head[1] < 0xE0:
        return None
    return _parse(head[1], head[2], mono=head[3] >> 6 == 3)


@cache
def _parse(second: int, third: int, mono: bool) -> Frame | None:
    """A frame, from the second and third bytes of its header."""
    version = second >> 3 & 3
    layer = 4 - (second >> 1 & 3)
    bit_rate_code = third >> 4
    rate_code = third >> 2 & 3
    padding = third >> 1 & 1
    if version not in RATE_DIVISORS or layer == 4 or bit_rate_code in (0, 15) or rate_code == 3:
        return None
    mpeg1 = version == 3
    rate = RATES[rate_code] // RATE_DIVISORS[version]
    bit_rate = 1000 * KILOBITS[mpeg1, layer][bit_rate_code - 1]
    if layer == 1:
        size = 4 * (12 * bit_rate // rate + padding)
    else:
        samples = 576 if layer == 3 and not mpeg1 else 1152
        size = samples // 8 * bit_rate // rate + padding
    mono_side_info, stereo_side_info = (17, 32) if mpeg1 else (9, 17)
    return Frame(size, (layer, rate, mono), mono_side_info if mono else stereo_side_info)


def _promised_frames(head: bytes, frame: Frame) -> int | None:
    """The count in the frame that opens an encoder's file; 0 if it has none, and None for any other frame."""
    content = head[4 + frame.side_info :]
    if not content.startswith((b"Xing", b"Info")):
        return None
    has_count = int.from_bytes(content[4:8]) & 1
    return int.from_bytes(content[8:12]) if has_count else 0


def _after_tags(file: BinaryIO, position: int) -> int:
    while (header := read_at(file, position, 10)).startswith(b"ID3") and len(header) == 10:
        size = 0
        for byte in header[6:]:
            size = size << 7 | byte & 0x7F
        footer = 10 if header[5] & 0x10 else 0
        position += 10 + size + footer
    return position


def _begins_run(file: BinaryIO, position: int) -> bool:
    kinds = set()
    for _ in range(RUN):
        frame = _frame(read_at(file, position, 4))
        if frame is None:
            return False
        kinds.add(frame.kind)
        position += frame.size
    return len(kinds) == 1


def _next_run(file: BinaryIO, position: int, end: int) -> int:
    """Tags are stepped over, since a picture in one can look like frames."""
    while position < end:
        start = position
        position += PIECE
        for found in FRAME_OR_TAG.finditer(read_at(file, start, PIECE + 4)):
            if found[0].startswith(b"ID3"):
                position = max(_after_tags(file, start + found.start()), start + found.end())
                break
            if _begins_run(file, start + found.start()):
                return start + found.start()
    return end
