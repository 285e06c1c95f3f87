"""What `factorize` returns."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..compute.tensors import memory_errors, to_numpy
from .arrays import Array, double, like
from .loop import History
from .views import Data

NEGLIGIBLE = 1e-6  # of the model's total
BATCH_SIZE = 4096  # columns compared at a time, since V may not fit in memory


@dataclass(frozen=True, eq=False, repr=False)
class Fit(History):
    """V ≈ W @ H in V's own units, with the history of the objective.

    W is (F, rank) and H is (rank, N). `cost`, `penalty` and `stopped` are those of `History`.
    `restart_costs` holds the final objective of every restart, and `elapsed` is in seconds.
    """

    W: Array
    H: Array
    restart_costs: np.ndarray
    elapsed: float
    _data: Data = field(compare=False)

    @property
    def history(self) -> History:
        """Without the factors and the data, which are far larger."""
        return History(self.cost, self.penalty, self.stopped)

    @cached_property
    @memory_errors()
    def relative_error(self) -> float:
        """‖V − WH‖ / ‖V‖, weighted as the fit was. It is measured when first asked for."""
        data = replace(self._data, beta=2.0, floor=1e-15)
        W = like(to_numpy(self.W).T, data.V)
        H = like(to_numpy(self.H) / data.scale, data.V)
        error = 0.0
        size = 0.0
        for first in range(0, H.shape[1], BATCH_SIZE):
            columns = slice(first, first + BATCH_SIZE)
            view = data.columns(columns).view()
            size += view.loss(H[:, columns] * 0, W)
            error += view.loss(H[:, columns], W)
        return (error / size) ** 0.5 if size else 0.0

    @property
    def sparsity(self) -> float:
        """Hoyer's (2004) measure of the activations: 0 if each is constant, 1 if each has a single peak."""
        H = double(to_numpy(self.H))
        if H.shape[1] == 1:
            return 0.0
        peaks = np.maximum(H.max(axis=1, keepdims=True), np.finfo(float).tiny)
        H = H / peaks + 1e-100  # so a silent row counts as constant
        norm_ratios = H.sum(axis=1) / np.linalg.norm(H, axis=1)
        highest_ratio = np.sqrt(H.shape[1])
        return float(np.mean(highest_ratio - norm_ratios) / (highest_ratio - 1))

    @property
    def dead(self) -> list[int]:
        """The components that hold under a millionth of the model."""
        shares = double(to_numpy(self.W)).sum(axis=0) * double(to_numpy(self.H)).sum(axis=1)
        return np.flatnonzero(shares <= NEGLIGIBLE * shares.sum()).tolist()

    @property
    def spread(self) -> float:
        """How far the worst restart ended above the best, as a fraction of the best."""
        return float(np.ptp(self.restart_costs) / (abs(self.restart_costs.min()) or 1))

    def __repr__(self) -> str:
        return f"Fit(rank={len(self.H)}, cost={self.cost[-1]:.6g}, n_iter={self.n_iter}, stopped={self.stopped!r})"
