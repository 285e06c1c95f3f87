"""The one loop that NumPy cannot vectorise. Importing this module imports numba."""

import numpy as np

from ..compute.jit import kernel


@kernel
def leaky_sum(x: np.ndarray, decay: float, past: bool, future: bool) -> np.ndarray:
    """Each frame of (batch, frames, columns), plus those before and after it times decay^distance."""
    batch, frames, columns = x.shape
    out = x.copy()
    for item in range(batch):
        for frame in range(1, frames if past else 0):
            for column in range(columns):
                out[item, frame, column] += decay * out[item, frame - 1, column]
        ahead = np.zeros(columns, x.dtype)
        for frame in range(frames - 1 if future else 0, 0, -1):
            for column in range(columns):
                ahead[column] = decay * (ahead[column] + x[item, frame, column])
                out[item, frame - 1, column] += ahead[column]
    return out
