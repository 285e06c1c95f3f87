"""Decoding as the first release did, faults and all, since its models belong to exactly those samples.

It gave libsndfile every file that it would take, and read the first track of the others with no regard to time.
Only `regroup` on such a model comes here. Nothing in this file may change what it gives.
"""

from functools import partial
from pathlib import Path

import soundfile

from ..sndfile import reading
from ..speakers import VORBIS_ORDER
from .stream import BLOCK, Blocks, Decoder, Form, Stream, UndecodableError, check_track


def first_decoders_for(path: Path) -> list[Decoder]:
    """The decoders to try, in order, on the file at `path`."""
    return [partial(_with_libsndfile, path), partial(_with_ffmpeg, path)]


def _with_libsndfile(path: Path, stream: Stream) -> Blocks:
    try:
        with reading(path) as file:
            for block in file.float_blocks(BLOCK):
                stream.form = Form(file.samplerate, file.channels)
                if file.format == "OGG":
                    stream.speakers = VORBIS_ORDER.get(file.channels, ())
                yield block
    except soundfile.SoundFileError as error:
        raise UndecodableError from error
    if not stream.form:
        raise UndecodableError


def _with_ffmpeg(path: Path, stream: Stream) -> Blocks:
    import av

    from .ffmpeg import FAILURES, opening

    to_floats = av.AudioResampler("flt")
    try:
        with opening(path) as container:
            check_track(path, None, len(container.streams.audio))
            for packet in container.demux(container.streams.audio[0]):
                try:
                    frames = [floats for frame in packet.decode() for floats in to_floats.resample(frame)]
                except av.FFmpegError:
                    continue
                for frame in frames:
                    stream.form = Form(frame.sample_rate, frame.layout.nb_channels)
                    yield frame.to_ndarray().reshape(frame.samples, -1).T
    except FAILURES as error:
        if not stream.form:
            raise UndecodableError from error
