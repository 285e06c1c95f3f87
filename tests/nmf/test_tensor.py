import numpy as np
import pytest

import audiosep

from support import divergences, never_rises


@pytest.mark.parametrize("shape", [(20, 30), (2, 40, 25), (30, 9, 12), (6, 7, 15, 5)])
@pytest.mark.parametrize(
    ("beta", "solver"), [(2, "auto"), (2, "hals"), (2, "als"), (2, "mu"), (1, "auto"), (0, "auto"), (0.5, "mu")]
)
def test_tensors_are_recovered(shape, beta, solver):
    rng, axes = np.random.default_rng(1), "abcd"[: len(shape)]
    formula = ",".join(f"{axis}k" for axis in axes) + f"->{axes}"
    clean = np.einsum(formula, *(rng.gamma(0.7, size=(size, 3)) + 0.02 for size in shape))
    noisy = clean * np.exp(0.02 * rng.standard_normal(shape))
    fit = audiosep.factorize_tensor(noisy, 3, beta, solver=solver, restarts=2, max_iter=400)
    model = np.einsum(formula, *fit.factors)
    np.testing.assert_allclose(fit.reconstruct(), model)
    assert fit.cost[-1] == pytest.approx(divergences(noisy, model, beta).sum(), rel=1e-5)
    assert never_rises(fit.cost)
    assert np.linalg.norm(model - clean) < 0.04 * np.linalg.norm(clean)


@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
def test_a_silent_tensor_stays_finite(loss):
    assert np.abs(audiosep.factorize_tensor(np.zeros((3, 4, 5, 2), np.float32), 3, loss).reconstruct()).max() < 1e-6
