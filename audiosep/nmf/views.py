"""The data as one factor sees it: the only part of the solver that touches every entry of V.

A view holds an (m, n) matrix modelled by Yᵀ @ X, where X is (rank, n) and Y is (rank, m), and gives
the gradient in X. H sees V and W sees Vᵀ, so the same code serves both.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..compute.tensors import is_tensor
from ..compute.threads import even_spans, parallel_map, thread_count
from . import losses
from .arrays import Array, Number, double, is_sparse, like, namespace, row_sums, smallest, total

CPU_TILE = 1 << 18  # entries
GPU_TILE = 1 << 26
LEAST_TILE_WIDTH = 32

# Work is counted in multiply-adds of the dense kernel.
WORTH_A_THREAD = 6_000_000  # takes longer than waking one
SPARSE_WORK = 20  # for a stored entry and a component
PACKING_WORK = 30  # for an entry


class Gradient(NamedTuple):
    """The gradient Q − P, in non-negative parts of the factor's shape.

    Q may have a single column. For least squares it is `gram @ X`, and is left out.
    """

    P: Array
    Q: Array = None
    gram: Array = None  # (rank, rank)
    cost: Number = 0.0

    def positive_part(self, X: Array) -> Array:
        """Q, also where it was left out."""
        return self.gram @ X if self.Q is None else self.Q


@dataclass(frozen=True)
class Data:
    """What is fitted: V / scale + floor, by the model + floor, under a β-divergence."""

    V: Any
    beta: float
    scale: float
    floor: float
    weights: Array = None  # of V's shape

    @property
    def least_squares(self) -> bool:
        return self.beta == 2 and self.weights is None

    @property
    def cost_unit(self) -> float:
        """What turns the cost of the scaled data into that of V itself."""
        return self.scale**self.beta

    def transposed(self) -> Data:
        weights = None if self.weights is None else self.weights.T
        return replace(self, V=self.V.T, weights=weights)

    def columns(self, which: slice) -> Data:
        weights = None if self.weights is None else self.weights[:, which]
        return replace(self, V=self.V[:, which], weights=weights)

    def view(self) -> View:
        if is_sparse(self.V):
            return SparseView(self)
        return TileView(self) if is_tensor(self.V) else PanelView(self)


class View:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.floor = 0.0 if data.least_squares else data.floor  # it cancels there

    def gradient(self, X: Array, Y: Array, costed: bool = False) -> Gradient:
        """The gradient in X and, if `costed`, the loss."""
        if self.data.least_squares:
            return self._least_squares_gradient(X, Y, costed)
        P, Q, _, cost = self._sums(X, Y, costed)
        if Q is None:  # KL's second part is one everywhere
            Q = row_sums(Y)
        if self.data.weights is not None:  # leaves an entry as it is where all its data is missing
            P = P + smallest(X) ** 2
            Q = Q + smallest(X) ** 2
        return Gradient(P, Q, cost=cost)

    def loss(self, X: Array, Y: Array) -> float:
        return float(self._sums(X, Y, costed=True).cost)

    def _least_squares_gradient(self, X: Array, Y: Array, costed: bool) -> Gradient:
        xp = namespace(X)
        gram = _gram(Y) if costed else Y @ Y.T  # only the cost needs double precision
        P = self._sums(X, Y, costed=False).P
        cost = 0.0
        if costed:
            # ½‖V − U‖² = ½‖V‖² + ½‖U‖² − ⟨V, U⟩ spares a product, until cancellation spoils it.
            cost = float(self._loss_of_silence + (gram * _gram(X)).sum() / 2 - total(P * X))
            if cost < self._loss_of_silence * 10 * xp.finfo(X.dtype).eps ** 0.5:
                cost = self.loss(X, Y)
        return Gradient(P, gram=xp.asarray(gram, dtype=X.dtype), cost=cost)

    @cached_property
    def _loss_of_silence(self) -> float:
        V = self.data.V
        rows, columns = V.shape
        return self.loss(like(np.zeros((1, columns)), V), like(np.zeros((1, rows)), V))

    def _sums(self, X: Array, Y: Array, costed: bool) -> Gradient:
        """For the loss's parts A and B: Y @ A, Y @ B unless it needs no pass, and the loss if `costed`."""
        raise NotImplementedError


