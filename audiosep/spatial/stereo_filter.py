"""The multichannel Wiener filter, which splits a stereo spectrogram by direction (Duong, Vincent & Gribonval 2010).

A point x is a sum of Gaussians, one for each direction a, with covariances v · (aaᴴ + diffusion · I).
The variances v are found by EM, each round drawn towards the rank-one model of the direction's spectrogram: its mean
spectrum times its loudness. The low bins, where sounds overlap most, then go on with an NMF in its place.
Importing this module imports numba.

In the kernel, a complex vector is a pair (real, imaginary), and a direction's left part is real.
"""

import numpy as np

from ..compute.jit import aligned, helper, kernel
from ..compute.lanes import BYTES, Vector, at_least, interleave, load, repeat, sqrt, store, unzip
from ..signal.blocks import LANES
from .directions import Directions
from .pooling import low_rank, pooled

ROUNDS = 4
NMF_ROUNDS = 2
NMF_ITERATIONS = 3  # a closer fit would also explain what leaks in from the other directions
WIDTH = BYTES // 4  # bins in a vector
TINY = 1e-12
DEEPEST_CANCELLATION = 1e-3  # of a point's power, that the first guess believes

type Complex = tuple[Vector, Vector]
type Hermitian = tuple[Vector, Vector, Complex]  # a 2 × 2 matrix: its diagonal, then the entry below it


def split_by_direction(spectra: np.ndarray, directions: Directions, n_fft: int, nmf_bins: int) -> np.ndarray:
    """Images (directions, 2, frames, bins) that add up to complex64 `spectra` (2, frames, bins).

    About the lowest `nmf_bins` go on with an NMF.
    """
    count = len(directions)
    _, frames, bins = spectra.shape
    nmf_bins = min(nmf_bins, bins) // LANES * LANES
    to_whole_vectors = ((0, 0), (0, 0), (0, -bins % WIDTH))
    X = np.pad(spectra, to_whole_vectors)
    padded_bins = X.shape[2]
    left, right = np.pad(directions.steering(n_fft), to_whole_vectors).swapaxes(0, 1)
    steering = np.array([left.real, right.real, right.imag])

    images = np.empty((count, *X.shape), X.dtype)
    deviations = np.empty((frames, count, padded_bins), np.float32)
    spectrum = np.ones((count, padded_bins), np.float32)
    loudness = np.ones((frames, count), np.float32)
    variances = aligned((count,), np.float32)
    arrays = (X.view(np.float32), steering, deviations, spectrum, loudness, images.view(np.float32), variances)

    for step in range(ROUNDS):
        _round(*arrays, directions.diffusion, padded_bins, pooled_bins=0, first=step == 0, last=False)
        # Sums, as matrix products because those are quicker.
        spectrum[:] = (np.ones(frames, np.float32) @ deviations.reshape(frames, -1)).reshape(count, -1)
        loudness[:] = deviations @ np.ones(padded_bins, np.float32)
        loudness /= loudness.sum(axis=0)
    if nmf_bins:
        low = deviations[..., :nmf_bins]
        model = low_rank(low, NMF_ITERATIONS)
        low[:] = pooled(low.copy(), model, TINY)
        for _ in range(NMF_ROUNDS):
            _round(*arrays, directions.diffusion, nmf_bins, pooled_bins=nmf_bins, first=False, last=False)
            low[:] = pooled(low.copy(), model, TINY)
    _round(*arrays, directions.diffusion, padded_bins, pooled_bins=nmf_bins, first=False, last=True)
    return images[..., :bins]


