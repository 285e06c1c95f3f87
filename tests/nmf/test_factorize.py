from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.decomposition import non_negative_factorization
from sklearn.decomposition._nmf import _beta_divergence

import audiosep
from audiosep import factorize
from audiosep.nmf.momentum import BOLD, GEOMETRIC
from audiosep.nmf.starts import INITS
from audiosep.nmf.views import Data, PanelView, TileView

from support import divergences, never_rises, planted

LOSSES = {"is": 0, "kl": 1, "frobenius": 2}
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
    rng, dtype = np.random.default_rng(rows), np.float32 if single else np.float64
    data, X, Y = (
        rng.gamma(0.5, size=shape).astype(dtype) for shape in [(rows, columns), (rank, columns), (rank, rows)]
    )
    data = Data(
        np.asfortranarray(data) if transposed else data, beta, 0.7, 1e-3, np.floor(2 * data[::-1]) if weighted else None
    )
    for ours, plain in zip(PanelView(data).gradient(X, Y, True), TileView(data).gradient(X, Y, True), strict=True):
        if plain is not None:
            tolerance = 500 * np.finfo(dtype).eps
            np.testing.assert_allclose(np.broadcast_to(ours, np.shape(plain)), plain, tolerance, atol=tolerance)


@given(st.integers(1, 9), st.integers(1, 200), st.sampled_from([np.float32, np.float64]), st.floats(0.1, 0.9))
def test_extrapolation_by_ratios_is_as_documented(rank, columns, dtype, weight):
    X, stepped, previous = np.random.default_rng(columns).lognormal(size=(3, rank, columns)).astype(dtype)
    gentle = stepped * (1 + weight * (np.clip(stepped / previous, 0.5, 2) - 1))
    bold = gentle * (1 + 0.9 * (np.clip(stepped / X, 0.5, 2) - 1))
    for extrapolation, expected in [(GEOMETRIC, gentle), (BOLD, bold * stepped.sum(axis=0) / bold.sum(axis=0))]:
        moved = extrapolation.move(X, np.asfortranarray(stepped), previous, weight)
        np.testing.assert_allclose(moved, expected, rtol=50 * np.finfo(dtype).eps)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("init", INITS)
def test_recovers_planted_factors(loss, init):
    fit = factorize(TRUE_W @ TRUE_H, 3, loss, init=init, max_iter=600)
    assert audiosep.match_templates(TRUE_W, fit.W).similarity.min() > 0.97
    assert fit.relative_error == pytest.approx(
        np.linalg.norm(TRUE_W @ TRUE_H - fit.W @ fit.H) / np.linalg.norm(TRUE_W @ TRUE_H), abs=1e-6
    )


@pytest.mark.parametrize("loss", LOSSES)
def test_extrapolation_beats_plain_updates(loss):
    fast, plain = (factorize(V, 3, loss, solver=solver, max_iter=20, tol=0).cost[-1] for solver in ("auto", "mu"))
    assert fast < plain


@pytest.mark.parametrize("loss", ["is", "kl"])
@pytest.mark.parametrize("seed", range(3))
def test_bold_steps_need_far_fewer_iterations(loss, seed):
    rng = np.random.default_rng(seed)
    data = rng.gamma(0.5, size=(80, 12)) @ rng.gamma(0.5, size=(12, 100)) * rng.gamma(50, 0.02, (80, 100))
    bold, gentle, plain = (
        factorize(data, 12, loss, solver=solver, max_iter=count, tol=0).cost[-1]
        for solver, count in [("auto", 25), ("gentle", 35), ("mu", 100)]
    )
    assert bold < min(gentle, plain)


@pytest.mark.parametrize("seed", range(4))
def test_templates_that_share_no_rows_settle(seed):
    rng = np.random.default_rng(seed)
    W = np.kron(np.eye(8), np.ones((20, 1))) * rng.gamma(1, size=(160, 8))
    data = W @ rng.gamma(0.5, size=(8, 300)) * rng.gamma(20, 0.05, (160, 300))
    fit = factorize(data, 8, "kl", seed=seed)
    polished = factorize(data, 8, "kl", W=fit.W, H=fit.H, solver="mu", max_iter=3, tol=0)
    assert polished.cost[-1] == pytest.approx(fit.cost[-1], rel=1e-3)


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


