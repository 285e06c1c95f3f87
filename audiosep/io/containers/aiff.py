"""An AIFF's chunks: audio that its header does not count, and speakers, which libsndfile seldom writes."""

import struct
from typing import BinaryIO

from ..speakers import Speakers, to_mask
from .chunks import find_chunk, read_chunks
from .survey import Library, Survey, read_at, size_of

USE_CHANNEL_MASK = 1 << 16  # Core Audio's tag for a layout that is given as in a WAV
DESCRIPTION = struct.Struct(">HIHHQ4s")  # channels, frames, bits, the rate's exponent and mantissa, and the coding
RATE_BIAS = 16_383 + 63  # of an 80-bit float's exponent, with the mantissa read as an integer
SOUND_HEADER = 8  # bytes before the samples
# FFmpeg's names for bare samples, by coding and bits
RAW_FORMATS = {
    (b"NONE", 8): "s8",
    (b"NONE", 16): "s16be",
    (b"NONE", 24): "s24be",
    (b"NONE", 32): "s32be",
    (b"sowt", 16): "s16le",
    (b"fl32", 32): "f32be",
    (b"FL32", 32): "f32be",
}


def survey(file: BinaryIO) -> Survey:
    """Find the audio in `file`. Neither library reads past what the header says, except as bare samples."""
    chunks = list(read_chunks(file, 0))
    sound = find_chunk(chunks, b"SSND")
    description = find_chunk(chunks, b"COMM")
    whole = ((0, size_of(file)),)
    if not sound or not description or not sound.is_unfinished:
        return Survey(Library.LIBSNDFILE_UP_TO_STEREO, whole, "aiff")
    content = read_at(file, description.start, min(description.size, DESCRIPTION.size)) + b"NONE"
    channels, _, bits, exponent, mantissa, coding = DESCRIPTION.unpack_from(content.ljust(DESCRIPTION.size))
    if (coding, bits) not in RAW_FORMATS:
        return Survey(Library.LIBSNDFILE_UP_TO_STEREO, whole, "aiff", damaged=True)
    samples = (sound.start + SOUND_HEADER + int.from_bytes(read_at(file, sound.start, 4)), sound.end)
    options = {"sample_rate": str(mantissa >> max(RATE_BIAS - exponent, 0)), "ch_layout": f"{channels}C"}
    return Survey(Library.FFMPEG, (samples,), RAW_FORMATS[coding, bits], options, unfinished=True)


def set_speakers(file: BinaryIO, speakers: Speakers) -> None:
    """Name the `speakers` in a finished `file`."""
    file.write(bytes(size_of(file) % 2))
    file.write(struct.pack(">4sIIII", b"CHAN", 12, USE_CHANNEL_MASK, to_mask(speakers), 0))
    size = size_of(file) - 8
    file.seek(4)
    file.write(struct.pack(">I", size))
