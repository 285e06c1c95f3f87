"""Cutting a recording into passages, where its sound changes, and choosing the frames to learn from."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import Block, read_blocks
from ..signal.stft import Framing

STEP = 8  # frames; passages begin on one
RUN = 128  # frames in a row, enough to show a rhythm
MIN_INNER_FRAMES = 16  # for those at a recording's ends to be spared
NOVEL_SHARE = 1 / 4  # of the runs go to whatever the evenly spaced ones missed

SHORTEST = 20  # steps in a passage: about 4 s
LONGEST = 72  # about 13 s
FEWEST_OF_LONGEST = 32  # in a recording so long that it would have more, passages grow with it
COMPARED = 16  # steps on each side of a cut
LEVEL_JUMP = 18  # dB; the quiet side of such a jump would be lost in the fits


@dataclass(frozen=True, eq=False)
class Survey:
    """A coarse look at all of a recording, taken only if it is long enough to need one."""

    recording: Recording
    framing: Framing

    @property
    def frames(self) -> range:
        return range(self.framing.frame_count(self.recording.length))

    def passages(self) -> list[range]:
        steps = len(self.frames) // STEP
        growth = max(steps / (LONGEST * FEWEST_OF_LONGEST), 1)
        starts = [STEP * step for step in self._cuts(0, steps, round(SHORTEST * growth), round(LONGEST * growth))]
        return [range(start, stop) for start, stop in zip([0, *starts], [*starts, len(self.frames)], strict=True)]

    def runs(self, passage: range, most: int) -> list[range]:
        """All of a short passage. Of one with over `most` frames, evenly spaced runs and those least like them."""
        # Frames that reach past an end hold a splash of all frequencies, which would pass for a sound.
        first = max(passage.start, math.ceil(self.framing.overlap / self.framing.hop_length))
        frames = range(first, min(passage.stop, self.recording.length // self.framing.hop_length))
        if len(frames) < MIN_INNER_FRAMES:
            frames = passage
        runs = _in_runs(frames)
        if len(runs) <= most // RUN + 1:
            return runs
        peaks = [self._power[run.start // STEP : math.ceil(run.stop / STEP)].max(axis=0) for run in runs]
        profiles = np.array(peaks) ** 0.25  # so that quiet sounds count
        return [runs[index] for index in _representative(profiles, most // RUN)]

    @cached_property
    def _power(self) -> np.ndarray:
        """(steps, coarse bands)"""
        framing = self.framing
        sparse = Framing(framing.n_fft, min(2 * framing.hop_length, framing.n_fft))
        bands = Bands.widening(framing, self.recording.sr, resolution=6)

        def measure(block: Block) -> np.ndarray:
            power = bands.power(sparse.analyse(block.steadied().audio * block.gain))
            starts = np.arange(0, len(block.frames), STEP) * power.shape[1] // len(block.frames)
            return np.add.reduceat(power, starts, axis=1).T

        blocks = read_blocks(self.recording, framing, _in_runs(self.frames), margin=0)
        return np.vstack(list(parallel_stream(measure, blocks)))

    def _cuts(self, start: int, stop: int, shortest: int, longest: int) -> list[int]:
        """Binary segmentation: cut at the greatest change, while a part is too long or its level jumps."""
        candidates = np.arange(start + shortest, stop - shortest + 1)
        if not len(candidates):
            return []
        cut = int(candidates[self._changes[candidates].argmax()])
        levels = 10 * np.log10(self._power[start:stop].sum(axis=1) + 1e-30)
        before, after = (np.quantile(side, 0.7) for side in np.split(levels, [cut - start]))
        if stop - start <= longest and abs(before - after) < LEVEL_JUMP:
            return []
        return [*self._cuts(start, cut, shortest, longest), cut, *self._cuts(cut, stop, shortest, longest)]

    @cached_property
    def _changes(self) -> np.ndarray:
        """At each step, how far the mean spectrum in dB just after it is from that just before."""
        levels = np.log(self._power + 1e-6 * self._power.mean() + 1e-30)
        sums = np.cumsum(np.pad(levels, ((COMPARED + 1, COMPARED), (0, 0)), "edge"), axis=0, dtype=float)
        means = (sums[COMPARED:] - sums[:-COMPARED]) / COMPARED
        return np.abs(means[COMPARED:] - means[:-COMPARED]).mean(axis=1)


def _in_runs(frames: range) -> list[range]:
    return [frames[first : first + RUN] for first in range(0, len(frames), RUN)]


def _representative(profiles: np.ndarray, wanted: int) -> list[int]:
    evenly_spaced = np.linspace(0, len(profiles) - 1, round(wanted * (1 - NOVEL_SHARE))).round().astype(int)
    novelty = np.full(len(profiles), np.inf)
    chosen = []
    for count in range(wanted):
        pick = int(evenly_spaced[count] if count < len(evenly_spaced) else novelty.argmax())
        chosen.append(pick)
        lacking = np.maximum(profiles - profiles[pick], 0)  # only sound that a chosen run lacks is new
        novelty = np.minimum(novelty, np.square(lacking).sum(axis=1))
        novelty[pick] = -1
    return sorted(chosen)
