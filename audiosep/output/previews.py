"""Audio for browsers, which play no AIFF and at most eight channels."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from ..io import Encoding, Recording
from ..io.speakers import Speakers
from .tracks import write_tracks

MOST_CHANNELS = 8
PIECE = 1 << 12  # samples
PREVIEW = re.compile(r"report\.\d+\.wave")  # WAV, in which seeking is exact, but which *.wav does not take for a source


def preview_names(format: str, like: Recording, sources: int) -> list[str]:
    """The files that the report plays in place of sources `like` this. None, if it can play those."""
    is_playable = format != "aiff" and like.channels <= MOST_CHANNELS
    if is_playable:
        return []
    return [f"report.{number}.wave" for number in range(1, sources + 1)]


def write_previews(sources: Sequence[Path], previews: Sequence[Path], like: Recording) -> None:
    """A 16-bit copy for two speakers of each of the files in `sources`."""

    def mixed_down(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
        while len(piece := file.read(PIECE, dtype="float32", always_2d=True)):
            yield for_two_speakers(piece.T, like.speakers)

    def blocks() -> Iterator[np.ndarray]:
        with ExitStack() as stack:
            files = [stack.enter_context(soundfile.SoundFile(stack.enter_context(path.open("rb")))) for path in sources]
            yield from map(np.array, zip(*map(mixed_down, files), strict=True))

    stereo = replace(like, channels=min(like.channels, 2), speakers=())
    write_tracks(previews, blocks, stereo, Encoding.choose("wav", 16, metadata=False))


def for_two_speakers(audio: np.ndarray, speakers: Speakers) -> np.ndarray:
    """(..., channels, samples), mixed down if there are more than two. A channel without a side goes to both."""
    channels = audio.shape[-2]
    if channels <= 2:
        return audio
    weights = np.ones((2, channels), np.float32)
    for channel, name in enumerate(speakers[:channels]):
        if name != "LFE":
            weights[:, channel] = "R" not in name, "L" not in name
    return weights * np.float32((2 / channels) ** 0.5) @ audio