@pytest.mark.parametrize("loss", [*LOSSES, 0.5])
@pytest.mark.parametrize("solver", ["auto", "online"])
@pytest.mark.parametrize(
    "data", [np.zeros((5, 6)), np.eye(6), np.ones((1, 1)), np.pad(V, 20)], ids=["zeros", "eye", "one", "padded"]
)
@pytest.mark.parametrize("init", ["random", "nndsvd", "kmeans"])
def test_silence_and_excess_rank_stay_finite(loss, solver, data, init):
    fit = factorize(np.float32(data), 8, loss, solver=solver, init=init, max_iter=60, tol=0)
    assert np.isfinite([*fit.cost, *fit.W.flat, *fit.H.flat, fit.relative_error, fit.sparsity]).all()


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


def test_penalties_do_what_they_say():
    def overlap(W):
        return np.triu(np.corrcoef(W.T), 1).max()

    plain = factorize(V, 6, "kl")
    assert np.diff(np.log(factorize(V, 6, "kl", smoothness=1).H)).std() < np.diff(np.log(plain.H)).std() / 3
    assert factorize(V, 6, "frobenius", sparsity=3).sparsity > factorize(V, 6, "frobenius").sparsity
    assert overlap(factorize(V, 6, "kl", orthogonality=1e3).W) < overlap(plain.W)
    assert np.linalg.norm(factorize(V, 6, "kl", l2=100).W) < np.linalg.norm(factorize(V, 6, "kl", l2=1e-6).W)


def test_dead_components_are_reported():
    assert factorize(V, 4, W=np.c_[TRUE_W, np.zeros(len(V))], fixed=True).dead == [3]


@pytest.mark.parametrize("loss", LOSSES)
def test_missing_entries_are_ignored_and_filled_in(loss):
    full, known = TRUE_W @ TRUE_H, np.random.default_rng(0).random(V.shape) > 0.3
    known[:, 0] = False
    fit = factorize(np.where(known, full, np.nan), 3, loss, weights=known, max_iter=500, restarts=4)
    assert np.linalg.norm((fit.W @ fit.H - full)[:, 1:]) < 0.03 * np.linalg.norm(full)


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


@pytest.mark.parametrize("loss", LOSSES)
def test_online_fits_a_memory_mapped_file(loss, tmp_path):
    np.save(tmp_path / "V.npy", np.float32(planted(shape=(30, 8000), noise=0.2)[0]))
    data = np.load(tmp_path / "V.npy", mmap_mode="r")
    fit = factorize(data, 3, loss, solver="online", max_iter=25)
    assert fit.cost[-1] < 1.05 * factorize(data, 3, loss).cost[-1]
    assert fit.cost[-1] == pytest.approx(divergences(data, fit.W @ fit.H, LOSSES[loss]).sum(), rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"V": [[1, -2]]}, r"V\[0, 1\] is -2"),
        ({"V": [[1], [np.nan]]}, r"V\[1, 0\] is nan.*weights"),
        ({"V": [[np.inf]]}, r"V\[0, 0\] is inf"),
        ({"V": sparse.csr_array([[0, -1]]), "loss": "kl"}, r"V\[0, 1\] is -1"),
        ({"V": np.ones((0, 3))}, "V is empty"),
        ({"V": [1, 2]}, r"V has shape \(2,\)"),
        ({"V": [[1], [1, 2]]}, "different lengths"),
        ({"V": [[1j]]}, "abs"),
        ({"V": sparse.eye_array(3)}, "sparse.*loss='is'"),
        ({"V": V * 1e200, "loss": 2}, "overflow"),
        ({"rank": 0}, "rank is 0"),
        ({"rank": 2.5}, "rank is 2.5"),
        ({"rank": 10**9}, "rank is 1000000000"),
        ({"loss": "l1"}, "loss is 'l1'"),
        ({"W": np.ones((2, 3))}, r"W has shape \(2, 3\)"),
        ({"H": -TRUE_H}, r"H\[0, 0\]"),
        ({"fixed": True}, "no W"),
        ({"W": TRUE_W, "fixed": [7]}, r"fixed is \[7\]"),
        ({"sparsity": -1}, "sparsity is -1"),
        ({"graph_weight": 1}, "no graph"),
        ({"graph": sparse.eye_array(90, k=1)}, "not symmetric"),
        ({"weights": 0 * V}, "weights are all zero"),
        ({"solver": "hals"}, "'hals' has no sound update with loss=0"),
        ({"solver": "als", "loss": 2, "smoothness": 1}, "'als' has no sound update with smoothness"),
        ({"solver": "online", "l2": 1}, "'online' has no sound update with l2"),
        ({"loss": 3, "sparsity": 1}, "sparsity has no sound update for loss=3"),
        ({"init": "nndsvd", "restarts": 2}, "deterministic"),
        ({"threads": 0}, "threads is 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(audiosep.InputError, match=message):
        factorize(**({"V": V, "rank": 3} | arguments))
