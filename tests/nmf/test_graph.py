import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import audiosep

from support import planted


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
