"""The data as one factor sees it: the only part of the solver that touches every entry of V.

A view holds an (m, n) matrix modelled by Yᵀ @ X, where X is (rank, n) and Y is (rank, m), and gives
the gradient in X. H sees V and W sees Vᵀ, so the same code serves both.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..compute.threads import even_spans, parallel_map, thread_count
from . import losses
from .arrays import Array, double, is_sparse, is_tensor, like, namespace, smallest, total

TILE = 1 << 18  # entries
GPU_TILE = 1 << 26
WORTH_A_THREAD = 6_000_000  # multiply-adds that take longer than waking one


class Gradient(NamedTuple):
    """The gradient Q − P, in non-negative parts. For least squares, Q is `gram @ X` and is left out."""

    P: Array
    Q: Array = None
    gram: Array = None
    cost: float = 0.0


@dataclass(frozen=True)
class Data:
    """What is fitted: V / scale + floor, by the model + floor, under a β-divergence."""

    V: Any
    beta: float
    scale: float
    floor: float
    weights: Array = None

    @property
    def least_squares(self) -> bool:
        return self.beta == 2 and self.weights is None

    def transposed(self) -> "Data":
        return Data(self.V.T, self.beta, self.scale, self.floor, None if self.weights is None else self.weights.T)

    def columns(self, which: slice) -> "Data":
        weights = None if self.weights is None else self.weights[:, which]
        return Data(self.V[:, which], self.beta, self.scale, self.floor, weights)

    def view(self) -> "View":
        if is_sparse(self.V):
            return SparseView(self)
        return TileView(self) if is_tensor(self.V) else PanelView(self)


class View:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.floor = 0.0 if data.least_squares else data.floor  # it cancels there

    def gradient(self, X: Array, Y: Array, costed: bool = False) -> Gradient:
        if not self.data.least_squares:
            P, Q, cost = self._sums(X, Y, costed)
            if self.data.weights is not None:  # leaves an entry as it is where all its data is missing
                P, Q = P + smallest(X) ** 2, Q + smallest(X) ** 2
            return Gradient(P, Y.sum(axis=1)[:, None] if Q is None else Q, cost=cost)
        gram = double(Y) @ double(Y).T
        P, _, cost = self._sums(X, Y, costed=False)
        if costed:
            # ½‖V − U‖² = ½‖V‖² + ½‖U‖² − ⟨V, U⟩ spares a product, until cancellation spoils it.
            cost = self._norm + float((gram * (double(X) @ double(X).T)).sum()) / 2 - total(P * X)
            if cost < self._norm * 10 * namespace(X).finfo(X.dtype).eps ** 0.5:
                cost = self.loss(X, Y)
        return Gradient(P, gram=namespace(X).asarray(gram, dtype=X.dtype), cost=cost)

    @cached_property
    def _norm(self) -> float:
        V = self.data.V
        return self.loss(*(like(np.zeros((1, size)), V) for size in V.shape[::-1]))

    def loss(self, X: Array, Y: Array) -> float:
        return self._sums(X, Y, costed=True)[2]

    def _sums(self, X: Array, Y: Array, costed: bool) -> tuple[Array, Array, float]:
        """Y @ A, Y @ B (None where it needs no pass over the data) and, if `costed`, the loss."""
        raise NotImplementedError


class TileView(View):
    """Plain array code, a few columns at a time: the path for PyTorch."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        V = data.V
        width = max(32, (GPU_TILE if is_tensor(V) and V.device.type != "cpu" else TILE) // len(V))
        tiles = (slice(first, first + width) for first in range(0, V.shape[1], width))
        self._tiles = [(columns, V[:, columns] / data.scale + self.floor) for columns in tiles]

    def _sums(self, X: Array, Y: Array, costed: bool) -> tuple[Array, Array, float]:
        data, xp, cost = self.data, namespace(X), 0.0
        P, Q = xp.empty_like(X), xp.empty_like(X)
        for columns, V in self._tiles:
            U = Y.T @ X[:, columns] + self.floor if costed or not data.least_squares else None
            terms = [V] if data.least_squares else list(losses.parts(V, U, data.beta))
            if costed:
                terms.append(losses.divergence(V, U, data.beta))
            if data.weights is not None:
                terms = [term * data.weights[:, columns] for term in terms]
            cost += total(terms.pop()) if costed else 0
            for out, part in zip((P, Q), terms, strict=False):
                out[:, columns] = Y @ part
        return P, Q, cost


class PanelView(View):
    """One compiled pass, over a copy of V that is laid out for it."""

    def __init__(self, data: Data) -> None:
        from . import kernels

        super().__init__(data)
        self._kernels, self._panels = kernels, _packed(data.V, data.scale, self.floor)
        weights = self._panels[:0] if data.weights is None else _packed(data.weights, 1, 0)
        self._weights = weights.reshape(-1, weights.shape[2])
        self._both = data.weights is not None or data.beta not in (1, 2)  # whether Q takes a product of its own

    def _sums(self, X: Array, Y: Array, costed: bool) -> tuple[Array, Array, float]:
        from ..compute.jit import aligned

        kernels, panels, loss = self._kernels, self._panels, (float(self.data.beta), self.floor, self._both, costed)
        (rank, size), (count, height, width) = X.shape, panels.shape
        X, Y = _padded(X, _fours(rank), count * width), _padded(Y, _fours(rank), height)
        out = np.empty((3, *X.shape), X.dtype)

        def add_up(share: tuple[int, int]) -> None:
            scratch = aligned((6, max(len(X), kernels.ROWS)), X.dtype)
            kernels.dense_gradient(panels, self._weights, X, Y, loss, out, scratch, *share)

        products = 1 if self.data.least_squares else 2 + self._both
        parallel_map(add_up, _shares(count, work=panels.size * (rank + 4) * products // 2))
        cost = float(out[2, 0, :size].sum(dtype=float)) if costed else 0.0
        return out[0, :rank, :size], out[1, :rank, :size] if self._both else None, cost


class SparseView(View):
    """KL and Frobenius on the stored entries alone."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self._V = data.V.tocsc(copy=True)
        self._V.data = self._V.data / data.scale + self.floor

    def _sums(self, X: Array, Y: Array, costed: bool) -> tuple[Array, Array, float]:
        V = self._V
        if self.data.least_squares:
            P = np.ascontiguousarray((V.T @ Y.T).T)
            if not costed:
                return P, None, 0.0
            model = ((double(X) @ double(X).T) * (double(Y) @ double(Y).T)).sum()
            return (P, None, max(float(model + double(V.data) @ double(V.data)) / 2 - total(double(P) * X), 0.0))
        from . import kernels

        x, y = np.ascontiguousarray(X.T), np.ascontiguousarray(Y.T)
        U, P, floor = np.empty_like(V.data), np.zeros_like(x), V.dtype.type(self.floor)
        parallel_map(
            lambda share: kernels.sparse_kl_gradient(V.indptr, V.indices, V.data, x, y, floor, U, P, *share),
            _shares(len(x), work=V.nnz * len(X) * 20),
        )
        if not costed:
            return P.T, None, 0.0
        at_zeros = float(double(X).sum(axis=1) @ double(Y).sum(axis=1) - U.sum(dtype=float)) + self.floor * V.nnz
        return P.T, None, float(losses.kl_divergence(V.data, U).sum(dtype=float)) + at_zeros


def _shares(count: int, work: int) -> list[tuple[int, int]]:
    """range(count) cut into one span a thread. Spans share no sums, so the cut changes no result."""
    threads = max(1, min(thread_count(), count, work // WORTH_A_THREAD))
    return even_spans(count, threads)


def _fours(size: int) -> int:
    return size + -size % 4


def _padded(X: np.ndarray, rows: int, columns: int) -> np.ndarray:
    out = np.zeros((rows, columns), X.dtype)
    out[: len(X), : X.shape[1]] = X
    return out


def _packed(V: np.ndarray, scale: float, floor: float) -> np.ndarray:
    from ..compute.jit import aligned
    from . import kernels

    number, width = V.dtype.type, kernels.BYTES // V.itemsize
    panels = aligned((-(-V.shape[1] // width), _fours(len(V))), V.dtype)
    parallel_map(
        lambda share: kernels.pack(V, number(scale), number(floor), panels, *share), _shares(len(panels), V.size * 30)
    )
    return panels
