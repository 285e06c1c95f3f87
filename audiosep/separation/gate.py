"""A gate holds a group to its marks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..io import Recording
from ..marks import Mark
from ..signal.bands import Bands
from ..signal.stft import Framing


@dataclass(frozen=True, eq=False)
class Gate:
    """It is open or shut at each point of a spectrogram. The frames' windows make the fades."""

    boxes: np.ndarray  # (marks, 4): the first frame and the one after the last, and the same of the bands

    @classmethod
    def of(cls, marks: Iterable[Mark], recording: Recording, framing: Framing, bands: Bands) -> Gate:
        reach = max(framing.n_fft / 4 / framing.hop_length, 0.5)  # frames; a sound's edge spills into them
        boxes = []
        for mark in marks:
            first = math.ceil(frame_at(mark.start, recording, framing) - reach)
            last = math.floor(frame_at(mark.end, recording, framing) + reach)
            if mark.start * recording.sr < recording.offset + 1:  # some frames have their middles beyond the ends
                first = 0
            if mark.end * recording.sr > recording.offset + recording.length - 1:
                last = framing.frame_count(recording.length)
            lowest, highest = np.searchsorted(bands.edges_hz[1:-1], [mark.low, mark.high])
            boxes.append((max(first, 0), last + 1, lowest, highest + 1))
        return cls(np.array(boxes, int).reshape(-1, 4))

    def __bool__(self) -> bool:
        """Whether it ever opens."""
        return len(self.boxes) > 0

    def during(self, frames: range, margin: int = 0) -> Gate:
        """With only the boxes that come within `margin` of `frames`."""
        firsts, stops = self.boxes.T[:2]
        return Gate(self.boxes[(firsts < frames.stop + margin) & (stops > frames.start - margin)])

    def at(self, frames: np.ndarray, bands: int) -> np.ndarray:
        """Whether it is open, (bands, frames), for frame numbers in rising order."""
        is_open = np.zeros((bands, len(frames)), bool)
        columns = np.searchsorted(frames, self.boxes[:, :2])
        boxes = np.hstack([columns, self.boxes[:, 2:]])
        for first, stop, lowest, above in boxes[columns[:, 0] < columns[:, 1]]:
            is_open[lowest:above, first:stop] = True
        return is_open

    def bands(self, count: int) -> np.ndarray:
        """Whether it ever opens in each of so many bands, (bands, 1)."""
        is_used = np.zeros((count, 1), bool)
        for lowest, above in np.unique(self.boxes[:, 2:], axis=0):
            is_used[lowest:above] = True
        return is_used

    def nears(self, frames: np.ndarray, margin: int = 0) -> np.ndarray:
        """Whether it is open in any band within `margin` of each of `frames`."""
        opened = np.searchsorted(np.sort(self.boxes[:, 0]) - margin, frames, "right")
        shut = np.searchsorted(np.sort(self.boxes[:, 1]) + margin, frames, "right")
        return opened > shut


def frame_at(seconds: float, recording: Recording, framing: Framing) -> float:
    """The frame whose middle is at this time in the recording's file."""
    return (seconds * recording.sr - recording.offset + framing.n_fft / 2) / framing.hop_length - 1


def seconds_at(frame: float, recording: Recording, framing: Framing) -> float:
    """The inverse of `frame_at`."""
    return ((frame + 1) * framing.hop_length - framing.n_fft / 2 + recording.offset) / recording.sr


def openings(gates: Sequence[Gate | None], frames: range, bands: int) -> np.ndarray:
    """Where each group may sound, (groups, bands, frames). One without a gate always may."""
    everywhere = np.ones((bands, len(frames)), bool)
    return np.array([everywhere if gate is None else gate.at(np.array(frames), bands) for gate in gates])


def gated(masks: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """Masks that still add up to one, with what the shut groups had shared among the open ones."""
    if is_open.all():
        return masks
    kept = np.where(is_open, masks + np.float32(1e-12), 0)
    return kept / kept.sum(axis=0)
