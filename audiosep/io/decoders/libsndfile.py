"""Decoding with libsndfile, which starts quickly and is exact for plain audio files."""

import math
import re
from pathlib import Path

import soundfile

from ..containers import Survey
from ..sndfile import reading
from ..speakers import in_wav_order
from .stream import BLOCK, Blocks, Form, Stream, UndecodableError, check_track

UNKNOWN_LENGTH = 2**62  # frames, or more
GUESSED_FROM_NAME = ("RAW", "MP3")
# libsndfile reads a cut AIFF, AU or W64 without complaint, and tells only its log.
CUT_CHUNK = re.compile(r"^\s*(?:SSND|Data Size|riff)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
UNKNOWN_SIZES = (range(0x7F000000, 0x7F000100), range(0x7FFFFF00, 0x80000001), range(0xFFFFFF00, 0x100000000))


def decode(path: Path, survey: Survey, track: int | None, stream: Stream, max_channels: float = math.inf) -> Blocks:
    """The blocks of the file at `path`, unless it has over `max_channels`. See `decoders_for` for the rest."""
    count = 0
    try:
        with reading(path) as file:
            if file.channels > max_channels or file.format in GUESSED_FROM_NAME:
                raise UndecodableError
            check_track(path, track, 1)
            stream.form = Form(file.samplerate, file.channels)
            order, stream.speakers = in_wav_order(survey.speakers)
            in_order = stream.speakers == survey.speakers
            for block in file.float_blocks(BLOCK):
                count += block.shape[1]
                yield block if in_order else block[order]
            stream.damaged = survey.damaged or count < file.frames < UNKNOWN_LENGTH or _logged_a_cut(file.extra_info)
    except soundfile.SoundFileError as error:
        raise UndecodableError from error
    if not count:
        raise UndecodableError


def _logged_a_cut(log: str) -> bool:
    for promised, found in CUT_CHUNK.findall(log):
        from_a_pipe = any(int(promised) in sizes for sizes in UNKNOWN_SIZES)
        if int(found) + 1 < int(promised) and not from_a_pipe:
            return True
    return False