class TileView(View):
    """Plain array code, a few columns at a time: the path for PyTorch."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        V = data.V
        on_gpu = is_tensor(V) and V.device.type != "cpu"
        width = max(LEAST_TILE_WIDTH, (GPU_TILE if on_gpu else CPU_TILE) // len(V))
        tiles = [slice(first, first + width) for first in range(0, V.shape[1], width)]
        self._tiles = [(columns, V[:, columns] / data.scale + self.floor) for columns in tiles]

    def _sums(self, X: Array, Y: Array, costed: bool) -> Gradient:
        data = self.data
        P = namespace(X).empty_like(X)
        Q = namespace(X).empty_like(X)
        cost = 0.0
        for columns, V in self._tiles:
            needs_model = costed or not data.least_squares
            U = Y.T @ X[:, columns] + self.floor if needs_model else None
            if costed:
                cost = cost + total(self._weighted(losses.divergence(V, U, data.beta), columns))
            if data.least_squares:
                P[:, columns] = Y @ V
            else:
                A, B = losses.parts(V, U, data.beta)
                P[:, columns] = Y @ self._weighted(A, columns)
                Q[:, columns] = Y @ self._weighted(B, columns)
        return Gradient(P, None if data.least_squares else Q, cost=cost)

    def _weighted(self, term: Array, columns: slice) -> Array:
        return term if self.data.weights is None else term * self.data.weights[:, columns]


class PanelView(View):
    """One compiled pass, over a copy of V in panels: (panels, rows, one vector of columns)."""

    def __init__(self, data: Data) -> None:
        from ..compute.jit import aligned
        from . import kernels

        super().__init__(data)
        self._aligned = aligned
        self._kernels = kernels
        self._panels = _packed(data.V, data.scale, self.floor)
        weights = self._panels[:0] if data.weights is None else _packed(data.weights, scale=1, floor=0)
        self._weights = weights.reshape(-1, weights.shape[2])
        self._with_q = data.weights is not None or data.beta not in (1, 2)  # Q takes a product of its own

    def _sums(self, X: Array, Y: Array, costed: bool) -> Gradient:
        rank, columns = X.shape
        count, height, width = self._panels.shape
        X = padded(X, in_fours(rank), count * width)
        Y = padded(Y, in_fours(rank), height)
        out = np.empty((3, *X.shape), X.dtype)
        loss = (float(self.data.beta), self.floor, self._with_q, costed)

        def add_up(span: tuple[int, int]) -> None:
            scratch = self._aligned((6, max(len(X), self._kernels.ROWS)), X.dtype)
            self._kernels.dense_gradient(self._panels, self._weights, X, Y, loss, out, scratch, *span)

        parallel_map(add_up, _spans_for_threads(count, self._work(rank)))
        P = out[0, :rank, :columns]
        Q = out[1, :rank, :columns] if self._with_q else None
        cost = float(out[2, 0, :columns].sum(dtype=float)) if costed else 0.0
        return Gradient(P, Q, cost=cost)

    def _work(self, rank: int) -> int:
        products = 1  # P
        if not self.data.least_squares:
            products += 1  # the model
        if self._with_q:
            products += 1
        return self._panels.size * (rank + 4) * products // 2


class SparseView(View):
    """KL and Frobenius on the stored entries alone."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self._V = data.V.tocsc(copy=True)
        self._V.data = self._V.data / data.scale + self.floor

    def _sums(self, X: Array, Y: Array, costed: bool) -> Gradient:
        return self._frobenius_sums(X, Y, costed) if self.data.least_squares else self._kl_sums(X, Y, costed)

    def _frobenius_sums(self, X: Array, Y: Array, costed: bool) -> Gradient:
        P = np.ascontiguousarray((self._V.T @ Y.T).T)
        if not costed:
            return Gradient(P)
        model_squares = (_gram(X) * _gram(Y)).sum()
        data_squares = double(self._V.data) @ double(self._V.data)
        cost = float(model_squares + data_squares) / 2 - total(double(P) * X)
        return Gradient(P, cost=max(cost, 0.0))

    def _kl_sums(self, X: Array, Y: Array, costed: bool) -> Gradient:
        from .kernels import sparse_kl_gradient

        V = self._V
        Xt = np.ascontiguousarray(X.T)
        Yt = np.ascontiguousarray(Y.T)
        Pt = np.zeros_like(Xt)
        U = np.empty_like(V.data)  # the model at the stored entries

        def add_up(span: tuple[int, int]) -> None:
            sparse_kl_gradient(V.indptr, V.indices, V.data, Xt, Yt, V.dtype.type(self.floor), U, Pt, *span)

        parallel_map(add_up, _spans_for_threads(len(Xt), V.nnz * len(X) * SPARSE_WORK))
        if not costed:
            return Gradient(Pt.T)
        # Where V is zero, the divergence is the model itself.
        model_sum = double(X).sum(axis=1) @ double(Y).sum(axis=1)
        at_zeros = float(model_sum - U.sum(dtype=float)) + self.floor * V.nnz
        at_entries = float(losses.kl_divergence(V.data, U).sum(dtype=float))
        return Gradient(Pt.T, cost=at_entries + at_zeros)


def _gram(X: Array) -> Array:
    X = double(X)
    return X @ X.T  # BLAS sees that it is symmetric, and does half


def _spans_for_threads(count: int, work: int) -> list[tuple[int, int]]:
    """range(count) cut into one span a thread. Spans share no sums, so the cut changes no result."""
    if work < 2 * WORTH_A_THREAD:
        return [(0, count)]
    threads = min(thread_count(), count, work // WORTH_A_THREAD)
    return even_spans(count, threads)


def in_fours(size: int) -> int:
    """The kernel takes four rows at a time."""
    return 4 * math.ceil(size / 4)


def padded(X: np.ndarray, rows: int, columns: int) -> np.ndarray:
    out = np.zeros((rows, columns), X.dtype)
    out[: len(X), : X.shape[1]] = X
    return out


def _packed(V: np.ndarray, scale: float, floor: float) -> np.ndarray:
    """V / scale + floor in panels."""
    from ..compute.jit import aligned
    from ..compute.lanes import BYTES
    from .kernels import pack

    rows, columns = V.shape
    width = BYTES // V.itemsize
    panels = aligned((math.ceil(columns / width), in_fours(rows)), V.dtype)
    number = V.dtype.type

    def fill(span: tuple[int, int]) -> None:
        pack(V, number(scale), number(floor), panels, aligned((2, width), V.dtype), *span)

    parallel_map(fill, _spans_for_threads(len(panels), V.size * PACKING_WORK))
    return panels
