"""Comparing the rows of a matrix by their shape alone."""

import numpy as np

TINY = 1e-12


def unit_rows(X: np.ndarray) -> np.ndarray:
    return X / (np.linalg.norm(X, axis=-1, keepdims=True) + TINY)
