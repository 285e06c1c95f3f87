"""The one loop that NumPy cannot vectorise. Importing this module imports numba."""

import numpy as np

from ..compute.jit import kernel


@kernel
def leaky_sum(x: np.ndarray, decay: float, future: bool) -> np.ndarray:
    """Each frame of (batch, frames, columns), plus those in its past and perhaps its `future`, times decay^distance.

    On a passage this is five times quicker than scipy.signal.lfilter, which also takes long to import.
    """
    batch, frames, columns = x.shape
    out = x.copy()
    for item in range(batch):
        for frame in range(1, frames):
            for column in range(columns):
                out[item, frame, column] += decay * out[item, frame - 1, column]
        if future:
            ahead = np.zeros(columns, x.dtype)
            for frame in range(frames - 1, 0, -1):
                for column in range(columns):
                    ahead[column] = decay * (ahead[column] + x[item, frame, column])
                    out[item, frame - 1, column] += ahead[column]
    return out
