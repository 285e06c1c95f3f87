"""Nearest-neighbour graphs over the columns of a matrix."""

from typing import Any

import numpy as np

from ..compute.threads import parallel_map, using_threads
from ..errors import check_choice, check_integer, check_number
from .arrays import is_sparse, squared_lengths, to_numpy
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

    "binary" and "gaussian" find neighbours by Euclidean distance, and "cosine" by angle. Gaussian
    weights are exp(−distance² / 2σ²), where σ defaults to the neighbours' root mean square distance.
    `pca` first reduces the columns to that many dimensions. Weights under `threshold` are dropped.

    >>> knn_graph([[0.0, 1.0, 5.0]], n_neighbors=1).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    """
    from scipy import sparse

    V = to_numpy(as_floats("V", V))
    size, scale = V.shape[1], check_entries("V", V) / np.prod(V.shape) or 1.0
    count = min(check_integer("n_neighbors", n_neighbors), size - 1)
    check_choice("weighting", weighting, WEIGHTINGS)
    with using_threads(threads):
        points = _points(V / V.dtype.type(scale), weighting == "cosine", pca and check_integer("pca", pca))
        neighbours, squares = _nearest(points, count)
    if weighting == "gaussian":
        variance = squares.sum() / (squares.size or 1) if sigma is None else (check_number("sigma", sigma) / scale) ** 2
        weights = np.exp(-squares / (2 * variance or 1e-30))
    else:
        weights = np.maximum(1 - squares / 2, 0) if weighting == "cosine" else np.ones_like(squares)
    weights[weights < check_number("threshold", threshold)] = 0
    graph = sparse.csr_array((weights.ravel(), neighbours.ravel(), np.arange(size + 1) * count), (size, size))
    return graph.maximum(graph.T)


def _points(V: Any, unit_length: bool, dimensions: int | None) -> Any:
    """One row a column of V. Dense ones are centred, which keeps distances accurate."""
    points = V.T
    if unit_length:
        inverse = 1 / np.sqrt(squared_lengths(points) + 1e-30)[:, None]
        points = points.multiply(inverse).tocsr() if is_sparse(points) else points * inverse
    if not is_sparse(points):
        points = points - points.mean(axis=0)
    return points @ truncated_svd(points, dimensions)[2].T if dimensions else points


def _nearest(points: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `count` nearest others and their squared distances, a block of points at a time."""
    size, halves = points.shape[0], squared_lengths(points) / 2
    groups, height = -(-size // GROUP), max(BLOCK // size, 32)

    def search(first: int) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(first, min(first + height, size))
        products = points[rows] @ points.T
        far = np.full((len(rows), groups * GROUP), np.inf, points.dtype)
        np.subtract(halves, products.toarray() if is_sparse(products) else products, out=far[:, :size])
        far[rows - first, rows] = np.inf
        # The nearest lie in the groups with the nearest members, and minima are far quicker than sorting.
        best = _lowest(far.reshape(len(rows), GROUP, groups).min(axis=1), count)
        candidates = (best[:, :, None] + np.arange(GROUP) * groups).reshape(len(rows), -1)
        found = np.take_along_axis(candidates, _lowest(np.take_along_axis(far, candidates, 1), count), 1)
        return found, np.maximum(2 * (np.take_along_axis(far, found, 1) + halves[rows, None]), 0)

    neighbours, squares = zip(*parallel_map(search, range(0, size, height)), strict=True)
    return np.concatenate(neighbours), np.concatenate(squares)


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, min(count, values.shape[1] - 1), axis=1)[:, :count]
