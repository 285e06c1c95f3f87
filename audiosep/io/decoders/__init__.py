"""Files to samples: every sample that a player would play, at its time and for its speaker."""

from functools import partial
from pathlib import Path

from ..containers import Library, Survey
from . import libsndfile
from .stream import BLOCK, Blocks, Decoder, Stream, UndecodableError

__all__ = ["BLOCK", "Decoder", "Stream", "UndecodableError", "decoders_for"]


def decoders_for(path: Path, survey: Survey, track: int | None) -> list[Decoder]:
    """The decoders to try, in order, on sound track number `track` of the file at `path`, given its `survey`."""

    def with_ffmpeg(stream: Stream) -> Blocks:
        from . import ffmpeg  # slow to import

        return ffmpeg.decode(path, survey, track, stream)

    with_libsndfile = partial(libsndfile.decode, path, survey, track)
    match survey.library:
        case Library.LIBSNDFILE:
            return [with_libsndfile, with_ffmpeg]
        case Library.LIBSNDFILE_UP_TO_STEREO:
            return [partial(with_libsndfile, max_channels=2), with_ffmpeg, with_libsndfile]
        case Library.FFMPEG:
            return [with_ffmpeg]
        case Library.EITHER:
            return [with_ffmpeg, with_libsndfile]
