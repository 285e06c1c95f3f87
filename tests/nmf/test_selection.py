import numpy as np
import pytest

import audiosep

from support import divergences, planted


@pytest.mark.parametrize("noise", [0, 0.05, 0.3])
@pytest.mark.parametrize("rank", [2, 3, 4, 5, 6])
def test_a_planted_rank_is_found(rank, noise):
    assert audiosep.select_rank(planted(rank, noise=noise, seed=rank)[0], restarts=3).rank == rank


def test_matching_is_one_to_one_where_greed_would_reuse_a_column():
    assert audiosep.match_templates([[1, 1], [0, 0.3]], [[1, 0], [0.1, 1]]).order.tolist() == [0, 1]


def test_a_sweep_trades_error_for_sparsity():
    sweep = audiosep.sweep_penalty(planted(noise=0.1)[0], 3, "sparsity", [0, 0.5, 2], loss="frobenius")
    assert (np.diff([sweep.relative_error, sweep.sparsity]) > 0).all()


def test_a_sweep_trades_divergence_for_smoothness():
    V = planted(noise=0.3)[0]
    options = {"loss": "kl", "sparsity": 0.1}
    sweep = audiosep.sweep_penalty(V, 3, "smoothness", [0, 0.01, 0.1], **options)
    assert (np.diff([sweep.divergence, -sweep.unweighted_penalty]) > 0).all()

    fit = audiosep.factorize(V, 3, smoothness=0.1, **options)
    roughness = divergences(fit.H[:, :-1], fit.H[:, 1:], beta=0).sum()
    assert sweep.divergence[-1] == pytest.approx(divergences(V, fit.W @ fit.H, beta=1).sum())
    assert sweep.weighted_penalty[-1] == pytest.approx(0.1 * len(V) * roughness * V.mean())
