import numpy as np
import pytest
from scipy import sparse

from audiosep import InputError, factorize, factorize_convolutive, match_templates

from support import divergences, never_rises

RANK = 3
SPAN = 6


def convolved(W, H):
    """The model, entry by entry."""
    _, rows, rank = W.shape
    columns = H.shape[1]
    return np.array([sum(np.convolve(W[:, f, k], H[k])[:columns] for k in range(rank)) for f in range(rows)])


def events(seed=0):
    """V, the templates that it was made from, and their onsets."""
    rng = np.random.default_rng(seed)
    W = rng.gamma(0.3, size=(SPAN, 30, RANK)) * np.exp(-np.arange(SPAN) / 5)[:, None, None]
    H = (rng.random((RANK, 200)) < 0.06) * rng.uniform(0.5, 2, (RANK, 200))
    return (convolved(W, H) + 0.003) * rng.gamma(100, 0.01, (30, 200)), W, H


V, TRUE_W, TRUE_H = events()


@pytest.mark.parametrize("beta", [-0.5, 0, 0.5, 1, 2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_cost_is_the_divergence_and_never_rises(beta, dtype):
    fit = factorize_convolutive((7 * V).astype(dtype), RANK, SPAN, beta, max_iter=25)
    model = convolved(fit.W, fit.H)
    assert (fit.W.shape, fit.H.shape, fit.W.dtype, fit.H.dtype) == (TRUE_W.shape, TRUE_H.shape, dtype, dtype)
    np.testing.assert_allclose(fit.reconstruct(), model, rtol=1e-4, atol=1e-9)
    np.testing.assert_allclose(fit.reconstruct([1]), convolved(fit.W[..., 1:2], fit.H[1:2]), rtol=1e-4, atol=1e-9)
    np.testing.assert_allclose(fit.W.sum(axis=(0, 1)), 1, rtol=1e-4)
    assert fit.cost[-1] == pytest.approx(divergences(7 * V, model + 1e-9 * 7 * V.mean(), beta).sum(), rel=1e-3)
    assert never_rises(fit.cost, 1e-4 if dtype == np.float32 else 1e-9)


@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
def test_a_step_is_the_textbooks(loss):
    beta = {"is": 0, "kl": 1, "frobenius": 2}[loss]
    W, H = TRUE_W + 0.1, TRUE_H + 0.1
    fit = factorize_convolutive(V, RANK, SPAN, loss, W=W, H=H, max_iter=1)
    delays = [np.eye(V.shape[1], k=lag) for lag in range(SPAN)]

    U = convolved(W, H)
    A, B = V * U ** (beta - 2), U ** (beta - 1)
    W = W * np.array([(A @ (H @ delay).T) / (B @ (H @ delay).T) for delay in delays])
    U = convolved(W, H)
    parts = V * U ** (beta - 2), U ** (beta - 1)
    P, Q = (sum(W[lag].T @ part @ delay.T for lag, delay in enumerate(delays)) for part in parts)
    np.testing.assert_allclose(fit.reconstruct(), convolved(W, H * P / Q), rtol=1e-5)


def test_the_default_start_mostly_finds_whole_events():
    found = 0
    for seed in range(10):
        data, W, _ = events(seed)
        fit = factorize_convolutive(data, RANK, SPAN, seed=seed)
        found += match_templates(W.reshape(-1, RANK), fit.W.reshape(-1, RANK)).similarity.min() > 0.97
    assert found >= 7


@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
@pytest.mark.parametrize("given", [2, 3])
def test_fixed_templates_stay_and_give_their_onsets(loss, given):
    W = 5 * TRUE_W[..., :given] + 1e-3
    fit = factorize_convolutive(V, RANK, SPAN, loss, W=W, fixed=True, restarts=2, max_iter=100)
    np.testing.assert_array_equal(fit.W[..., :given], W)
    assert min(np.corrcoef(fit.H[k], TRUE_H[k])[0, 1] for k in range(given)) > 0.9


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_sparsity_is_as_documented_and_leaves_fewer_onsets(beta):
    decays = np.exp(-np.arange(SPAN) / 3)[:, None, None] * TRUE_W[0]  # which H alone could explain as well
    data = convolved(decays, TRUE_H) + 0.003
    start = {"W": np.eye(SPAN)[0][:, None, None] * TRUE_W[0] + 0.02, "H": np.ones_like(TRUE_H)}
    plain, fit = (factorize_convolutive(data, RANK, SPAN, beta, sparsity=w, max_iter=60, **start) for w in (0, 0.2))
    mean = data.mean()
    penalty = 0.2 * SPAN**0.5 * np.linalg.norm(fit.W.sum(axis=1), axis=0) @ fit.H.sum(axis=1) / mean
    assert fit.penalty[-1] == pytest.approx(mean**beta * penalty)
    assert never_rises(fit.cost)
    spread, plain_spread = (np.mean(f.H.sum(axis=1) / np.linalg.norm(f.H, axis=1)) for f in (fit, plain))
    assert spread < plain_spread


def test_one_lag_is_plain_nmf():
    ours = factorize_convolutive(V, RANK, 1, W=TRUE_W[:1] + 0.1, H=TRUE_H + 0.1, max_iter=10)
    plain = factorize(V, RANK, "kl", W=TRUE_W[0] + 0.1, H=TRUE_H + 0.1, solver="gentle", max_iter=10)
    np.testing.assert_allclose(ours.W[0], plain.W, rtol=1e-6)


@pytest.mark.parametrize("loss", ["kl", "frobenius"])
def test_level_threads_and_sparse_storage_never_matter(loss):
    data = V * (V > 0.01)
    plain = factorize_convolutive(data, RANK, SPAN, loss, max_iter=5, restarts=2, threads=1)
    for form in (data * 2.0**-80, sparse.csr_array(data)):
        other = factorize_convolutive(form, RANK, SPAN, loss, max_iter=5, restarts=2, threads=2)
        np.testing.assert_allclose(other.W, plain.W, atol=1e-5)


def test_missing_entries_are_filled_in():
    seen = np.random.default_rng(0).random(V.shape) > 0.3
    fit = factorize_convolutive(np.where(seen, V, np.nan), RANK, SPAN, weights=seen, restarts=2)
    assert np.linalg.norm((fit.reconstruct() - V)[~seen]) < 0.25 * np.linalg.norm(V[~seen])


@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
@pytest.mark.parametrize("sparsity", [0, 1])
@pytest.mark.parametrize("data", [np.zeros((5, 6)), np.eye(6), np.ones((1, 4))], ids=["zeros", "eye", "row"])
def test_silence_and_excess_rank_stay_finite(loss, sparsity, data):
    fit = factorize_convolutive(np.float32(data), 8, 4, loss, sparsity=sparsity, max_iter=30, tol=0)
    assert np.isfinite([*fit.cost, *fit.W.flat, *fit.H.flat]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"span": 0}, "span is 0"),
        ({"span": 201}, "only 200 columns"),
        ({"span": 100, "rank": 100}, "at most 4096"),
        ({"W": TRUE_W[0]}, r"shape \(6, 30, any\)"),
        ({"W": TRUE_W, "rank": 2}, "rank is 2"),
        ({"fixed": True}, "there is no W"),
        ({"loss": 3, "sparsity": 1}, "no sound update"),
    ],
)
def test_bad_arguments_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        factorize_convolutive(V, **({"rank": RANK, "span": SPAN} | options))
