"""The solver as a scikit-learn transformer. Importing this module needs scikit-learn."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ..compute.tensors import is_tensor, to_numpy
from ..compute.threads import using_threads
from .checks import FLOOR, as_floats, check_data
from .loop import MAX_ITER, TOL
from .matrix import factorize
from .online import Evidence
from .penalties import Orthogonality, Penalty, Ridge, Sparsity
from .problem import MatrixProblem
from .projection import project
from .solvers import choose_solver
from .views import Data

TRANSFORM_STEPS = {"hals": 30, "mu": 150}


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """X ≈ transform(X) @ components_, for X (samples, features): `factorize` on Xᵀ.

    Parameters
    ----------
    n_components : The rank. By default there are as many components as features.
    loss : As in `factorize`, but with scikit-learn's default.
    solver, init, restarts, max_iter, tol, sparsity, l2, orthogonality, threads : As in `factorize`.
    random_state : A seed, a RandomState, or None for a new start every time.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        loss: str | float = "frobenius",
        solver: str = "auto",
        init: str = "auto",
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

    def fit(self, X: Any, y: Any = None) -> NMF:
        """Learn components from `X` (samples, features). `y` is ignored."""
        V = self._columns(X, reset=True)
        options = self.get_params()
        del options["n_components"], options["random_state"]
        rank = V.shape[0] if self.n_components is None else self.n_components
        seed = None if self.random_state is None else check_random_state(self.random_state).randint(2**31 - 1)
        fit = factorize(V, rank, seed=seed, **options)

        self.components_ = fit.W.T
        self.n_components_ = len(fit.H)
        self.n_iter_ = fit.n_iter
        self.cost_ = fit.cost
        self.reconstruction_err_ = float(np.sqrt(2 * max(fit.cost[-1] - fit.penalty[-1], 0)))
        self._scale = check_data(V, self.loss).scale
        self._evidence = Evidence()
        return self

    def partial_fit(self, X: Any, y: Any = None) -> NMF:
        """Learn from one more batch, `X` (samples, features). `y` is ignored.

        Of the penalties, only sparsity has an online update.
        """
        if not hasattr(self, "components_"):
            self.fit(X)
            # What the first batch lacks must stay within reach of multiplicative updates.
            self.components_ = self.components_ + self.components_.mean() / 10
        data = self._data(X)
        penalties = _in_use(Sparsity(self.sparsity), Ridge(self.l2), Orthogonality(self.orthogonality))
        solver = choose_solver("online", data, penalties)
        with using_threads(self.threads):
            H = self._activations(data) / data.scale + FLOOR
            batch = MatrixProblem(data, solver, np.arange(len(H)), penalties)
            self.components_ = self._evidence.update(batch, self.components_.astype(H.dtype), H)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The activations (samples, components) of `X` (samples, features)."""
        check_is_fitted(self)
        with using_threads(self.threads):
            return self._activations(self._data(X)).T

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The model (samples, features) for activations `X` (samples, components)."""
        check_is_fitted(self)
        return check_array(to_numpy(X), accept_sparse=True) @ self.components_

    def _columns(self, X: Any, reset: bool) -> Any:
        """X as the solver's V, with one sample a column."""
        if is_tensor(X):
            X = to_numpy(as_floats("X", X))
        X = validate_data(self, X, reset=reset, accept_sparse=("csr", "csc"), dtype=[np.float64, np.float32])
        check_non_negative(X, "NMF")
        return as_floats("X", X.T)

    def _data(self, X: Any) -> Data:
        """On the scale of the first fit, so that the floor and the penalties keep their meaning."""
        data = check_data(self._columns(X, reset=False), self.loss)
        return replace(data, scale=self._scale)

    def _activations(self, data: Data) -> np.ndarray:
        """Plain steps, and a set number of them, so that no sample's result depends on the others."""
        solver = "hals" if data.least_squares else "mu"
        W = self.components_.T.astype(data.V.dtype)
        sums = W.sum(axis=0)
        H = project(data, W / sums, TRANSFORM_STEPS[solver], _in_use(Sparsity(self.sparsity)), solver)
        return H / sums[:, None]

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = self.loss in ("kl", "frobenius", 1, 2)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _in_use(*penalties: Penalty) -> list[Penalty]:
    return [penalty for penalty in penalties if penalty.weight]
