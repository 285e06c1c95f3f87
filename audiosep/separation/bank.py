"""A bank is the templates of one fit, with what it takes to find their activations anywhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..nmf import Fit, History, factorize
from ..nmf.graph import knn_graph
from ..nmf.losses import BETAS
from ..nmf.penalties import Smoothness, Sparsity
from ..nmf.projection import project
from ..nmf.views import Data
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Bank:
    templates: np.ndarray  # (span × bands, rank), each summing to one
    loss: str
    level: float  # the mean of what was fitted, which the floor and the penalties are relative to
    floor: float
    smoothness: float = 0
    sparsity: float = 0
    span: int = 1  # frames in a template
    stages: tuple[tuple[str, History], ...] = ()  # the named fits that made it
    iterations: int = 20  # to find activations

    @property
    def rank(self) -> int:
        return self.templates.shape[1]

    @property
    def spectra(self) -> np.ndarray:
        """The templates' middle frames, (bands, rank)."""
        return self.templates.reshape(self.span, -1, self.rank)[self.span // 2]

    def activations(self, power: np.ndarray) -> np.ndarray:
        V = observed(power, self.loss, self.span)
        penalties = [Smoothness(self.smoothness * len(V)), Sparsity(self.sparsity)]
        data = Data(V, BETAS[self.loss], self.level, self.floor)
        return project(data, self.templates, self.iterations, [penalty for penalty in penalties if penalty.weight])

    def loudness(self, power: np.ndarray, H: np.ndarray) -> np.ndarray:
        """Each component's share of the power in each frame. A model's own total can be far from the real one."""
        return H * (self.spectra.T @ (power / (self.spectra @ H + self.floor * self.level)))

    def parts(self, H: np.ndarray, membership: np.ndarray) -> np.ndarray:
        """The power, (groups, bands, frames), of each row's weighted sum of components."""
        frames = H.shape[1]
        around = np.pad(H, ((0, 0), (self.span // 2,) * 2), "edge")
        W = self.templates.reshape(self.span, -1, self.rank) * membership[:, None, None, :]
        parts = sum(W[:, lag] @ around[:, self.span - 1 - lag :][:, :frames] for lag in range(self.span))
        return np.asarray(parts) if self.loss == "is" else np.square(parts)


def observed(power: np.ndarray, loss: str, span: int = 1) -> np.ndarray:
    """What a loss is fitted to: power for IS and magnitude otherwise, each frame over its neighbours."""
    V = power if loss == "is" else np.sqrt(power)
    if span == 1:
        return V
    around = np.pad(V, ((0, 0), (span // 2,) * 2), "edge")
    return np.vstack([around[:, lag : lag + V.shape[1]] for lag in range(span)])


def fit(V: np.ndarray, rank: int, settings: Settings, **changes: Any) -> Fit:
    """`factorize` as the user's settings say, but for `changes`."""
    shared = ("loss", "smoothness", "sparsity", "graph_weight", "init", "restarts", "max_iter", "seed", "device")
    options = {name: getattr(settings, name) for name in shared} | changes
    if "W" in options and "H" in options:  # a start was given, so there is nothing to vary
        options["restarts"] = 1
    if options["graph_weight"]:
        options["graph"] = knn_graph(np.sqrt(V), weighting="cosine")
    return factorize(V, rank, solver="gentle", **options)  # bolder steps fit closer, but mix more sounds in a template


def mean_level(V: np.ndarray) -> float:
    return max(float(V.mean(dtype=float)), 1e-20)
