"""Decoding with FFmpeg, which knows compressed formats, videos, their tracks and their speakers."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from ...errors import InputError
from ..containers import Survey
from ..containers.survey import Span
from .conversion import Converter
from .stream import Blocks, Stream, UndecodableError, check_track
from .timeline import Timeline

FAILURES = (av.FFmpegError, OSError, ValueError)
# The formats whose header gives their length. That of many others is a guess from the bit rate.
STATE_THEIR_LENGTH = {"aiff", "ape", "caf", "flac", "tak", "tta", "w64", "wv"}


def decode(path: Path, survey: Survey, track: int | None, stream: Stream) -> Blocks:
    """The blocks of the file at `path`, as far as it can be read. See `decoders_for` for the rest."""
    converter = Converter(stream)
    failed = False
    for part in survey.parts or [None]:
        try:
            with opening(path, survey, part) as container:
                yield from _decode_track(container, _choose_track(path, container, track), converter, stream)
        except InputError:
            raise
        except FAILURES:
            failed = True
    try:
        yield from converter.finish()
    except FAILURES as error:
        raise UndecodableError from error
    if failed and not stream.form:
        raise UndecodableError
    stream.damaged |= failed or survey.damaged


@contextmanager
def opening(path: Path, survey: Survey | None = None, part: Span | None = None) -> Iterator[InputContainer]:
    """The file at `path`, or one `part` from its `survey`. It cannot send FFmpeg to other files or the network."""
    if survey and part:  # its format is fixed, and is none that can refer to a file
        address = f"subfile,,start,{part[0]},end,{part[1]},,:file:{path.absolute()}"
        options = {"protocol_whitelist": "subfile,file", **survey.options}
        with av.open(address, "r", survey.demuxer, container_options=options) as container:
            yield container
    else:
        options = {"protocol_whitelist": "none"}
        with path.open("rb") as file, av.open(file, "r", container_options=options) as container:
            yield container


def _choose_track(path: Path, container: InputContainer, number: int | None) -> av.AudioStream:
    tracks = container.streams.audio
    check_track(path, number, len(tracks))
    if number:
        return tracks[number - 1]
    playable = [track for track in tracks if track.codec_context] or tracks
    return next((track for track in playable if track.disposition & Disposition.default), playable[0])


def _decode_track(container: InputContainer, track: av.AudioStream, converter: Converter, stream: Stream) -> Blocks:
    if not track.codec_context:
        raise ValueError("FFmpeg has no decoder for the track")
    timeline = Timeline(container, track)
    packets = (packet for packet in container.demux(track) if packet.size)  # an empty one would end the decoding
    for packet in chain(packets, [None]):
        try:
            frames = track.decode(packet)
        except av.FFmpegError:
            stream.damaged = True
            timeline.note_loss()
            continue
        for frame in frames:
            silence = timeline.place(frame)
            yield from converter.add(frame, silence)
    stream.damaged |= timeline.broken or _ends_early(container, timeline.seconds)


def _ends_early(container: InputContainer, seconds: float) -> bool:
    if container.format.name not in STATE_THEIR_LENGTH:
        return False
    promised = (container.duration or 0) / av.time_base
    return seconds + 0.2 < 0.95 * promised  # headers round, and count the encoder's padding
