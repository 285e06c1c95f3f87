"""What all decoders have in common. Each goes through a file from its start, and in order."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ..speakers import Speakers

BLOCK = 1 << 19  # samples, over all channels


class Form(NamedTuple):
    """A rate and channels, which can change in the course of a file."""

    sr: int
    channels: int
    layout: str = ""  # as FFmpeg names it


@dataclass
class Stream:
    """What a decoder finds out. `form` and `speakers` are known by the first block, and the rest after the last."""

    form: Form | None = None  # of all blocks; it may be set beforehand
    speakers: Speakers = ()
    fullest_form: Form | None = None  # the highest rate and the most channels, if they changed
    damaged: bool = False

    @property
    def sr(self) -> int:
        return self.form.sr if self.form else 0


class UndecodableError(Exception):
    """This decoder cannot read the file to its end. Another may."""


Blocks = Generator[np.ndarray]  # each (channels, samples), float32
Decoder = Callable[[Stream], Blocks]


def check_track(path: Path, track: int | None, count: int) -> None:
    """Refuse unless the file at `path`, which has `count` sound tracks, has the wanted `track`."""
    if not count:
        raise InputError(f"{path} has no sound track: give a file with audio in it")
    if track and track > count:
        if count == 1:
            raise InputError(f"track is {track}, but {path} has only one sound track: leave it out")
        raise InputError(f"track is {track}, but {path} has {count} sound tracks: choose from 1 to {count}")
