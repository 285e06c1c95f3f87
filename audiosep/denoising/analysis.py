"""The model's view of audio: 50 frames a second, in the same bands at every sample rate."""

from collections.abc import Iterator

import numpy as np

from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import block_runs, read_blocks
from ..signal.stft import Framing

FRAME_RATE = 50
HOPS = 3  # in a window, which makes it 60 ms
RESOLUTION = 36
BANDS = 132  # that the templates cover, up to 7.8 kHz
BLOCK_POINTS = 1 << 18


class Analysis:
    def __init__(self, sr: int) -> None:
        hop = max(sr // FRAME_RATE, 1)
        self.framing = Framing(HOPS * hop, hop)
        self.bands = Bands.widening(self.framing, sr, RESOLUTION)
        self.columns = max(len(self.bands), BANDS)  # low rates are padded with silent bands

    def magnitudes(self, spectra: np.ndarray) -> np.ndarray:
        """(frames, bands) from (channels, frames, bins)."""
        power = self.bands.power(spectra).T
        magnitudes = np.zeros((len(power), self.columns), power.dtype)
        magnitudes[:, : len(self.bands)] = np.sqrt(power * self.bands.widths.astype(power.dtype))
        return magnitudes

    def spread(self, gains: np.ndarray) -> np.ndarray:
        """(frames, bins) from (frames, bands)."""
        return self.bands.spread(gains[:, : len(self.bands)].T)

    def runs(self, recording: Recording) -> list[range]:
        return block_runs(recording, self.framing, BLOCK_POINTS)

    def read(self, recording: Recording) -> Iterator[np.ndarray]:
        """The magnitudes of a whole recording, in pieces, as if it peaked at one."""
        for block in read_blocks(recording, self.framing, self.runs(recording), margin=0):
            yield self.magnitudes(block.spectra())