@kernel
def _round(
    X: np.ndarray,  # (2, frames, 2 × bins), as real and imaginary pairs
    steering: np.ndarray,  # (3, directions, bins): left, right's real part, right's imaginary part
    deviations: np.ndarray,  # (frames, directions, bins): √v
    spectrum: np.ndarray,  # (directions, bins)
    loudness: np.ndarray,  # (frames, directions)
    images: np.ndarray,  # (directions, 2, frames, 2 × bins)
    variances: np.ndarray,  # (directions, WIDTH), scratch space
    diffusion: float,
    bins: int,  # to go through
    pooled_bins: int,  # in these lowest ones, `deviations` come in as the variances to use
    first: bool,
    last: bool,
) -> None:
    """Update `deviations` or, in the `last` round, fill `images`. The `first` round starts from a guess."""
    frames, count, _ = deviations.shape
    planes = (steering[0], steering[1], steering[2])
    X_left = X[0]
    X_right = X[1]
    for n in range(frames):
        deviation = deviations[n]
        for f in range(0, bins, WIDTH):
            x_left = _load_complex(X_left, n, f)
            x_right = _load_complex(X_right, n, f)
            power = _squared(x_left) + _squared(x_right) + TINY

            # Σ v · aaᴴ: its trace, its first entry and the entry below that.
            zero = power * 0
            trace = zero
            corner = zero
            cross = (zero, zero)
            for d in range(count):
                a_left, a_right = _load_direction(planes, d, f)
                if first:  # by how little of the point is left when this direction is cancelled
                    remainder = _minus(_times(a_right, x_left), _scaled(x_right, a_left))
                    nearness = power / (_squared(remainder) + DEEPEST_CANCELLATION * power)
                    variance = nearness * nearness
                elif f < pooled_bins:
                    variance = load(deviation, d, f)
                else:
                    own = load(deviation, d, f)
                    typical = load(spectrum, d, f) * repeat(loudness, n, d)
                    variance = own * sqrt(own * typical) + TINY
                store(variances, d, 0, variance)
                trace = trace + variance
                corner = corner + variance * a_left * a_left
                cross = _plus(cross, _scaled(a_right, variance * a_left))

            # The covariance is taken over its trace, so that nothing overflows.
            unit = 1 / trace
            precision = _inverse((corner * unit + diffusion, 1 - corner * unit + diffusion, _scaled(cross, unit)))
            y_left, y_right = _applied(precision, x_left, x_right)

            # The first direction's image is what the others leave, so that rounding loses nothing.
            for d in range(count - 1, 0 if last else -1, -1):
                a_left, a_right = _load_direction(planes, d, f)
                share = load(variances, d, 0) * unit
                source = _scaled(_plus(_scaled(y_left, a_left), _times_conjugate(y_right, a_right)), share)
                if last:
                    stray = share * diffusion
                    image_left = _plus(_scaled(source, a_left), _scaled(y_left, stray))
                    image_right = _plus(_times(source, a_right), _scaled(y_right, stray))
                    _store_complex(images[d, 0], n, f, image_left)
                    _store_complex(images[d, 1], n, f, image_right)
                    x_left = _minus(x_left, image_left)
                    x_right = _minus(x_right, image_right)
                else:
                    unexplained = at_least(1 - share * _quadratic_form(precision, a_left, a_right), TINY)
                    posterior_variance = (power if first else trace) * share * unexplained  # a guess has no scale
                    store(deviation, d, f, sqrt(_squared(source) + posterior_variance + TINY * TINY))
            if last:
                _store_complex(images[0, 0], n, f, x_left)
                _store_complex(images[0, 1], n, f, x_right)


@helper
def _load_direction(planes: tuple[np.ndarray, ...], direction: int, f: int) -> tuple[Vector, Complex]:
    return load(planes[0], direction, f), (load(planes[1], direction, f), load(planes[2], direction, f))


@helper
def _load_complex(pairs: np.ndarray, frame: int, f: int) -> Complex:
    return unzip(load(pairs, frame, 2 * f), load(pairs, frame, 2 * f + WIDTH))


@helper
def _store_complex(pairs: np.ndarray, frame: int, f: int, z: Complex) -> None:
    first, second = interleave(z[0], z[1])
    store(pairs, frame, 2 * f, first)
    store(pairs, frame, 2 * f + WIDTH, second)


@helper
def _inverse(matrix: Hermitian) -> Hermitian:
    upper, lower, cross = matrix
    scale = 1 / (upper * lower - cross[0] * cross[0] - cross[1] * cross[1])
    return lower * scale, upper * scale, _scaled(cross, 0 - scale)


@helper
def _applied(matrix: Hermitian, left: Complex, right: Complex) -> tuple[Complex, Complex]:
    """matrix @ (left, right)"""
    upper, lower, cross = matrix
    new_left = _plus(_scaled(left, upper), _times_conjugate(right, cross))
    new_right = _plus(_scaled(right, lower), _times(left, cross))
    return new_left, new_right


@helper
def _quadratic_form(matrix: Hermitian, left: Vector, right: Complex) -> Vector:
    """aᴴ @ matrix @ a, for a = (left, right)"""
    upper, lower, cross = matrix
    return upper * left * left + lower * _squared(right) + 2 * left * (cross[0] * right[0] + cross[1] * right[1])


@helper
def _plus(z: Complex, w: Complex) -> Complex:
    return z[0] + w[0], z[1] + w[1]


@helper
def _minus(z: Complex, w: Complex) -> Complex:
    return z[0] - w[0], z[1] - w[1]


@helper
def _scaled(z: Complex, factor: Vector) -> Complex:
    return z[0] * factor, z[1] * factor


@helper
def _times(z: Complex, w: Complex) -> Complex:
    return z[0] * w[0] - z[1] * w[1], z[1] * w[0] + z[0] * w[1]


@helper
def _times_conjugate(z: Complex, w: Complex) -> Complex:
    """z times the conjugate of w."""
    return z[0] * w[0] + z[1] * w[1], z[1] * w[0] - z[0] * w[1]


@helper
def _squared(z: Complex) -> Vector:
    return z[0] * z[0] + z[1] * z[1]
