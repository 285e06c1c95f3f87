import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audiosep import factorize
from audiosep.nmf.momentum import BOLD, GEOMETRIC, STEERED, Step

from support import planted

LOSSES = {"is": 0, "kl": 1, "frobenius": 2}
V, TRUE_W, TRUE_H = planted(noise=0.1)


@given(st.integers(1, 9), st.integers(1, 200), st.sampled_from([np.float32, np.float64]), st.floats(0.1, 0.9))
def test_extrapolation_by_ratios_is_as_documented(rank, columns, dtype, weight):
    X, stepped, previous = np.random.default_rng(columns).lognormal(size=(3, rank, columns)).astype(dtype)
    gentle = stepped * (1 + weight * (np.clip(stepped / previous, 0.5, 2) - 1))
    bold = gentle * (1 + 0.9 * (np.clip(stepped / X, 0.5, 2) - 1))
    for extrapolation, expected in [(GEOMETRIC, gentle), (BOLD, bold * stepped.sum(axis=0) / bold.sum(axis=0))]:
        moved = extrapolation.move(Step(X, np.asfortranarray(stepped), previous), weight)
        np.testing.assert_allclose(moved, expected, rtol=50 * np.finfo(dtype).eps)


@pytest.mark.parametrize("loss", LOSSES)
def test_extrapolation_beats_plain_updates(loss):
    fast, plain = (factorize(V, 3, loss, solver=solver, max_iter=20, tol=0).cost[-1] for solver in ("auto", "mu"))
    assert fast < plain


@pytest.mark.parametrize("loss", ["is", "kl"])
@pytest.mark.parametrize("seed", range(3))
def test_bold_steps_need_far_fewer_iterations(loss, seed):
    rng = np.random.default_rng(seed)
    data = rng.gamma(0.5, size=(80, 12)) @ rng.gamma(0.5, size=(12, 100)) * rng.gamma(50, 0.02, (80, 100))
    auto, bold, gentle, plain = (
        factorize(data, 12, loss, solver=solver, init="random", max_iter=count, tol=0).cost[-1]
        for solver, count in [("auto", 20), ("bold", 25), ("gentle", 35), ("mu", 100)]
    )
    assert max(auto, bold) < min(gentle, plain)


def test_an_entry_loses_its_momentum_when_its_step_turns():
    previous = np.ones((2, 2))
    stepped = np.array([[1.2, 1.2], [1.0, 1.0]])
    X = np.array([[1.1, 1.25], [1.0, 1.0]])
    moved = STEERED.move(Step(X, stepped, previous, Q=np.ones((2, 1))), 1.0)
    repeats = 0.9 + np.array([0.1 * 1.1 / 1.2, 0])  # the rising entry is lifted, too
    repeated = 1.2 * (1 + repeats * (1.2 / X[0] - 1))
    np.testing.assert_allclose(moved[0] / moved[1], repeated * [1 + 1.1 * 0.2, 1])
    np.testing.assert_allclose(moved.sum(axis=0), 2.2)


@pytest.mark.parametrize("seed", range(4))
def test_templates_that_share_no_rows_settle(seed):
    rng = np.random.default_rng(seed)
    W = np.kron(np.eye(8), np.ones((20, 1))) * rng.gamma(1, size=(160, 8))
    data = W @ rng.gamma(0.5, size=(8, 300)) * rng.gamma(20, 0.05, (160, 300))
    fit = factorize(data, 8, "kl", seed=seed)
    polished = factorize(data, 8, "kl", W=fit.W, H=fit.H, solver="mu", max_iter=3, tol=0)
    assert polished.cost[-1] == pytest.approx(fit.cost[-1], rel=1e-3)
