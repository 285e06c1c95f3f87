"""The compiled loop behind `Bands.power`. Importing this module imports numba."""

import numpy as np

from ..compute.jit import kernel
from ..compute.lanes import BYTES, load, store, unzip


@kernel
def pool_power(pairs: np.ndarray, edges: np.ndarray, power: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (bands, frames) from spectra as real and imaginary `pairs`, (channels, frames, 2 × bins).

    `power` (1, bins) is scratch space for one frame.
    """
    channels, frames, _ = pairs.shape
    bins = power.shape[1]
    width = BYTES // power.itemsize
    in_whole_vectors = bins - bins % width
    for frame in range(frames):
        power[:] = 0
        for channel in range(channels):
            values = pairs[channel]
            for f in range(0, in_whole_vectors, width):
                real, imag = unzip(load(values, frame, 2 * f), load(values, frame, 2 * f + width))
                store(power, 0, f, load(power, 0, f) + real * real + imag * imag)
            for f in range(in_whole_vectors, bins):
                power[0, f] += values[frame, 2 * f] ** 2 + values[frame, 2 * f + 1] ** 2
        for band in range(len(out)):
            band_power = power.dtype.type(0)
            for f in range(np.uint64(edges[band]), np.uint64(edges[band + 1])):  # unsigned, so never wrapped
                band_power += power[0, f]
            out[band, frame] = band_power / channels
