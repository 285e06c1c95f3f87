"""The formula that extrapolates multiplicative updates. It serves arrays, tensors and the kernels alike."""

from .arrays import Array

LEAST_RATIO = 0.5
MOST_RATIO = 2.0


def bounded(ratio: Array) -> Array:
    return ratio.clip(LEAST_RATIO, MOST_RATIO)


def carried(X: Array, stepped: Array, previous: Array, weight: float, overshoot: float) -> Array:
    """`stepped`, carried further by a part of two changes, each as a ratio.

    `weight` repeats the change since `previous`, where the last step ended. `overshoot` repeats this
    step, which began at X.
    """
    momentum = (bounded(stepped / previous) - 1) * weight + 1
    repetition = (bounded(stepped / X) - 1) * overshoot + 1
    return stepped * momentum * repetition
