"""Whole files at a time: `load`, `save`, and writing that leaves nothing half done."""

import math
import os
import secrets
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, InputWarning, file_errors
from .encoding import Encoding
from .recording import Recording


def load(
    path: str | os.PathLike[str], *, start: float = 0, duration: float | None = None, track: int | None = None
) -> tuple[np.ndarray, int]:
    """A file's audio as float32, (samples,) or (channels, samples), and its sample rate.

    Nothing is mixed down, and channels come in WAV's order. A video's sound begins when its picture does.

    Parameters
    ----------
    path : An audio or video file.
    start, duration : The part to read, in seconds. By default, all of it.
    track : Which sound track, counted from one. By default, the one that a player would choose.
    """
    recording = Recording.from_file(path, start, duration, track=track, keep=math.inf)
    if recording.warning:
        warnings.warn(recording.warning, InputWarning, stacklevel=2)
    audio = recording.read()
    return audio[0] if recording.channels == 1 else audio, recording.sr


def save(
    path: str | os.PathLike[str], audio: Any, sr: int, *, bit_depth: int | str | None = None, axis: int | None = None
) -> float:
    """Write audio to a file. Where the format would clip, it is turned down instead. Returns the gain applied.

    Parameters
    ----------
    path : Its extension chooses the format.
    audio : (samples,), (channels, samples) or (samples, channels), with channels in WAV's order. Integers are PCM.
    sr : The sample rate.
    bit_depth : 16, 24 or "float". By default WAV and AIFF are 32-bit float, and FLAC is 24-bit.
    axis : Which one is time; by default the longer.
    """
    recording, _ = Recording.from_array(audio, sr, axis)
    encoding = Encoding.for_path(Path(path), bit_depth)
    gain = encoding.gain(recording.peak)
    with replacing(Path(path)) as partial:
        encoding.check(recording, partial)
        with encoding.writer(partial, recording) as write:
            for block in recording.blocks():
                write(block * gain)
    return gain


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once the block has ended well."""
    with file_errors("write", path):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file: choose another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".audiosep-{secrets.token_hex(6)}.partial")
        try:
            partial.touch()
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
