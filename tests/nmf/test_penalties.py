from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import audiosep
from audiosep import factorize
from audiosep.nmf.checks import check_data
from audiosep.nmf.penalties import Penalty
from audiosep.nmf.solvers import choose_solver

from support import divergences, never_rises, planted

PENALTIES = ("smoothness", "sparsity", "l2", "orthogonality", "graph_weight")
V, TRUE_W, TRUE_H = planted(noise=0.1)


def objective(V, fit, beta, graph=None, weights=None, **weight):
    """The documented objective, written out."""
    mean = V.mean() if weights is None else V[weights > 0].mean()
    W, H = fit.W, fit.H / mean
    sums = W.sum(axis=0)
    terms = {
        "smoothness": len(V) * divergences(H[:, :-1], H[:, 1:], 0).sum(),
        "sparsity": sums @ H.sum(axis=1),
        "l2": (W**2).sum() / 2,
        "orthogonality": ((W.T @ W - np.eye(len(H))) ** 2).sum() / 4,
    }
    if graph is not None:
        laplacian = np.diag(graph.sum(axis=1)) - graph.toarray()
        terms["graph_weight"] = sums**2 @ np.diag(H @ laplacian @ H.T) / 2
    loss = (divergences(V / mean + 1e-9, W @ H + 1e-9, beta) * (1 if weights is None else weights)).sum()
    return mean**beta * (loss + sum(value * terms[name] for name, value in weight.items()))


@pytest.mark.parametrize("solver", ["auto", "gentle", "mu"])
@pytest.mark.parametrize("beta", [0, 0.5, 1, 2])
@pytest.mark.parametrize("names", [*combinations(PENALTIES, 1), *combinations(PENALTIES, 2), PENALTIES], ids="+".join)
@given(seed=st.integers(0, 999), strength=st.floats(-3, 1.5), masked=st.booleans(), frames=st.sampled_from([2, 7, 30]))
@settings(max_examples=6)
def test_objective_is_as_documented_and_never_rises(solver, beta, names, seed, strength, masked, frames):
    data = 5 * planted(shape=(11, frames), noise=0.5, seed=seed)[0]
    options = dict.fromkeys(names, 10**strength)
    if "graph_weight" in names:
        options["graph"] = audiosep.knn_graph(data, 3, weighting="gaussian")
    if masked:
        options["weights"] = np.random.default_rng(seed).choice([0, 0.5, 2], data.shape)
    fit = factorize(data, 3, beta, solver=solver, max_iter=6, tol=0, seed=seed, **options)
    assert fit.cost[-1] == pytest.approx(objective(data, fit, beta, **options), rel=1e-7)
    assert never_rises(fit.cost)


@pytest.mark.parametrize("solver", ["hals", "als"])
@given(st.integers(0, 999), st.sampled_from([0, 0.01, 3]), st.sampled_from([0, 0.01, 3]), st.integers(1, 8))
def test_least_squares_solvers_never_rise(solver, seed, sparsity, l2, rank):
    fit = factorize(V, rank, "frobenius", solver=solver, sparsity=sparsity, l2=l2, seed=seed, max_iter=10)
    assert fit.cost[-1] == pytest.approx(objective(V, fit, 2, sparsity=sparsity, l2=l2), rel=1e-7)
    assert never_rises(fit.cost)


def test_penalties_do_what_they_say():
    def overlap(W):
        return np.triu(np.corrcoef(W.T), 1).max()

    plain = factorize(V, 6, "kl")
    assert np.diff(np.log(factorize(V, 6, "kl", smoothness=1).H)).std() < np.diff(np.log(plain.H)).std() / 3
    assert factorize(V, 6, "frobenius", sparsity=3).sparsity > factorize(V, 6, "frobenius").sparsity
    assert overlap(factorize(V, 6, "kl", orthogonality=1e3).W) < overlap(plain.W)
    assert np.linalg.norm(factorize(V, 6, "kl", l2=100).W) < np.linalg.norm(factorize(V, 6, "kl", l2=1e-6).W)


def test_solvers_go_by_what_a_new_penalty_says_of_itself():
    class Unknown(Penalty):
        name = "unknown"

    class Linear(Unknown):
        suits_least_squares = True

    data = check_data(V, "frobenius")
    assert choose_solver("auto", data, [Linear(1)]).least_squares
    assert not choose_solver("auto", data, [Unknown(1)]).least_squares
    for solver in ("hals", "online"):
        with pytest.raises(audiosep.InputError, match="no sound update with unknown"):
            choose_solver(solver, data, [Unknown(1)])
