import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from audiosep.nmf.clustering import k_means


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@given(st.integers(0, 999), st.sampled_from([2, 100]), st.integers(1, 5))
def test_centres_are_the_weighted_means_of_their_points(form, seed, dimensions, k):
    rng = np.random.default_rng(seed)
    points = rng.random((30, dimensions))
    weights = rng.uniform(0.1, 1, 30)
    clusters = k_means(form(points), k, rng, weights=weights, restarts=3, rounds=100)
    means = [np.average(points[clusters.labels == j], 0, weights[clusters.labels == j]) for j in range(k)]
    np.testing.assert_allclose(clusters.mixtures @ points, means)
    np.testing.assert_allclose(clusters.distances, cdist(means, points, "sqeuclidean"), atol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_restarts_find_clusters_as_tight_as_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((80, 3))
    weights = rng.uniform(0.1, 1, 80)
    ours = k_means(points, 5, rng, weights=weights, restarts=64, rounds=30).distances.min(axis=0) @ weights
    assert ours < 1.01 * KMeans(5, n_init=10, random_state=0).fit(points, sample_weight=weights).inertia_


def test_clusters_that_stay_empty_lie_at_the_mean():
    points = np.array([[1.0], [1.0], [4.0]])
    clusters = k_means(points, 4, np.random.default_rng(0))
    assert sorted((clusters.mixtures @ points).ravel()) == pytest.approx([1, 2, 2, 4])
