"""Weighted k-means (Lloyd 1982), seeded by k-means++ (Arthur & Vassilvitskii 2007)."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import is_sparse, squared_lengths


class Clusters(NamedTuple):
    """Both are (k, points). The centres are `mixtures @ points`, and `distances` to them are squared."""

    mixtures: np.ndarray
    distances: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        """Each point's nearest centre."""
        return self.distances.argmin(axis=0)


def k_means(
    points: Any,
    k: int,
    rng: np.random.Generator,
    *,
    weights: np.ndarray | None = None,
    restarts: int = 1,
    rounds: int = 10,
) -> Clusters:
    """The best of `restarts` clusterings of `points` (points, dimensions), dense or sparse, into `k`.

    `rng` draws the seeds, `weights` (points,) say how much each point counts, and `rounds` limits each run.
    A cluster that is left empty starts again from the mean of all the points.
    """
    count, dimensions = points.shape
    weights = np.ones(count, points.dtype) if weights is None else weights
    few_points = count < min(dimensions, restarts * k * rounds)
    space = _GramSpace(points) if few_points and not is_sparse(points) else _Space(points)

    # All the restarts run at once: distances and mixtures are (restarts, k, points).
    distances = _distances_to_seeds(space, weights, k, restarts, rng)
    labels = distances.argmin(axis=1)
    for _ in range(rounds):
        mixtures = _mixtures(labels, weights, k)
        distances = space.distances_to_means(mixtures.reshape(-1, count)).reshape(mixtures.shape)
        previous_labels = labels
        labels = distances.argmin(axis=1)
        if np.array_equal(labels, previous_labels):
            break
    best = np.argmin(distances.min(axis=1) @ weights)
    return Clusters(mixtures[best], distances[best])


class _Space:
    """Squared distances, (centres, points), from centres that are points or weighted means of them."""

    def __init__(self, points: Any) -> None:
        self.points = points
        self.lengths = squared_lengths(points)

    def distances_to_points(self, chosen: np.ndarray) -> np.ndarray:
        centres = self.points[chosen]
        return self._distances_to(centres.toarray() if is_sparse(centres) else centres)

    def distances_to_means(self, mixtures: np.ndarray) -> np.ndarray:
        return self._distances_to(mixtures @ self.points)

    def _distances_to(self, centres: np.ndarray) -> np.ndarray:
        return self._from_products((self.points @ centres.T).T, squared_lengths(centres))

    def _from_products(self, products: np.ndarray, centre_lengths: np.ndarray) -> np.ndarray:
        return np.maximum(self.lengths - 2 * products + centre_lengths[:, None], 0)


class _GramSpace(_Space):
    """The same from the points' inner products alone, which is quicker for a few points of many dimensions."""

    def __init__(self, points: np.ndarray) -> None:
        self.gram = points @ points.T
        self.lengths = np.diag(self.gram)

    def distances_to_points(self, chosen: np.ndarray) -> np.ndarray:
        return self._from_products(self.gram[chosen], self.lengths[chosen])

    def distances_to_means(self, mixtures: np.ndarray) -> np.ndarray:
        products = mixtures @ self.gram
        return self._from_products(products, np.sum(products * mixtures, axis=1))


def _distances_to_seeds(
    space: _Space, weights: np.ndarray, k: int, restarts: int, rng: np.random.Generator
) -> np.ndarray:
    """For each restart, k points are drawn by weight and by squared distance from the earlier ones."""
    distances = []
    nearest = np.inf
    chances = weights
    for _ in range(k):
        seeds = np.argmax(chances / rng.exponential(size=(restarts, len(weights))), axis=1)
        distances.append(space.distances_to_points(seeds))
        nearest = np.minimum(nearest, distances[-1])
        chances = weights * nearest
    return np.stack(distances, axis=1)


def _mixtures(labels: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Each point's share in each cluster's mean, from labels (restarts, points)."""
    members = labels[:, None, :] == np.arange(k)[:, None]
    mixtures = np.where(members, weights, 0)
    mixtures[~mixtures.any(axis=2)] = weights
    mixtures /= mixtures.sum(axis=2, keepdims=True)
    return mixtures
