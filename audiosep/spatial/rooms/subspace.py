"""Coordinates in which each bin's channels are uncorrelated and equally loud, and there are only a few of them.

Level, copied channels and closely spaced microphones then make no difference, and the cost of the
spatial model does not grow with the number of channels.
"""

from dataclasses import dataclass

import numpy as np

from . import kernels

FLOOR = 1e-5  # of an axis's power, relative to the strongest in its bin
# Of a bin's power, relative to the mean over the bins. Bins under it are not whitened and would mislead their
# neighbours, so it lies below the rounding of single precision.
SILENCE = 1e-15


@dataclass(frozen=True, eq=False)
class Subspace:
    """Complex matrices: `analysis` is (bins, axes, channels) and `synthesis` is (bins, channels, axes)."""

    analysis: np.ndarray
    synthesis: np.ndarray

    @classmethod
    def fit(cls, spectra: np.ndarray, count: int) -> Subspace:
        """The `count` principal axes of `spectra` (channels, frames, bins)."""
        _, frames, bins = spectra.shape
        vectors = kernels.to_vectors(spectra.swapaxes(0, 1))
        weights = np.full(vectors[:, 0].shape, 1 / frames, np.float32)
        covariance = kernels.correlate(vectors, vectors, weights)[:bins].astype(complex)
        powers, axes = np.linalg.eigh(covariance)
        strongest = powers[:, -1:]
        powers = powers[:, -count:] + FLOOR * strongest + SILENCE * strongest.mean() + kernels.TINY**2
        analysis = (axes[:, :, -count:] / np.sqrt(powers)[:, None]).conj().swapaxes(1, 2)
        synthesis = covariance @ analysis.conj().swapaxes(1, 2)
        return cls(analysis.astype(np.complex64), synthesis.astype(np.complex64))

    def project(self, spectra: np.ndarray) -> np.ndarray:
        """Vectors (frames, 2·axes, padded bins) from `spectra` (channels, frames, bins)."""
        return kernels.transform(self.analysis, kernels.to_vectors(spectra.swapaxes(0, 1)))

    def restore(self, vectors: np.ndarray, bins: slice) -> np.ndarray:
        """Spectra (channels, frames, bins) from the `vectors` of these `bins`."""
        synthesis = self.synthesis[bins]
        channels = kernels.transform(synthesis, vectors)
        return kernels.to_complex(channels[:, :, : len(synthesis)]).swapaxes(0, 1)
