"""Running a fit as the user's settings say."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...nmf import Fit, factorize, knn_graph
from ...nmf.checks import FLOOR
from ..bank import Bank


@dataclass(frozen=True, kw_only=True)
class Fitter:
    """The options of `factorize` that users choose. A stage that needs others replaces them."""

    loss: str
    smoothness: float
    sparsity: float
    graph_weight: float
    init: str
    restarts: int
    max_iter: int
    seed: int
    device: Any
    floor: float = FLOOR

    def fit(
        self, V: np.ndarray, rank: int, *, W: np.ndarray | None = None, H: np.ndarray | None = None, fixed: bool = False
    ) -> Fit:
        has_start = W is not None and H is not None
        return factorize(
            V,
            rank,
            self.loss,
            W=W,
            H=H,
            fixed=fixed,
            solver="gentle",  # bolder steps fit closer, but mix more sounds in a template
            smoothness=self.smoothness,
            sparsity=self.sparsity,
            graph=knn_graph(np.sqrt(V), weighting="cosine") if self.graph_weight else None,
            graph_weight=self.graph_weight,
            init=self.init,
            restarts=1 if has_start else self.restarts,
            max_iter=self.max_iter,
            seed=self.seed,
            floor=self.floor,
            device=self.device,
        )

    def bank(self, templates: np.ndarray, V: np.ndarray, **details: Any) -> Bank:
        """Of templates that were fitted to V."""
        level = max(float(V.mean(dtype=float)), 1e-20)
        return Bank(templates, self.loss, level, self.floor, self.smoothness, self.sparsity, **details)
