"""Where a fit begins. A start is W (F, rank) and H (rank, N), strictly positive, with V's mean taken as one."""

from typing import Any

import numpy as np

from ..compute.tensors import to_numpy
from .arrays import is_sparse
from .clustering import k_means
from .views import Data

INITS = ("random", "nndsvd", "nndsvda", "nndsvdar", "svd", "kmeans")
DETERMINISTIC = ("nndsvd", "nndsvda", "svd")
LEAST_ENTRY = 1e-9
SPARE_VECTORS = 10  # beyond the rank, in the subspace that is iterated
SUBSPACE_ROUNDS = 4

Start = tuple[np.ndarray, np.ndarray]


def start(init: str, data: Data, rank: int, rng: np.random.Generator) -> Start:
    """Templates of unit length, and activations that give the model a mean of one."""
    if init == "random":
        rows, columns = data.V.shape
        W = random_factor(rng, (rows, rank))
        H = random_factor(rng, (rank, columns))
    else:
        V = to_numpy(data.V) / data.scale
        W, H = _from_clusters(V, rank, rng) if init == "kmeans" else _from_svd(V, rank, init, rng)
    W = np.maximum(W, LEAST_ENTRY)
    H = np.maximum(H, LEAST_ENTRY)
    lengths = np.linalg.norm(W, axis=0)
    W = W / lengths
    return W, with_unit_mean(W, H * lengths[:, None])


def random_factor(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return 1 + np.abs(rng.standard_normal(shape))


def with_unit_mean(W: np.ndarray, H: np.ndarray) -> np.ndarray:
    """H, scaled so that W @ H has a mean of one."""
    mean = float(W.mean(axis=0, dtype=float) @ H.mean(axis=1, dtype=float))
    return H / (mean or 1.0)


def truncated_svd(V: Any, rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leading singular triplets of a dense or sparse matrix: (F, rank), (rank,) and (rank, N).

    It uses subspace iteration (Halko, Martinsson & Tropp 2011), always from the same start.
    """
    basis = np.random.default_rng(0).standard_normal((V.shape[1], rank + SPARE_VECTORS)).astype(V.dtype)
    for _ in range(SUBSPACE_ROUNDS):
        basis = V.T @ np.linalg.qr(V @ basis).Q
    basis = np.linalg.qr(V @ basis).Q
    left, values, right = np.linalg.svd((V.T @ basis).T, full_matrices=False)
    return (basis @ left)[:, :rank], values[:rank], right[:rank]


def _from_svd(V: Any, rank: int, init: str, rng: np.random.Generator) -> Start:
    """Absolute singular vectors, or NNDSVD (Boutsidis & Gallopoulos 2008) with its zeros filled in."""
    W = np.zeros((V.shape[0], rank))
    H = np.zeros((rank, V.shape[1]))
    left, values, right = truncated_svd(V, rank)
    for k, (u, value, v) in enumerate(zip(left.T, values, right, strict=True)):
        u, v = (np.abs(u), np.abs(v)) if init == "svd" else _larger_half(u, v)
        balance = np.sqrt((np.linalg.norm(v) + 1e-30) / (np.linalg.norm(u) + 1e-30))
        W[:, k] = np.sqrt(value) * balance * u
        H[k] = np.sqrt(value) / balance * v

    if init == "nndsvda":
        W = np.where(W > 0, W, 1)
        H = np.where(H > 0, H, 1)
    elif init == "nndsvdar":
        W = np.where(W > 0, W, rng.uniform(0, 0.01, W.shape))
        H = np.where(H > 0, H, rng.uniform(0, 0.01, H.shape))
    return W, H


def _larger_half(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positive parts of both vectors or the negative parts, whichever have the larger outer product."""
    positive = np.maximum(u, 0), np.maximum(v, 0)
    negative = np.maximum(-u, 0), np.maximum(-v, 0)
    return max(positive, negative, key=lambda half: float(np.linalg.norm(half[0]) * np.linalg.norm(half[1])))


def _from_clusters(V: Any, rank: int, rng: np.random.Generator) -> Start:
    """Templates are the centres of the columns' shapes, and each column leans on its nearest."""
    sums = np.asarray(V.sum(axis=0)).ravel() + 1e-15
    shapes = V.multiply(1 / sums).tocsc() if is_sparse(V) else V / sums
    clusters = k_means(shapes.T, rank, rng)
    W = shapes @ clusters.mixtures.T
    is_nearest = clusters.labels == np.arange(rank)[:, None]
    return W + 1e-3 / len(W), np.where(is_nearest, 1.1, 0.1) * sums
