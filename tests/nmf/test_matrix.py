import numpy as np
import pytest
from sklearn.decomposition import non_negative_factorization
from sklearn.decomposition._nmf import _beta_divergence

from audiosep import factorize

from support import never_rises, planted

LOSSES = {"is": 0, "kl": 1, "frobenius": 2}
V, TRUE_W, TRUE_H = planted(noise=0.1)


@pytest.mark.parametrize("beta", [-0.5, 0, 0.5, 1, 1.5, 2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cost_is_scikit_learns_and_falls(beta, dtype):
    fit = factorize((7 * V).astype(dtype), 3, beta, max_iter=30)
    assert fit.W.dtype == fit.H.dtype == dtype
    assert fit.cost[-1] == pytest.approx(_beta_divergence(7 * V, np.float64(fit.W), np.float64(fit.H), beta), rel=2e-4)
    assert never_rises(fit.cost, 1e-4 if dtype == np.float32 else 1e-9)


def test_plain_kl_steps_are_scikit_learns():
    _, W, H = planted(seed=1)
    fit = factorize(V, 3, "kl", W=W, H=H, solver="mu", max_iter=10, tol=0)
    options = {"init": "custom", "solver": "mu", "beta_loss": 1, "max_iter": 10, "tol": 0}
    activations, templates, _ = non_negative_factorization(V.T, H.T.copy(), W.T.copy(), **options)
    np.testing.assert_allclose(fit.W @ fit.H, (activations @ templates).T, rtol=1e-5)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("fixed", [True, 2, [0, 1], [True, True]])
def test_fixed_templates_stay_and_the_rest_are_learned(loss, fixed):
    given_W = 30 * TRUE_W[:, :2]
    fit = factorize(TRUE_W @ TRUE_H, 3, loss, W=given_W, fixed=fixed, max_iter=500)
    np.testing.assert_array_equal(fit.W[:, :2], 30 * TRUE_W[:, :2])
    np.testing.assert_array_equal(given_W, 30 * TRUE_W[:, :2])
    assert np.linalg.norm(fit.W @ fit.H - TRUE_W @ TRUE_H) < 0.02 * np.linalg.norm(V)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("level", [2.0**-80, 2.0**80])
def test_level_never_matters(loss, level):
    plain, scaled = (factorize(np.float32(V * gain), 3, loss, smoothness=0.01, sparsity=0.1) for gain in (1, level))
    np.testing.assert_allclose(scaled.W, plain.W, rtol=1e-5)
    np.testing.assert_allclose(scaled.H / np.float32(level), plain.H, rtol=1e-5)


@pytest.mark.parametrize("options", [{"loss": "is"}, {"loss": "frobenius"}, {"loss": 0.5}, {"restarts": 3}])
def test_threads_never_change_the_result(options):
    data = np.float32(planted(shape=(500, 1500), noise=0.3)[0])
    one, many = (factorize(data, 16, max_iter=6, threads=threads, **options) for threads in (1, 3))
    np.testing.assert_array_equal(one.H, many.H)
    np.testing.assert_array_equal(one.cost, many.cost)


def test_says_why_it_stopped():
    seen = []
    early, late = factorize(V, 3, progress=lambda *step: seen.append(step)), factorize(V, 3, max_iter=150, tol=0)
    assert (early.stopped, late.stopped, late.n_iter) == ("converged", "max_iter", 150)
    assert seen == list(enumerate(early.cost))[1:]


def test_restarts_keep_the_best():
    fit = factorize(V, 5, restarts=4, max_iter=15)
    assert fit.cost[-1] == fit.restart_costs.min() < fit.restart_costs.max()
    assert fit.spread == pytest.approx(fit.restart_costs.max() / fit.cost[-1] - 1)


def test_dead_components_are_reported():
    assert factorize(V, 4, W=np.c_[TRUE_W, np.zeros(len(V))], fixed=True).dead == [3]


@pytest.mark.parametrize("loss", LOSSES)
def test_missing_entries_are_ignored_and_filled_in(loss):
    full, known = TRUE_W @ TRUE_H, np.random.default_rng(0).random(V.shape) > 0.3
    known[:, 0] = False
    fit = factorize(np.where(known, full, np.nan), 3, loss, weights=known, max_iter=500, restarts=4)
    assert np.linalg.norm((fit.W @ fit.H - full)[:, 1:]) < 0.03 * np.linalg.norm(full)
