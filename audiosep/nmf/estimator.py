"""The solver as a scikit-learn transformer. Importing this module needs scikit-learn."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ..compute.threads import using_threads
from .checks import FLOOR, as_floats, check_data
from .loop import MAX_ITER, TOL
from .matrix import factorize
from .online import Evidence
from .penalties import Penalty, Sparsity
from .problem import MatrixProblem
from .projection import project
from .solvers import choose_solver
from .views import Data

TRANSFORM_STEPS = {"hals": 30, "mu": 150}


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """X ≈ transform(X) @ components_, for X (samples, features): `factorize` on Xᵀ.

    The parameters are those of `factorize`, under scikit-learn's names and with its default loss.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        loss: str | float = "frobenius",
        solver: str = "auto",
        init: str = "random",
        restarts: int = 1,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        sparsity: float = 0,
        l2: float = 0,
        orthogonality: float = 0,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.loss = loss
        self.solver = solver
        self.init = init
        self.restarts = restarts
        self.max_iter = max_iter
        self.tol = tol
        self.sparsity = sparsity
        self.l2 = l2
        self.orthogonality = orthogonality
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> "NMF":
        V, options = self._columns(X, reset=True), self.get_params()
        rank, state = options.pop("n_components"), options.pop("random_state")
        seed = None if state is None else check_random_state(state).randint(2**31 - 1)
        fit = factorize(V, V.shape[0] if rank is None else rank, seed=seed, **options)
        self.components_, self.n_components_, self.n_iter_, self.cost_ = (fit.W.T, len(fit.H), fit.n_iter, fit.cost)
        self.reconstruction_err_ = float(np.sqrt(2 * max(fit.cost[-1] - fit.penalty[-1], 0)))
        self._scale, self._evidence = check_data(V, self.loss).scale, Evidence()
        return self

    def partial_fit(self, X: Any, y: Any = None) -> "NMF":
        """Learn from one more batch of samples. Of the penalties, only sparsity has an online update."""
        if not hasattr(self, "components_"):
            self.fit(X)
            # What the first batch lacks must stay within reach of multiplicative updates.
            self.components_ = self.components_ + self.components_.mean() / 10
        data = self._data(X)
        solver = choose_solver("online", data, [name for name in ("l2", "orthogonality") if getattr(self, name)])
        with using_threads(self.threads):
            H = self._activations(data) / data.scale + FLOOR
            problem = MatrixProblem(data, solver, np.arange(len(H)), self._penalties())
            self.components_ = self._evidence.update(problem, self.components_.astype(H.dtype), H)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        with using_threads(self.threads):
            return self._activations(self._data(X)).T

    def inverse_transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return check_array(X, accept_sparse=True) @ self.components_

    def _columns(self, X: Any, reset: bool) -> Any:
        X = validate_data(self, X, reset=reset, accept_sparse=("csr", "csc"), dtype=[np.float64, np.float32])
        check_non_negative(X, "NMF")
        return as_floats("X", X.T)

    def _data(self, X: Any) -> Data:
        return replace(check_data(self._columns(X, reset=False), self.loss), scale=self._scale)

    def _penalties(self) -> list[Penalty]:
        return [Sparsity(self.sparsity)] if self.sparsity else []

    def _activations(self, data: Data) -> np.ndarray:
        """Plain steps, and a set number of them, so that no sample's result depends on the others."""
        solver, W = "hals" if data.least_squares else "mu", self.components_.T.astype(data.V.dtype)
        sums = W.sum(axis=0)
        return project(data, W / sums, TRANSFORM_STEPS[solver], self._penalties(), solver=solver) / sums[:, None]

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = self.loss in ("kl", "frobenius", 1, 2)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
