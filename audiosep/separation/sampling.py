"""The bounded part of a recording that templates are learned from."""

import math
from dataclasses import dataclass

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import Block, read_blocks
from ..signal.stft import Framing
from ..spatial import Places

FRAMES = 4096  # about 95 s
RUN = 128  # frames in a row, enough to show a rhythm
MIN_INNER_FRAMES = 16  # for those at a recording's ends to be spared
FRAMES_A_SOURCE = 64  # are enough to fit templates to
NOVEL_SHARE = 1 / 4  # of the runs go to whatever the evenly spaced ones missed
MOST_CHANNELS = 8  # that are told apart; more are pooled with their neighbours


@dataclass(frozen=True, eq=False)
class Sample:
    """The sound from one place. In a long recording the frames come in runs."""

    power: np.ndarray  # (bands, frames), the channels' mean
    channels: np.ndarray  # (channels, bands, frames), each one's part of that
    frames: np.ndarray  # (frames,), their numbers in the recording
    bands: Bands
    frame_rate: float

    def stride(self, sources: int) -> int:
        """Fits need only every so many frames. Their windows still overlap, so those between tell little more."""
        windows_over_a_moment = round(self.frame_rate / self.bands.bin_hz)
        leaving_enough = len(self.frames) // (FRAMES_A_SOURCE * sources)
        return max(min(leaving_enough, windows_over_a_moment * 3 // 4), 1)

    def thinned_power(self, sources: int) -> np.ndarray:
        return np.ascontiguousarray(self.power[:, :: self.stride(sources)])


def read_samples(
    recording: Recording, framing: Framing, bands: Bands, runs: list[range], places: Places
) -> list[Sample]:
    """One for each place."""

    def channel_power(image: np.ndarray) -> list[np.ndarray]:
        pools = np.array_split(image, min(len(image), MOST_CHANNELS))
        return [bands.power(pool) * (len(pool) / len(image)) for pool in pools]

    def measure(block: Block) -> np.ndarray:
        return np.array([channel_power(image) for image in places.images(block)])

    measured = parallel_stream(measure, read_blocks(recording, framing, runs, margin=0))
    frames = np.concatenate(runs)
    frame_rate = recording.sr / framing.hop_length
    by_place = np.concatenate(list(measured), axis=-1)
    return [Sample(channels.sum(axis=0), channels, frames, bands, frame_rate) for channels in by_place]


def sample_runs(recording: Recording, framing: Framing) -> list[range]:
    """All of a short recording. Of a long one, evenly spaced runs and those least like them."""
    # Frames that reach past an end hold a splash of all frequencies, which would pass for a sound.
    frames = range(math.ceil(framing.overlap / framing.hop_length), recording.length // framing.hop_length)
    if len(frames) < MIN_INNER_FRAMES:
        frames = range(framing.frame_count(recording.length))
    runs = [frames[first : first + RUN] for first in range(0, len(frames), RUN)]
    wanted = FRAMES // RUN
    if len(runs) <= wanted + 1:
        return runs
    return [runs[index] for index in _representative(_profiles(recording, framing, runs), wanted)]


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


def _profiles(recording: Recording, framing: Framing, runs: list[range]) -> np.ndarray:
    """Each run's coarse spectrum, compressed so that quiet sounds count."""
    sparse_framing = Framing(framing.n_fft, framing.n_fft // 2)
    bands = Bands.widening(framing, recording.sr, resolution=6)

    def profile(block: Block) -> np.ndarray:
        return bands.power(sparse_framing.analyse(block.audio * block.gain)).max(axis=1) ** 0.25

    return np.array(list(parallel_stream(profile, read_blocks(recording, framing, runs, margin=0))))
