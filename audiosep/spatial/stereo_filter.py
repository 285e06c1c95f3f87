"""The multichannel Wiener filter, which splits a stereo spectrogram by direction.

Every point is a sum of Gaussians, one a direction. Their variances are found by EM, each round drawn
towards the rank-one model of the direction's spectrogram: its mean spectrum times its loudness.
"""

from typing import Any

import numpy as np

from ..compute.jit import aligned, helper, kernel
from ..compute.lanes import BYTES, at_least, interleave, load, repeat, sqrt, store, unzip
from .directions import Directions

ROUNDS = 4
WIDTH = BYTES // 4
TINY = 1e-12


def split_by_direction(spectra: np.ndarray, directions: Directions, n_fft: int) -> np.ndarray:
    """Images (directions, 2, frames, bins) that add up to `spectra` (2, frames, bins)."""
    count, (_, frames, bins) = len(directions), spectra.shape
    padding = ((0, 0), (0, 0), (0, -bins % WIDTH))
    X, steering = np.pad(spectra, padding), np.pad(directions.steering(n_fft), padding)
    a = np.array([steering[:, 0].real, steering[:, 1].real, steering[:, 1].imag])
    images, sizes = np.empty((count, *X.shape), X.dtype), np.empty((frames, count, X.shape[2]), np.float32)
    spectrum, loudness = np.ones(sizes.shape[1:], np.float32), np.ones(sizes.shape[:2], np.float32)
    arrays = X.view(np.float32), a, sizes, spectrum, loudness, images.view(np.float32), aligned((count,), np.float32)
    for step in range(ROUNDS + 1):
        _round(*arrays, directions.diffusion, step == 0, step == ROUNDS)
        if step < ROUNDS:
            loudness[:] = sizes @ np.ones(sizes.shape[2], np.float32)
            spectrum[:] = (np.ones(frames, np.float32) @ sizes.reshape(frames, -1)).reshape(count, -1)
            loudness /= loudness.sum(axis=0)
    return images[..., :bins]


@helper
def _load_complex(pairs: Any, row: int, column: int) -> Any:
    return unzip(load(pairs, row, 2 * column), load(pairs, row, 2 * column + WIDTH))


@helper
def _store_complex(pairs: Any, row: int, column: int, real: Any, imag: Any) -> None:
    first, second = interleave(real, imag)
    store(pairs, row, 2 * column, first)
    store(pairs, row, 2 * column + WIDTH, second)


@kernel
def _round(
    X: Any,
    a: Any,
    sizes: Any,
    spectrum: Any,
    loudness: Any,
    images: Any,
    v: Any,
    diffusion: float,
    first: bool,
    last: bool,
) -> None:
    """Update `sizes`, each direction's standard deviation, or in the last round fill `images`.

    A point is x = (lr + i·li, rr + i·ri), and a direction is a = (a0, a1 + i·a2).
    """
    left, right, A0, A1, A2 = X[0], X[1], a[0], a[1], a[2]
    for n in range(len(sizes)):
        size = sizes[n]
        for f in range(0, size.shape[1], WIDTH):
            (lr, li), (rr, ri) = _load_complex(left, n, f), _load_complex(right, n, f)
            level = lr * lr + li * li + rr * rr + ri * ri + TINY
            total = p = sr = si = level * 0
            for d in range(len(v)):
                a0, a1, a2 = load(A0, d, f), load(A1, d, f), load(A2, d, f)
                if first:  # by how little of the point is left when this direction is cancelled
                    real, imag = a1 * lr - a2 * li - a0 * rr, a1 * li + a2 * lr - a0 * ri
                    nearness = level / (real * real + imag * imag + 1e-3 * level)
                    variance = nearness * nearness
                else:
                    typical = load(spectrum, d, f) * repeat(loudness, n, d)
                    variance = load(size, d, f) * sqrt(load(size, d, f) * typical) + TINY
                store(v, d, 0, variance)
                total, variance = total + variance, variance * a0
                p, sr, si = p + variance * a0, sr + variance * a1, si + variance * a2
            # The covariance over its trace is [[p, s*], [s, q]]. It becomes its inverse, and y is that times x.
            unit = 1 / total
            p, q, sr, si = p * unit + diffusion, 1 - p * unit + diffusion, sr * unit, si * unit
            inverse = 1 / (p * q - sr * sr - si * si)
            p, q, sr, si = q * inverse, p * inverse, 0 - sr * inverse, 0 - si * inverse
            y0r, y0i = p * lr + sr * rr + si * ri, p * li + sr * ri - si * rr
            y1r, y1i = q * rr + sr * lr - si * li, q * ri + sr * li + si * lr
            for d in range(len(v) - 1, 0 if last else -1, -1):
                a0, a1, a2, share = load(A0, d, f), load(A1, d, f), load(A2, d, f), load(v, d, 0) * unit
                real, imag = share * (a0 * y0r + a1 * y1r + a2 * y1i), share * (a0 * y0i + a1 * y1i - a2 * y1r)
                if last:
                    stray = share * diffusion
                    br, bi = a0 * real + stray * y0r, a0 * imag + stray * y0i
                    cr, ci = a1 * real - a2 * imag + stray * y1r, a1 * imag + a2 * real + stray * y1i
                    _store_complex(images[d, 0], n, f, br, bi)
                    _store_complex(images[d, 1], n, f, cr, ci)
                    lr, li, rr, ri = lr - br, li - bi, rr - cr, ri - ci
                else:
                    gain = p * a0 * a0 + q * (a1 * a1 + a2 * a2) + 2 * a0 * (sr * a1 + si * a2)
                    doubt = (level if first else total) * share * at_least(1 - share * gain, TINY)
                    store(size, d, f, sqrt(real * real + imag * imag + doubt + TINY * TINY))
            if last:  # the first direction takes what is left, so that rounding loses nothing
                _store_complex(images[0, 0], n, f, lr, li)
                _store_complex(images[0, 1], n, f, rr, ri)
