"""MP4, Matroska, AVI and ASF are made of boxes that state their size, so a missing end shows for certain."""

from typing import BinaryIO

from .survey import read_at, size_of

ASF = bytes.fromhex("3026b2758e66cf11")
_ASF_MEDIA = bytes.fromhex("3626b2758e66cf11")
MATROSKA = b"\x1a\x45\xdf\xa3"
# A segment, a cluster, and a cluster's two kinds of block
_MATROSKA_AUDIO = (b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75", b"\xa3", b"\xa0")
_MP4_AUDIO = (b"mdat", b"moof")


def mp4_is_cut(file: BinaryIO) -> bool:
    """Whether `file` ends inside its media (ISO/IEC 14496-12)."""
    end = size_of(file)
    position = 0
    while position + 8 <= end:
        header = read_at(file, position, 16)
        size = int.from_bytes(header[:4])
        if size == 1:
            size = int.from_bytes(header[8:])
        if size < 8:  # it runs to the end
            return False
        position += size
        if position > end:
            return header[4:8] in _MP4_AUDIO
    return False


def avi_is_cut(file: BinaryIO) -> bool:
    """Whether `file` ends inside one of its RIFF boxes."""
    end = size_of(file)
    position = 0
    while (header := read_at(file, position, 8)).startswith(b"RIFF"):
        size = int.from_bytes(header[4:], "little")
        if size == 0xFFFFFFFF:  # it was written to a pipe
            return False
        position += 8 + size
    return position > end


def asf_is_cut(file: BinaryIO) -> bool:
    """Whether `file`, a WMA or WMV, ends inside its media, which follows its header."""
    position = min(int.from_bytes(read_at(file, 16, 8), "little"), size_of(file))
    header = read_at(file, position, 24)
    return header.startswith(_ASF_MEDIA) and position + int.from_bytes(header[16:], "little") > size_of(file)


def matroska_is_cut(file: BinaryIO) -> bool:
    """Whether `file`, an MKV or WebM, ends inside its media (RFC 8794 and 9559)."""
    end = size_of(file)
    position = 0
    while position < end:
        header = read_at(file, position, 12).ljust(12, b"\x01")
        name = header[: _width(header[0])]
        width = _width(header[len(name)])
        if len(name) > 4 or width > 8:
            return False
        unknown = 2 ** (7 * width) - 1
        size = int.from_bytes(header[len(name) : len(name) + width]) & unknown
        position += len(name) + width
        if size != unknown:  # a live recording states only the sizes of the boxes inside
            position += size
        if position > end:
            return name in _MATROSKA_AUDIO
    return False


def _width(first_byte: int) -> int:
    """A number's leading zeros tell how many bytes it has."""
    return 9 - first_byte.bit_length()
