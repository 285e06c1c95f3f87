import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from audiosep import factorize
from audiosep.nmf.views import Data, PanelView, TileView

from support import planted

V, _, _ = planted(noise=0.1)


@given(
    st.integers(1, 150),
    st.integers(1, 150),
    st.integers(1, 40),
    st.sampled_from([-1, 0, 0.5, 1, 2, 3.5]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
@settings(max_examples=80)
def test_kernels_agree_with_numpy(rows, columns, rank, beta, single, transposed, weighted):
    rng = np.random.default_rng(rows)
    dtype = np.float32 if single else np.float64
    V = rng.gamma(0.5, size=(rows, columns)).astype(dtype)
    X = rng.gamma(0.5, size=(rank, columns)).astype(dtype)
    Y = rng.gamma(0.5, size=(rank, rows)).astype(dtype)
    weights = np.floor(2 * V[::-1]) if weighted else None
    data = Data(np.asfortranarray(V) if transposed else V, beta, scale=0.7, floor=1e-3, weights=weights)
    for ours, plain in zip(PanelView(data).gradient(X, Y, True), TileView(data).gradient(X, Y, True), strict=True):
        if plain is not None:
            tolerance = 500 * np.finfo(dtype).eps
            np.testing.assert_allclose(np.broadcast_to(ours, np.shape(plain)), plain, tolerance, atol=tolerance)


@pytest.mark.parametrize("loss", ["kl", "frobenius"])
@pytest.mark.parametrize(
    "options", [{}, {"init": "nndsvda"}, {"init": "kmeans"}, {"solver": "online"}, {"sparsity": 0.1}]
)
def test_sparse_data_fits_as_dense_does(loss, options):
    data = V * (V > 0.5)
    ours, dense = (factorize(form, 3, loss, max_iter=8, tol=0, **options) for form in (sparse.csr_matrix(data), data))
    np.testing.assert_allclose(ours.cost, dense.cost, rtol=1e-5)
    np.testing.assert_allclose(ours.W, dense.W, atol=1e-5)


@pytest.mark.parametrize("loss", ["kl", "frobenius"])
def test_sparse_data_is_never_made_dense(loss):
    huge = sparse.eye_array(300_000)  # 720 GB if dense
    assert 0 < factorize(huge, 2, loss, max_iter=2).relative_error < 1.1
