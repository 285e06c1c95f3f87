"""What is built on the solver: Févotte's routines, tensors, graphs, rank selection, the estimator."""

import librosa
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

import audiosep

from support import divergences, never_rises, planted

VECTOR = [[1, 2, 3, 4], [2, 1, 4, 3], [5, 1, 1, 2]], 3, [[1, 2], [2, 1], [1, 1]], [[1, 1, 2, 1], [2, 1, 1, 3]]


def test_fevottes_routines_match_the_test_vector():
    np.testing.assert_allclose(audiosep.nmf_is(*VECTOR)[2], [2.783439, 1.301625, 1.233894], atol=1e-6)
    W, H, cost, penalised = audiosep.nmf_is_smooth(*VECTOR, 1)
    np.testing.assert_allclose(penalised, [4.022238, 1.902080, 1.762612], atol=1e-6)
    assert cost[-1] == pytest.approx(divergences(VECTOR[0], W @ H, 0).sum())


def test_nmf_is_follows_the_published_updates():
    V, (_, W, H) = 1e-12 * planted(noise=0.3)[0], planted(seed=1)
    ours = audiosep.nmf_is(V, 6, W, H)
    for _ in range(5):
        H = H * (W.T @ (V / (W @ H) ** 2)) / (W.T @ (1 / (W @ H)))
        W = W * ((V / (W @ H) ** 2) @ H.T) / ((1 / (W @ H)) @ H.T)
        W, H = W / W.sum(axis=0), H * W.sum(axis=0)[:, None]
    np.testing.assert_allclose(ours[0], W, rtol=1e-9)
    np.testing.assert_allclose(ours[1], H, rtol=1e-9)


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


@pytest.mark.parametrize("weighting", ["binary", "cosine", "gaussian"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_graph_agrees_with_brute_force(weighting, form):
    V = planted(rank=6, shape=(12, 2500))[0]
    distances = cdist(V.T, V.T, "cosine" if weighting == "cosine" else "euclidean") + np.diag(np.full(2500, np.inf))
    near = distances <= np.sort(distances)[:, [4]]
    weights = {"binary": 1.0, "cosine": 1 - distances, "gaussian": np.exp(-(distances**2) / 2)}[weighting]
    expected = np.where((near | near.T) & (weights >= 0.6), weights, 0)
    graph = audiosep.knn_graph(form(V), 5, weighting=weighting, sigma=1, threshold=0.6)
    np.testing.assert_allclose(graph.toarray(), expected, atol=1e-9)


def test_pca_keeps_the_neighbours_of_low_rank_data():
    V = planted(rank=3, shape=(30, 200))[0]
    assert (audiosep.knn_graph(V, pca=3) != audiosep.knn_graph(V)).nnz == 0


@pytest.mark.parametrize("noise", [0, 0.05, 0.3])
@pytest.mark.parametrize("rank", [2, 3, 4, 5, 6])
def test_a_planted_rank_is_found(rank, noise):
    assert audiosep.select_rank(planted(rank, noise=noise, seed=rank)[0], restarts=3).rank == rank


def test_matching_is_one_to_one_where_greed_would_reuse_a_column():
    assert audiosep.match_templates([[1, 1], [0, 0.3]], [[1, 0], [0.1, 1]]).order.tolist() == [0, 1]


def test_a_sweep_trades_error_for_sparsity():
    sweep = audiosep.sweep_penalty(planted(noise=0.1)[0], 3, "sparsity", [0, 0.5, 2], loss="frobenius")
    assert (np.diff([sweep.relative_error, sweep.sparsity]) > 0).all()


@parametrize_with_checks([audiosep.NMF(), audiosep.NMF(2, loss="kl")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_estimator_serves_librosa():
    V = planted()[0]
    W, H = librosa.decompose.decompose(V, transformer=audiosep.NMF(3))
    assert np.linalg.norm(W @ H - V) < 0.01 * np.linalg.norm(V)


@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
def test_partial_fit_learns_what_the_first_batch_lacked(loss):
    _, W, H = planted(shape=(20, 4000))
    H[2, :100] = 1e-3
    model = audiosep.NMF(3, loss=loss)
    first, *later = np.split((W @ H).T, 40) * 3

    def error():
        return np.linalg.norm(model.inverse_transform(model.transform((W @ H).T)).T - W @ H)

    model.partial_fit(first)
    before = error()
    for batch in later:
        model.partial_fit(batch)
    assert error() < before / 3
