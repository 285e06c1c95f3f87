"""The chunk that names an AIFF's speakers, which libsndfile writes for only a few layouts."""

import struct
from typing import BinaryIO

from ..speakers import Speakers, to_mask
from .survey import size_of

USE_CHANNEL_MASK = 1 << 16  # Core Audio's tag for a layout that is given as in a WAV


def set_speakers(file: BinaryIO, speakers: Speakers) -> None:
    """Name the `speakers` in a finished `file`."""
    file.write(bytes(size_of(file) % 2))
    file.write(struct.pack(">4sIIII", b"CHAN", 12, USE_CHANNEL_MASK, to_mask(speakers), 0))
    size = size_of(file) - 8
    file.seek(4)
    file.write(struct.pack(">I", size))
