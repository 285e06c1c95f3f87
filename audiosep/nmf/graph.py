"""Nearest-neighbour graphs over the columns of a matrix."""

import math
from typing import Any

import numpy as np

from ..compute.tensors import to_numpy
from ..compute.threads import parallel_map, using_threads
from ..errors import check_choice, check_integer, check_number
from .arrays import is_sparse, squared_lengths
from .checks import as_floats, check_entries
from .starts import truncated_svd

WEIGHTINGS = ("binary", "cosine", "gaussian")
BLOCK = 1 << 22  # distances held at a time by each thread
GROUP = 64  # candidates are ruled out this many at a time, by their best


def knn_graph(
    V: Any,
    n_neighbors: int = 5,
    *,
    weighting: str = "binary",
    sigma: float | None = None,
    pca: int | None = None,
    threshold: float = 0,
    threads: int | None = None,
) -> Any:
    """A sparse, symmetric (N, N) graph that links each column of V to its nearest, for `graph=`.

    Parameters
    ----------
    V : (F, N) array, SciPy sparse matrix or PyTorch tensor.
    n_neighbors : How many others each column links to.
    weighting : "binary" and "gaussian" find neighbours by Euclidean distance, and "cosine" by angle.
    sigma : Gaussian weights are exp(−distance² / 2σ²). By default σ is the neighbours' root mean square distance.
    pca : First reduce the columns to this many dimensions.
    threshold : Weights under it are dropped.
    threads : Defaults to the CPUs available. It never changes the result.

    Examples
    --------
    >>> knn_graph([[0.0, 1.0, 5.0]], n_neighbors=1).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    """
    from scipy import sparse

    V = to_numpy(as_floats("V", V))
    size = V.shape[1]
    scale = check_entries("V", V) / np.prod(V.shape) or 1.0
    count = min(check_integer("n_neighbors", n_neighbors), size - 1)
    check_choice("weighting", weighting, WEIGHTINGS)
    dimensions = check_integer("pca", pca) if pca else None

    with using_threads(threads):
        points = _points(V / V.dtype.type(scale), unit_length=weighting == "cosine", dimensions=dimensions)
        neighbours, squared_distances = _nearest(points, count)

    if weighting == "binary":
        weights = np.ones_like(squared_distances)
    elif weighting == "cosine":
        weights = np.maximum(1 - squared_distances / 2, 0)
    else:
        weights = _gaussian(squared_distances, None if sigma is None else check_number("sigma", sigma) / scale)
    weights[weights < check_number("threshold", threshold)] = 0

    row_starts = np.arange(size + 1) * count
    graph = sparse.csr_array((weights.ravel(), neighbours.ravel(), row_starts), (size, size))
    return graph.maximum(graph.T)


def _gaussian(squared_distances: np.ndarray, sigma: float | None) -> np.ndarray:
    mean_square = squared_distances.sum() / (squared_distances.size or 1)
    variance = mean_square if sigma is None else sigma**2
    return np.exp(-squared_distances / (2 * variance or 1e-30))


def _points(V: Any, unit_length: bool, dimensions: int | None) -> Any:
    """One row a column of V. Dense ones are centred, which keeps distances accurate."""
    points = V.T
    if unit_length:
        inverse_lengths = 1 / np.sqrt(squared_lengths(points) + 1e-30)[:, None]
        points = points.multiply(inverse_lengths).tocsr() if is_sparse(points) else points * inverse_lengths
    if not is_sparse(points):
        points = points - points.mean(axis=0)
    if dimensions:
        _, _, axes = truncated_svd(points, dimensions)
        points = points @ axes.T
    return points


def _nearest(points: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `count` nearest others and their squared distances, both (points, count)."""
    size = points.shape[0]
    half_lengths = squared_lengths(points) / 2
    groups = math.ceil(size / GROUP)
    height = max(BLOCK // size, 32)

    def search(first: int) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(first, min(first + height, size))
        products = points[rows] @ points.T
        if is_sparse(products):
            products = products.toarray()
        # ½‖b‖² − ⟨a, b⟩ orders the points b as their distances from a do.
        remoteness = np.full((len(rows), groups * GROUP), np.inf, points.dtype)
        np.subtract(half_lengths, products, out=remoteness[:, :size])
        remoteness[rows - first, rows] = np.inf

        # The nearest lie in the groups with the nearest members, and minima are far quicker than sorting.
        best_groups = _lowest(remoteness.reshape(len(rows), GROUP, groups).min(axis=1), count)
        candidates = (best_groups[:, :, None] + np.arange(GROUP) * groups).reshape(len(rows), -1)
        best_candidates = _lowest(np.take_along_axis(remoteness, candidates, axis=1), count)
        neighbours = np.take_along_axis(candidates, best_candidates, axis=1)
        squared_distances = 2 * (np.take_along_axis(remoteness, neighbours, axis=1) + half_lengths[rows, None])
        return neighbours, np.maximum(squared_distances, 0)

    neighbours, squared_distances = zip(*parallel_map(search, range(0, size, height)), strict=True)
    return np.concatenate(neighbours), np.concatenate(squared_distances)


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of each row's `count` lowest values."""
    return np.argpartition(values, min(count, values.shape[1] - 1), axis=1)[:, :count]
