"""Several files as the channels of one recording, as when each microphone has a recorder or a file of its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from .decoders import BLOCK
from .reading import sample_span
from .recording import Recording
from .samples import MAX_CHANNELS, check_finite

DAY = 86_400  # seconds, after which a timecode starts again
PADDING = 0.05  # seconds by which encoders make the files of one take differ in length


def read_microphones(
    paths: Sequence[Path], start: float = 0, duration: float | None = None, track: int | None = None
) -> Recording:
    """The files at `paths`, lined up. `start` and `duration` are as in `line_up`, and `track` is taken of each."""
    if len(paths) > MAX_CHANNELS:
        raise InputError(f"there are {len(paths)} files: give at most {MAX_CHANNELS} channels")
    microphones = [Recording.from_file(path, track=track, keep=0) for path in paths]
    return line_up(microphones, start, duration)


def line_up(microphones: Sequence[Recording], start: float = 0, duration: float | None = None) -> Recording:
    """One recording with the channels of all `microphones`, in order. Each is silent where its file has no audio.

    It runs from the earliest sample to the latest. `start` and `duration` choose a part of that, in seconds.
    """
    _check_compatible(microphones)
    sr = microphones[0].sr
    channels = sum(microphone.channels for microphone in microphones)
    delays = _delays(microphones)
    end = max(delay + microphone.length for delay, microphone in zip(delays, microphones, strict=True))
    first, wanted_last = sample_span(start, duration, sr)
    last = int(min(wanted_last, end))
    if last <= first:
        raise InputError(f"start is {start:g} s, but the microphones' files last {end / sr:.3f} s: start earlier")

    def blocks() -> Iterator[np.ndarray]:
        size = BLOCK // channels
        pieces = [
            _pieces(microphone, first - delay, last - delay, size)
            for delay, microphone in zip(delays, microphones, strict=True)
        ]
        return map(np.vstack, zip(*pieces, strict=True))

    earliest = microphones[delays.index(0)]
    return Recording(
        blocks,
        sr=sr,
        channels=channels,
        length=last - first,
        peak=max(map(check_finite, blocks())),
        path=microphones[0].path,
        offset=first,
        track=microphones[0].track,
        metadata=earliest.metadata.excerpt(first, last - first, sr),
        warning="; ".join(microphone.warning for microphone in microphones if microphone.warning) or None,
        microphones=tuple(microphones),
        goes_on=last < end,
    )


def _check_compatible(microphones: Sequence[Recording]) -> None:
    first = microphones[0]
    for other in microphones:
        if other.sr != first.sr:
            raise InputError(f"{first.path} is at {first.sr} Hz, but {other.path} at {other.sr} Hz: resample one")
    channels = sum(microphone.channels for microphone in microphones)
    if channels > MAX_CHANNELS:
        raise InputError(f"the files have {channels} channels together: give at most {MAX_CHANNELS}")


def _delays(microphones: Sequence[Recording]) -> list[int]:
    """How many samples after the earliest each begins."""
    sr = microphones[0].sr
    timecodes = [microphone.metadata.time_reference for microphone in microphones]
    known = [timecode for timecode in timecodes if timecode is not None]
    if len(known) < len(microphones) or not any(known):  # programs that have no timecode write zero
        _check_equal_lengths(microphones)
        return [0] * len(microphones)

    day = DAY * sr
    after_first = [(timecode - known[0] + day // 2) % day - day // 2 for timecode in known]  # also across midnight
    delays = [delay - min(after_first) for delay in after_first]
    latest = microphones[delays.index(max(delays))]
    for delay, microphone in zip(delays, microphones, strict=True):
        if delay + microphone.length <= max(delays):
            raise InputError(
                f"by their timecodes, {microphone.path} ends before {latest.path} begins: give the files of one take"
            )
    return delays


def _check_equal_lengths(microphones: Sequence[Recording]) -> None:
    shortest = min(microphones, key=lambda microphone: microphone.length)
    longest = max(microphones, key=lambda microphone: microphone.length)
    if longest.duration - shortest.duration > PADDING:
        raise InputError(
            f"{shortest.path} lasts {shortest.duration:.2f} s and {longest.path} {longest.duration:.2f} s, and not "
            "every file has a timecode to line it up by: export them all with the same start and end"
        )


def _pieces(microphone: Recording, start: int, stop: int, size: int) -> Iterator[np.ndarray]:
    """Its samples from `start` to `stop`, `size` at a time. Outside its file they are zero."""
    spans = [(first, min(first + size, stop)) for first in range(start, stop, size)]
    inside = [(max(first, 0), min(last, microphone.length)) for first, last in spans]
    windows = microphone.windows((begin, end) for begin, end in inside if begin < end)
    for (first, last), (begin, end) in zip(spans, inside, strict=True):
        piece = np.zeros((microphone.channels, last - first), np.float32)
        if begin < end:
            piece[:, begin - first : end - first] = next(windows)
        yield piece
