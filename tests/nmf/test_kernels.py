"""Each compiled kernel beside a plain NumPy twin. The twin of `dense_gradient` is in test_views.py."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse

from audiosep.compute.jit import aligned
from audiosep.compute.lanes import BYTES
from audiosep.nmf import kernels, steps
from audiosep.nmf.ratios import carried, steered
from audiosep.nmf.views import Data, Gradient

ranks = st.integers(1, 9)
sizes = st.integers(1, 150)
dtypes = st.sampled_from([np.float32, np.float64])


def positive(dtype, *shapes):
    rng = np.random.default_rng(shapes[0])
    return [rng.uniform(0.1, 2, shape).astype(dtype) for shape in shapes]


def assert_close(ours, plain):
    tolerance = 500 * np.finfo(ours.dtype).eps
    np.testing.assert_allclose(ours, plain, rtol=tolerance, atol=tolerance)


@given(sizes, sizes, dtypes, st.sampled_from("CF"))
@example(150, 150, np.float32, "F")
def test_pack(rows, columns, dtype, order):
    (V,) = positive(dtype, (rows, columns))
    width = BYTES // V.itemsize
    padded = np.pad(V, ((0, -rows % 4), (0, -columns % width)))
    plain = np.stack(np.hsplit(padded / 3 + 0.5, padded.shape[1] // width))
    panels = aligned(plain.shape[:2], dtype)
    kernels.pack(np.asarray(V, order=order), dtype(3), dtype(0.5), panels, aligned((2, width), dtype), 0, len(panels))
    assert_close(panels, plain)


@given(ranks, sizes, sizes, dtypes)
def test_sparse_kl_gradient(rank, rows, columns, dtype):
    V, X, Y = positive(dtype, (rows, columns), (rank, columns), (rank, rows))
    V[V < 1.5] = 0
    model = Y.T @ X + 0.01
    plain = Y @ np.where(V > 0, (V + 0.01) / model, 0)
    assert_close(Data(sparse.csc_array(V), 1, scale=1, floor=0.01).view().gradient(X, Y).P, plain)


@given(ranks, sizes, dtypes, st.sampled_from([1, 100]))
def test_hals_sweeps(rank, columns, dtype, iteration):
    X, P, Y = positive(dtype, (rank, columns), (rank, columns), (rank, 5))
    gram = Y @ Y.T / 5
    free = np.arange(rank // 3, rank)
    plain = X.astype(float)
    for _ in range(1 if iteration == 1 else 3):
        for k in free:
            plain[k] = np.maximum(plain[k] + (P[k] - gram[k] @ plain) / gram[k, k], 0)
    assert_close(steps.hals(X, Gradient(P, gram=gram), free, iteration), plain)


@given(ranks, st.integers(64, 200), dtypes, st.sampled_from([0.0, 0.9]))
def test_carry(rank, columns, dtype, overshoot):
    X, stepped, previous = positive(dtype, *[(rank, columns)] * 3)
    plain = carried(X, stepped, previous, 0.6, overshoot)
    if overshoot:
        plain *= stepped.sum(axis=0) / plain.sum(axis=0)
    ours = np.empty_like(X)
    kernels.carry(X, stepped, previous, 0.6, overshoot, 1e-15, ours)
    assert_close(ours, plain)


@given(ranks, st.integers(64, 200), dtypes, st.booleans())
def test_steer(rank, columns, dtype, q_is_a_column):
    X, stepped, previous, Q = positive(dtype, *[(rank, columns)] * 3, (rank, 1 if q_is_a_column else columns))
    parts = stepped * Q
    plain = steered(X, stepped, previous, parts / parts.mean(axis=0))
    ours = np.empty_like(X)
    kernels.steer(X, stepped, previous, Q, 1e-15, ours)
    assert_close(ours, plain * parts.sum(axis=0) / (plain * Q).sum(axis=0))


@given(ranks, sizes, dtypes, st.booleans())
def test_smooth_sweep(rank, frames, dtype, q_is_a_column):
    H, P, Q = positive(dtype, (rank, frames), (rank, frames), (rank, 1 if q_is_a_column else frames))
    plain = H.astype(float)
    for parity in (0, 1):
        before = np.c_[plain[:, 0], plain[:, :-1]]
        after = np.c_[plain[:, 1:], plain[:, -1]]
        moved = plain * np.sqrt((P + 0.7 * before / plain**2) / (Q + 0.7 / after))
        plain[:, parity::2] = moved[:, parity::2]
    assert_close(steps.smoothed(H, P, Q, weight=0.7, exponent=0.5), plain)


@given(ranks, st.integers(1, 12), st.sampled_from([0.0, 0.3, 50.0]))
def test_smooth_is_sweep(rank, frames, lam):
    H, P, Q = positive(np.float64, *[(rank, frames)] * 3)
    plain = H.copy()
    for k, n in np.ndindex(H.shape):
        # The derivative of the majoriser in h, times h².
        polynomial = np.array([Q[k, n], 0, -P[k, n] * H[k, n] ** 2])
        if n > 0:
            polynomial += [0, lam, -lam * plain[k, n - 1]]
        if n < frames - 1:
            polynomial += [lam / plain[k, n + 1], -lam, 0]
        plain[k, n] = np.roots(polynomial).max()
    kernels.smooth_is_sweep(H, P, Q, lam)
    assert_close(H, plain)
