"""The part of a start that the caller gave, and the way from the caller's units to the solver's and back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, check_integer
from .arrays import Array, floored, like, row_sums
from .checks import check_matrix
from .loop import Factors
from .starts import DETERMINISTIC, Start, with_unit_mean
from .views import Data


@dataclass(frozen=True, eq=False)
class Given:
    """In V's own units."""

    W: np.ndarray  # (F, from none to `rank` columns)
    H: np.ndarray | None
    rank: int

    @classmethod
    def check(cls, W: object, H: object, shape: tuple[int, int], rank: int) -> Given:
        rows, columns = shape
        templates = np.empty((rows, 0)) if W is None else check_matrix("W", W, (rows, None))
        if templates.shape[1] > rank:
            raise InputError(f"W has {templates.shape[1]} columns, but rank is {rank}: raise rank or drop columns")
        activations = None if H is None else check_matrix("H", H, (rank, columns))
        return cls(templates, activations, rank)

    @property
    def count(self) -> int:
        return self.W.shape[1]

    @property
    def is_empty(self) -> bool:
        return self.count == 0 and self.H is None

    @property
    def is_whole(self) -> bool:
        return self.count == self.rank and self.H is not None

    @property
    def lacks_activations(self) -> bool:
        """Then they step first: a guess at H would only spoil the given templates."""
        return self.count > 0 and self.H is None

    def check_restarts(self, restarts: int, init: str = "random") -> None:
        if check_integer("restarts", restarts) == 1:
            return
        if self.is_whole:
            cause = "W and H are given"
        elif init in DETERMINISTIC:
            cause = f"init={init!r} is deterministic"
        else:
            return
        raise InputError(f"restarts is {restarts}, but {cause}, so all would end alike: use a random start")

    def completed(self, guess: Callable[[], Start], scale: float) -> Start:
        """A whole start for V / `scale`. New templates come from `guess`, and are as long as the given ones."""
        if self.H is not None and self.is_whole:
            return self.W, self.H / scale
        guessed_W, guessed_H = guess()
        W = np.hstack([self.W, guessed_W[:, self.count :] * self._typical_length()])
        if self.H is None:
            return W, with_unit_mean(W, guessed_H)
        return W, self.H / scale

    def _typical_length(self) -> float:
        if not self.count:
            return 1.0
        return float(np.linalg.norm(self.W.astype(float), axis=0).mean()) or 1.0


def in_solver_units(W: np.ndarray, H: np.ndarray, data: Data, normalise: bool = True) -> Factors:
    """One component a row. Templates that sum to one keep a start in any units clear of the floor."""
    sums = W.sum(axis=0, dtype=float)[:, None] if normalise else np.ones((len(H), 1))
    templates = W.T / np.where(sums > 0, sums, 1)
    return [floored(like(templates, data.V)), floored(like(H * sums, data.V))]


def in_own_units(
    factors: Factors, scale: float, given: np.ndarray, free: np.ndarray, normalise: bool = True
) -> tuple[Array, Array]:
    """Fixed templates come back as they were given, and the others sum to one if the objective allows."""
    W, H = factors
    sums = row_sums(W) if normalise else like(np.ones((len(W), 1)), W)
    W = W / sums
    H = H * (sums * scale)
    held = np.delete(np.arange(len(W)), free)
    if len(held):
        templates = like(given.T[held], W)
        H[held] /= floored(row_sums(templates) / row_sums(W[held]))
        W[held] = templates
    return W.T, H
