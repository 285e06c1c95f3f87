"""Sound to train on: recorded clips, generated songs, and random scenes made of both."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from .clips import Clips
from .scenes import Scene

HELD_OUT_SEEDS = 10**6  # and up


@dataclass(frozen=True)
class Material:
    """For training, or held out for validation. The two share no clip, talker or song."""

    recordings: Path
    work: Path
    held_out: bool = False

    @property
    def folder(self) -> Path:
        return self.work / ("validation" if self.held_out else "training")

    @cached_property
    def clips(self) -> Clips:
        return Clips(self.recordings, self.held_out)

    @cached_property
    def songs(self) -> list[Path]:
        return sorted((self.folder / "songs").glob("*.npz"))

    def seeds(self, count: int) -> range:
        first = HELD_OUT_SEEDS if self.held_out else 0
        return range(first, first + count)

    def scene(self, seed: int, style: str | None = None, sr: int | None = None) -> Scene:
        return Scene(self.clips, self.songs, np.random.default_rng(seed), style, sr)
