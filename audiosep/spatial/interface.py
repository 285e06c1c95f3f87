"""What the pipeline needs of a spatial model. It never asks which one it has."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.blocks import Block, read_blocks
from ..signal.stft import Framing

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a spatial model is fitted to: runs of frames from all over a recording."""

    recording: Recording
    framing: Framing
    runs: list[range]

    def map(self, function: Callable[[Block], Result], runs: list[range]) -> Iterator[Result]:
        blocks = read_blocks(self.recording, self.framing, runs, margin=0)
        return parallel_stream(lambda block: function(block.steadied()), blocks)


class Places(Protocol):
    """The places that a recording's sounds come from."""

    kind: ClassVar[str]  # its name in a stored model
    margin: ClassVar[int]  # frames of context that `images` needs on each side

    @classmethod
    def fit(cls, evidence: Evidence) -> Self | None:
        """None if the recording is not of this kind."""

    def __len__(self) -> int: ...

    def images(self, block: Block) -> np.ndarray:
        """The sound from each place, (places, channels, frames, bins). They add up to the block's spectra."""

    def nearness(self, framing: Framing) -> np.ndarray:
        """How alike each pair of places is, (places, places), from 0 to 1."""

    def label(self, place: int) -> str:
        """What plots call a place. Empty if there is nothing to tell apart."""

    def describe(self) -> dict[str, Any]:
        """What run.json says of them."""

    def to_arrays(self) -> dict[str, np.ndarray]: ...

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], channels: int) -> Self:
        """Raises ValueError or LookupError unless they are sound, and suit that many channels."""
