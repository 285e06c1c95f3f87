"""The spatial model of a stereo mix, whose sounds each have a pan and a delay."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ..errors import check_integer, check_number
from ..signal.blocks import Block, thinned
from ..signal.stft import Framing
from .directions import Directions, Points, find_directions, salient_points
from .interface import Context, Evidence, Places

SEARCHED_FRAMES = 2048
NMF_HZ = 4200
NMF_FRAMES = 256  # in a block, so that notes come again in it
# The most diffusion that a dry mix shows. Three or more sounds blur each other's directions.
DRY_PAIR = 5e-4
DRY = 3e-3


@dataclass(frozen=True, eq=False)
class Panned(Places):
    directions: Directions
    nmf_bins: int  # the low ones, in which an NMF helps the filter. The first release had none.

    kind: ClassVar[str] = "panned"

    @classmethod
    def fit(cls, evidence: Evidence) -> Self | None:
        """None unless `evidence` shows two or more directions."""
        if evidence.recording.channels != 2:
            return None
        runs = thinned(evidence.runs, SEARCHED_FRAMES)
        frames = sum(map(len, runs))
        found = evidence.map(lambda block: salient_points(block.spectra(), len(block.frames) / frames), runs)
        points = Points(*map(np.concatenate, zip(*found, strict=True)))
        n_fft = evidence.framing.n_fft
        sr = evidence.recording.sr
        directions = find_directions(points, n_fft, sr)
        return cls(directions, nmf_bins=n_fft * NMF_HZ // sr) if directions else None

    def __len__(self) -> int:
        return len(self.directions)

    @property
    def is_dry(self) -> bool:
        """Whether the directions are too sharp for a room. There, a few loud partials can pass for blunter ones."""
        return self.directions.diffusion < (DRY_PAIR if len(self) == 2 else DRY)

    def context(self, framing: Framing, channels: int, groups: int) -> Context:
        return Context(margin=4, frames=NMF_FRAMES if self.nmf_bins else 0)

    def images(self, block: Block) -> np.ndarray:
        from .stereo_filter import split_by_direction

        return split_by_direction(block.spectra(), self.directions, block.framing.n_fft, self.nmf_bins)

    def sketches(self, block: Block) -> np.ndarray:
        return replace(self, nmf_bins=0).images(block)

    def nearness(self, framing: Framing) -> np.ndarray:
        return self.directions.nearness(framing.n_fft)

    def label(self, place: int) -> str:
        return f"direction {place + 1}"

    def describe(self) -> dict[str, Any]:
        return {"directions": np.degrees(self.directions.angles).round(1).tolist()}

    def to_arrays(self) -> dict[str, np.ndarray]:
        values = vars(self.directions) | {"nmf_bins": self.nmf_bins}
        return {name: np.asarray(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], channels: int) -> Self:
        angles = arrays["angles"]
        delays = arrays["delays"]
        if channels != 2 or angles.ndim != 1 or not np.isfinite([angles, delays]).all():
            raise ValueError("these are not the directions of a stereo recording")
        diffusion = check_number("diffusion", arrays["diffusion"].item(), 1e-6, 10)
        return cls(Directions(angles, delays, diffusion), check_integer("nmf_bins", arrays["nmf_bins"].item(), 0))
