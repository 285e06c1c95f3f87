"""The bounded part of a recording, or of a passage, that templates are learned from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import Block, read_blocks
from ..signal.stft import Framing
from ..spatial import Places
from .spectrogram import Spectrogram

RESOLUTION = 85  # of the bands
RECORDING_FRAMES = 4096  # in a sample of a whole recording: about 95 s
PASSAGE_FRAMES = 768
FRAMES_A_SOURCE = 64  # are enough to fit templates to
# No frame counts for more than twice the level that 3% of the audible ones exceed.
LOUD_QUANTILE = 0.97
MOST_OVER_LOUD = 2
AUDIBLE = 1e-7  # of the loudest frame's power


@dataclass(frozen=True, eq=False)
class Sample:
    """The sound from one place. In a long recording the frames come in runs."""

    spectrogram: Spectrogram
    frames: np.ndarray  # their numbers in the recording
    bands: Bands
    frame_rate: float

    @property
    def power(self) -> np.ndarray:
        """(bands, frames)"""
        return self.spectrogram.power

    def stride(self, sources: int) -> int:
        """Fits need only every so many frames. Their windows still overlap, so those between tell little more."""
        windows_over_a_moment = round(self.frame_rate / self.bands.bin_hz)
        leaving_enough = len(self.frames) // (FRAMES_A_SOURCE * sources)
        return max(min(leaving_enough, windows_over_a_moment * 3 // 4), 1)

    def thinned_power(self, sources: int) -> np.ndarray:
        return np.ascontiguousarray(self.power[:, :: self.stride(sources)])

    def loudest(self, count: int) -> Sample:
        """The `count` frames in a row that hold the most sound."""
        totals = np.convolve(np.sqrt(self.power.sum(axis=0)), np.ones(min(count, len(self.frames))), "valid")
        span = slice(totals.argmax(), totals.argmax() + count)
        spectrogram = Spectrogram(self.spectrogram.channels[..., span], self.spectrogram.side[:, span])
        return replace(self, spectrogram=spectrogram, frames=self.frames[span])


@dataclass(frozen=True, eq=False)
class Sampler:
    recording: Recording
    framing: Framing
    places: Places

    @property
    def bands(self) -> Bands:
        return Bands.widening(self.framing, self.recording.sr, RESOLUTION)

    def read(self, choices: Sequence[list[range]]) -> Iterator[list[Sample]]:
        """For each choice of runs, in one pass through the recording: a sample of every place."""
        bands = self.bands
        frame_rate = self.recording.sr / self.framing.hop_length

        def measure(block: Block) -> list[Spectrogram]:
            return [Spectrogram.of(image, bands) for image in self.places.sketches(block.steadied())]

        blocks = read_blocks(self.recording, self.framing, list(chain(*choices)), margin=0)
        measured = parallel_stream(measure, blocks)
        for runs in choices:
            by_place = map(Spectrogram.joined, zip(*islice(measured, len(runs)), strict=True))
            limited = [spectrogram.scaled(limiter(spectrogram.power)) for spectrogram in by_place]
            yield [Sample(spectrogram, np.concatenate(runs), bands, frame_rate) for spectrogram in limited]


def limiter(power: np.ndarray) -> np.ndarray:
    """Gains for the frames of power (bands, frames), so that one click cannot outweigh all the rest."""
    levels = power.sum(axis=0)
    audible = levels[levels >= AUDIBLE * levels.max()]
    ceiling = MOST_OVER_LOUD * np.quantile(audible, LOUD_QUANTILE) + np.finfo(levels.dtype).tiny
    return ceiling / np.maximum(levels, ceiling)
