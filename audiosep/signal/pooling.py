"""The compiled loop behind `Bands.power`. Importing this module imports numba."""

from typing import Any

import numpy as np

from ..compute.jit import kernel
from ..compute.lanes import BYTES, load, store, unzip


@kernel
def pool_power(pairs: Any, edges: Any, row: Any, out: Any) -> None:
    """Fill out (bands, frames) from spectra (channels, frames, 2 × bins). `row` holds one frame's bins."""
    width, bins = BYTES // row.itemsize, row.shape[1]
    for frame in range(pairs.shape[1]):
        row[:] = 0
        for channel in range(len(pairs)):
            values = pairs[channel]
            for f in range(0, bins - width + 1, width):
                real, imag = unzip(load(values, frame, 2 * f), load(values, frame, 2 * f + width))
                store(row, 0, f, load(row, 0, f) + real * real + imag * imag)
            for f in range(bins - bins % width, bins):
                row[0, f] += values[frame, 2 * f] ** 2 + values[frame, 2 * f + 1] ** 2
        for band in range(len(out)):
            total = row.dtype.type(0)
            for f in range(np.uint64(edges[band]), np.uint64(edges[band + 1])):  # unsigned, so never wrapped
                total += row[0, f]
            out[band, frame] = total / len(pairs)
