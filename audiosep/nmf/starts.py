"""Where a fit begins. A start is (W, H) for V ≈ W @ H, strictly positive, with V's mean taken as one."""

from typing import Any

import numpy as np

from .arrays import is_sparse, to_numpy
from .clustering import k_means
from .views import Data

INITS = ("random", "nndsvd", "nndsvda", "nndsvdar", "svd", "kmeans")
DETERMINISTIC = ("nndsvd", "nndsvda", "svd")

Start = tuple[np.ndarray, np.ndarray]


def start(init: str, data: Data, rank: int, rng: np.random.Generator) -> Start:
    if init == "random":
        W, H = random_factor(rng, (data.V.shape[0], rank)), random_factor(rng, (rank, data.V.shape[1]))
    else:
        V = to_numpy(data.V) / data.scale
        W, H = _kmeans(V, rank, rng) if init == "kmeans" else _from_svd(V, rank, init, rng)
    W, H = np.maximum(W, 1e-9), np.maximum(H, 1e-9)
    lengths = np.linalg.norm(W, axis=0)
    return W / lengths, with_unit_mean(W / lengths, H * lengths[:, None])


def random_factor(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return 1 + np.abs(rng.standard_normal(shape))


def with_unit_mean(W: np.ndarray, H: np.ndarray) -> np.ndarray:
    """H, scaled so that W @ H has a mean of one."""
    return H / (float(W.mean(axis=0, dtype=float) @ H.mean(axis=1, dtype=float)) or 1.0)


def truncated_svd(V: Any, rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leading singular triplets of a dense or sparse matrix, by subspace iteration from a set start."""
    basis = np.random.default_rng(0).standard_normal((V.shape[1], rank + 10)).astype(V.dtype)
    for _ in range(4):
        basis = V.T @ np.linalg.qr(V @ basis).Q
    basis = np.linalg.qr(V @ basis).Q
    left, values, right = np.linalg.svd((V.T @ basis).T, full_matrices=False)
    return (basis @ left)[:, :rank], values[:rank], right[:rank]


def _from_svd(V: Any, rank: int, init: str, rng: np.random.Generator) -> Start:
    """Absolute singular vectors, or NNDSVD (Boutsidis & Gallopoulos 2008) with its zeros filled in."""
    W, H = np.zeros((V.shape[0], rank)), np.zeros((rank, V.shape[1]))
    left, values, right = truncated_svd(V, rank)
    for k, (u, value, v) in enumerate(zip(left.T, values, right, strict=True)):
        if init == "svd":
            u, v = np.abs(u), np.abs(v)
        else:
            halves = [(np.maximum(sign * u, 0), np.maximum(sign * v, 0)) for sign in (1, -1)]
            u, v = max(halves, key=lambda pair: float(np.linalg.norm(pair[0]) * np.linalg.norm(pair[1])))
        balance = np.sqrt((np.linalg.norm(v) + 1e-30) / (np.linalg.norm(u) + 1e-30))
        W[:, k], H[k] = np.sqrt(value) * balance * u, np.sqrt(value) / balance * v
    if init in ("nndsvda", "nndsvdar"):
        W, H = (np.where(X > 0, X, 1 if init == "nndsvda" else rng.uniform(0, 0.01, X.shape)) for X in (W, H))
    return W, H


def _kmeans(V: Any, rank: int, rng: np.random.Generator) -> Start:
    """Templates are the centres of the columns' shapes, and each column leans on its nearest."""
    sums = np.asarray(V.sum(axis=0)).ravel() + 1e-15
    shapes = V.multiply(1 / sums).tocsc() if is_sparse(V) else V / sums
    clusters = k_means(shapes.T, rank, rng)
    W = shapes @ clusters.mixtures.T
    is_nearest = clusters.labels == np.arange(rank)[:, None]
    return W + 1e-3 / len(W), np.where(is_nearest, 1.1, 0.1) * sums
