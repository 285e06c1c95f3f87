"""Frequency bands: single bins at the bottom, where partials lie apart, and widening ones above."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .stft import Framing


@dataclass(frozen=True, eq=False)
class Bands:
    edges: np.ndarray  # in bins, from 0 to their number
    bin_hz: float

    @classmethod
    def widening(cls, framing: Framing, sr: int, resolution: float) -> Bands:
        """Each band is about 1 / `resolution` of its frequency wide, and at least a bin."""
        edges = [0]
        while edges[-1] < framing.bins:
            width = max(1, round(edges[-1] / resolution))
            edges.append(min(edges[-1] + width, framing.bins))
        return cls(np.array(edges), sr / framing.n_fft)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.edges)

    @property
    def hz(self) -> np.ndarray:
        """The centre frequencies."""
        return (self.edges[:-1] + self.edges[1:] - 1) / 2 * self.bin_hz

    @property
    def edges_hz(self) -> np.ndarray:
        return (self.edges - 0.5) * self.bin_hz

    def power(self, spectra: np.ndarray) -> np.ndarray:
        """(bands, frames) from spectra (channels, frames, bins): summed in bands, averaged over channels."""
        from .pooling import pool_power

        spectra = np.asarray(spectra, np.result_type(spectra, np.complex64))
        if spectra.strides[-1] != spectra.itemsize:
            spectra = spectra.copy()
        real = spectra.real.dtype
        out = np.empty((len(self), spectra.shape[1]), real)
        scratch = np.empty((1, self.edges[-1]), real)
        pool_power(spectra.view(real), self.edges, scratch, out)
        return out

    def spread(self, values: np.ndarray) -> np.ndarray:
        """(frames, bins) from (bands, frames): each bin takes its band's value."""
        return np.repeat(values.T, self.widths, axis=1)


def regrid(magnitudes: np.ndarray, bin_hz: float, edges_hz: np.ndarray) -> np.ndarray:
    """`magnitudes` (..., bins), `bin_hz` apart, as (..., bands) between `edges_hz`, keeping their power.

    Above their range they fade like 1/f.
    """
    bins = magnitudes.shape[-1]
    power = magnitudes.astype(float) ** 2
    edges = np.maximum(edges_hz / bin_hz + 0.5, 0)  # in bins, from the lower edge of the first
    edge_bins = np.minimum(edges.astype(int), bins - 1)
    fractions = np.minimum(edges, bins) - edge_bins

    # The power above each edge, summed from the quiet end, which loses no digits.
    above = np.cumsum(power[..., ::-1], axis=-1)[..., ::-1]
    above = above[..., edge_bins] - power[..., edge_bins] * fractions
    # The very top of a recording is shaped by its anti-aliasing filter, so look a little lower.
    top_power = power[..., bins * 7 // 10 : bins * 9 // 10 + 1].mean(axis=-1, keepdims=True)
    above += top_power * bins * bins / np.maximum(edges, bins)
    return np.sqrt(np.maximum(-np.diff(above), 0)).astype(np.float32)
