"""Writing audio files that belong together, so that they share one gain."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..io import Encoding, Recording


def write_tracks(
    paths: Sequence[Path], blocks: Callable[[], Iterable[np.ndarray]], like: Recording, encoding: Encoding
) -> float:
    """Write a track to each of `paths` in this `encoding`, and return the gain that kept them from clipping.

    `blocks()` gives the audio in pieces of (tracks, channels, samples), and `like` is the recording it came from.
    The peak is known only at the end, so in the rare case that it is too high they are made again.
    """

    def write_all(gain: float) -> float:
        """Returns the peak before the gain, if the encoding can clip."""
        peak = 0.0
        with ExitStack() as stack:
            writers = [stack.enter_context(encoding.writer(path, like)) for path in paths]
            for block in blocks():
                if encoding.clips:
                    peak = max(peak, float(np.abs(block).max()))
                    block = (block * gain).clip(-1, 1)
                for write, track in zip(writers, block, strict=True):
                    write(track)
        return peak

    gain = encoding.gain(write_all(gain=1.0))
    if gain != 1:
        write_all(gain)
    return gain
