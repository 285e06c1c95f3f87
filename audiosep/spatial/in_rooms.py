"""The spatial models of recordings made in rooms: of people who talk, and of sounds that timbre has to tell apart.

They work under a longer window than the pipeline's, so they take audio and return it. The method is in rooms/,
which is imported only when it is needed, because it imports the compiler.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..signal.bands import Bands
from ..signal.blocks import Block
from ..signal.stft import Framing
from .interface import Context, Places

if TYPE_CHECKING:
    from .rooms.model import Room, Talkers

MARGIN_SECONDS = 0.3
BLOCK_SECONDS = 11.5  # filters are fitted to each block, and need about this much
BLOCK_SAMPLES = 11 << 20  # over the channels of the mixture and of each place, which bounds memory
MOST_SHARPENED = 8  # groups


@dataclass(frozen=True, eq=False)
class Meeting(Places):
    """Each talker is a place, wherever they sit."""

    talkers: Talkers

    kind: ClassVar[str] = "meeting"

    def __len__(self) -> int:
        return len(self.talkers)

    @property
    def sources(self) -> int:
        return len(self)

    def for_instruments(self) -> Ensemble:
        return Ensemble(self.talkers.room, has_named_talkers=False)

    def context(self, framing: Framing, channels: int, groups: int) -> Context:
        return _context(framing, self.talkers.room.sr, channels, len(self.talkers.covariances))

    def images(self, block: Block) -> np.ndarray:
        return block.framing.analyse(self.talkers.split(block.audio * block.gain, block.start))

    def sketches(self, block: Block) -> np.ndarray:
        return block.framing.analyse(self.talkers.sketch(block.audio * block.gain, block.start))

    def label(self, place: int) -> str:
        return f"place {place + 1}"

    def describe(self) -> dict[str, Any]:
        return _described(self.talkers.room) | {"seats": len(self.talkers.covariances)}

    def to_arrays(self) -> dict[str, np.ndarray]:
        from .rooms.storing import talkers_to_arrays

        return talkers_to_arrays(self.talkers)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], channels: int) -> Self:
        from .rooms.storing import talkers_from_arrays

        return cls(talkers_from_arrays(arrays, channels))


@dataclass(frozen=True, eq=False)
class Ensemble(Places):
    """One place, which timbre splits. Where each group of components then seems to come from sharpens it."""

    room: Room
    has_named_talkers: bool

    kind: ClassVar[str] = "room"

    def context(self, framing: Framing, channels: int, groups: int) -> Context:
        return _context(framing, self.room.sr, channels, min(groups, MOST_SHARPENED))

    def sharpened(self, block: Block, masks: np.ndarray, bands: Bands) -> np.ndarray | None:
        if not 1 < len(masks) <= MOST_SHARPENED:
            return None
        framing = block.framing
        audio = block.audio * block.gain
        one_channel = framing.analyse(audio[self.room.microphones.channels[:1]])
        guides = np.array([framing.synthesise(one_channel * bands.spread(mask)) for mask in masks])
        return framing.analyse(self.room.sharpen(audio, guides, speech=self.has_named_talkers))

    def describe(self) -> dict[str, Any]:
        return _described(self.room)

    def to_arrays(self) -> dict[str, np.ndarray]:
        from .rooms.storing import room_to_arrays

        return room_to_arrays(self.room) | {"has_named_talkers": np.array(self.has_named_talkers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], channels: int) -> Self:
        from .rooms.storing import room_from_arrays

        return cls(room_from_arrays(arrays, channels), bool(arrays["has_named_talkers"]))


def _context(framing: Framing, sr: int, channels: int, places: int) -> Context:
    margin = math.ceil(MARGIN_SECONDS * sr / framing.hop_length)
    samples = min(round(BLOCK_SECONDS * sr), BLOCK_SAMPLES // (channels * (places + 2)))
    return Context(margin, frames=max(samples // framing.hop_length, 4 * margin))


def _described(room: Room) -> dict[str, Any]:
    return {"directions": None, "microphones": (room.microphones.channels + 1).tolist()}
