"""From log odds to chances."""

import numpy as np


def sigmoid(odds: np.ndarray) -> np.ndarray:
    """In a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * odds)


def softmax(odds: np.ndarray, axis: int = 0) -> np.ndarray:
    chances = np.exp(odds - odds.max(axis=axis, keepdims=True))
    return (chances / chances.sum(axis=axis, keepdims=True)).astype(np.float32)
