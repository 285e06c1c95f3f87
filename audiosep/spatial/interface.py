"""What the pipeline needs of a spatial model. It never asks which one it has."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import Block, read_blocks
from ..signal.stft import Framing


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a spatial model is fitted to: runs of frames from all over a recording."""

    recording: Recording
    framing: Framing
    runs: list[range]

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The samples at the middles of each run's frames."""
        hop = self.framing.hop_length
        lead = self.framing.overlap // 2
        return [(run.start * hop - lead, run.stop * hop - lead) for run in self.runs]

    def map[Result](self, function: Callable[[Block], Result], runs: list[range]) -> Iterator[Result]:
        blocks = read_blocks(self.recording, self.framing, runs, margin=0)
        return parallel_stream(lambda block: function(block.steadied()), blocks)


class Context(NamedTuple):
    """What a spatial model needs of the blocks that it is given, in frames."""

    margin: int = 0  # on each side
    frames: int = 0  # that it would like in a block, margins included


class Places(Protocol):
    """The places that a recording's sounds come from. The defaults are those of one place that holds everything."""

    kind: ClassVar[str]  # its name in a stored model

    def __len__(self) -> int:
        return 1

    @property
    def sources(self) -> int | None:
        """How many there are, if the places alone can tell."""
        return None

    def for_instruments(self) -> Places | None:
        """A better model, should the sounds from these places turn out to be instruments."""
        return None

    def context(self, framing: Framing, channels: int, groups: int) -> Context:
        """For a recording with so many `channels`, whose places hold at most so many `groups` each."""
        return Context()

    def images(self, block: Block) -> np.ndarray:
        """The sound from each place, (places, channels, frames, bins). They add up to the block's spectra."""
        return block.spectra()[None]

    def sketches(self, block: Block) -> np.ndarray:
        """Images that are good enough to learn from, of a `block` without margins."""
        return self.images(block)

    def sharpened(self, block: Block, masks: np.ndarray, bands: Bands) -> np.ndarray | None:
        """Better images, (groups, channels, frames, bins), than timbre's `masks` (groups, `bands`, frames) give.

        None if this model has nothing to add to them.
        """
        return None

    def nearness(self, framing: Framing) -> np.ndarray:
        """How alike each pair of places is, (places, places), from 0 to 1."""
        return np.ones((len(self), len(self)))

    def label(self, place: int) -> str:
        """What plots call a place. Empty if there is nothing to tell apart."""
        return ""

    def describe(self) -> dict[str, Any]:
        """What run.json says of them."""

    def to_arrays(self) -> dict[str, np.ndarray]: ...

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], channels: int) -> Self:
        """Raises ValueError or LookupError unless they are sound, and suit that many channels."""
