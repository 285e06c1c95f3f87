"""The bounded part of a recording that templates are learned from."""

from dataclasses import dataclass

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import Block, read_blocks
from ..signal.stft import Framing

FRAMES = 4096  # about 95 s
RUN = 128  # frames in a row, enough to show a rhythm
LEAST = 16  # frames inside a recording, for those at its ends to be spared
ENOUGH = 64  # frames to fit templates to, for each source
NOVEL = 1 / 4  # of the runs go to whatever the evenly spaced ones missed


@dataclass(frozen=True, eq=False)
class Sample:
    """`power` is (bands, frames). In a long recording the frames come in runs of `RUN`."""

    power: np.ndarray
    bands: Bands
    frame_rate: float
    channels: np.ndarray | None = None  # the power in each, where that may tell sources apart

    def stride(self, sources: int) -> int:
        """Fits need only every so many frames. Their windows still overlap, so those between tell little more."""
        windows = round(self.frame_rate / self.bands.bin_hz)  # over each moment
        return max(min(self.power.shape[1] // (ENOUGH * sources), windows * 3 // 4), 1)


def sample_runs(recording: Recording, framing: Framing) -> list[range]:
    """All of a short recording. Of a long one, evenly spaced runs and those least like them."""
    # Frames that reach past an end hold a splash of all frequencies, which would pass for a sound.
    inside = range(-(-framing.overlap // framing.hop_length), recording.length // framing.hop_length)
    frames = inside if len(inside) >= LEAST else range(framing.frame_count(recording.length))
    runs, wanted = [frames[first : first + RUN] for first in range(0, len(frames), RUN)], FRAMES // RUN
    if len(runs) <= wanted + 1:
        return runs
    profiles = _profiles(recording, framing, runs)
    even = np.linspace(0, len(runs) - 1, round(wanted * (1 - NOVEL))).round().astype(int).tolist()
    chosen, distance = [], np.full(len(runs), np.inf)
    for pick in range(wanted):
        chosen.append(even[pick] if pick < len(even) else int(distance.argmax()))
        # Only sound that a chosen run lacks is new.
        distance = np.minimum(distance, (np.maximum(profiles - profiles[chosen[-1]], 0) ** 2).sum(axis=1))
        distance[chosen] = -1
    return [runs[index] for index in sorted(chosen)]


def _profiles(recording: Recording, framing: Framing, runs: list[range]) -> np.ndarray:
    """Each run's coarse spectrum, compressed so that quiet sounds count."""
    glance, bands = (Framing(framing.n_fft, framing.n_fft // 2), Bands.widening(framing, recording.sr, resolution=6))

    def profile(block: Block) -> np.ndarray:
        return bands.power(glance.analyse(block.audio * block.gain)).max(axis=1) ** 0.25

    return np.array(list(parallel_stream(profile, read_blocks(recording, framing, runs, margin=0))))
