import numpy as np
import pytest

import audiosep
from audiosep import factorize
from audiosep.nmf.starts import INITS

from support import planted

LOSSES = {"is": 0, "kl": 1, "frobenius": 2}
V, TRUE_W, TRUE_H = planted(noise=0.1)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("init", INITS)
def test_recovers_planted_factors(loss, init):
    fit = factorize(TRUE_W @ TRUE_H, 3, loss, init=init, max_iter=600)
    assert audiosep.match_templates(TRUE_W, fit.W).similarity.min() > 0.97
    assert fit.relative_error == pytest.approx(
        np.linalg.norm(TRUE_W @ TRUE_H - fit.W @ fit.H) / np.linalg.norm(TRUE_W @ TRUE_H), abs=1e-6
    )


@pytest.mark.parametrize("loss", [*LOSSES, 0.5])
@pytest.mark.parametrize("solver", ["auto", "online"])
@pytest.mark.parametrize(
    "data", [np.zeros((5, 6)), np.eye(6), np.ones((1, 1)), np.pad(V, 20)], ids=["zeros", "eye", "one", "padded"]
)
@pytest.mark.parametrize("init", ["random", "nndsvd", "kmeans"])
def test_silence_and_excess_rank_stay_finite(loss, solver, data, init):
    fit = factorize(np.float32(data), 8, loss, solver=solver, init=init, max_iter=60, tol=0)
    assert np.isfinite([*fit.cost, *fit.W.flat, *fit.H.flat, fit.relative_error, fit.sparsity]).all()
