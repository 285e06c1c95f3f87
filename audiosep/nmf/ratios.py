"""The formulas that extrapolate multiplicative updates. They serve arrays, tensors and the kernels alike."""

from .arrays import Array

LEAST_RATIO = 0.5
MOST_RATIO = 2.0
OVERSHOOT = 0.9  # at 1, components that share no rows would swing to and fro for ever
STEERED_WEIGHT = 1.1
MOST_MOMENTUM = 8  # times the step
SMALL_SHARE = 0.1  # at which a rising entry repeats its step once more
MOST_LIFT = 10  # times the step


def clip(x: Array, least: Array, most: Array) -> Array:
    """Kernels replace it. Both bounds are numbers, or both are arrays."""
    return x.clip(least, most)


def carried(X: Array, stepped: Array, previous: Array, weight: float, overshoot: float) -> Array:
    """`stepped`, carried further by a part of two changes, each as a ratio.

    `weight` repeats the change since `previous`, where the last step ended. `overshoot` repeats this
    step, which began at X.
    """
    momentum = (clip(stepped / previous, LEAST_RATIO, MOST_RATIO) - 1) * weight + 1
    repetition = (clip(stepped / X, LEAST_RATIO, MOST_RATIO) - 1) * overshoot + 1
    return stepped * momentum * repetition


def steered(X: Array, stepped: Array, previous: Array, share: Array) -> Array:
    """As `carried`, but an entry keeps its momentum only as far as its own step agrees, so it can keep all of it.

    `share` is the entry's part in its column's model, over the mean part. A multiplicative step is shortest where
    that is smallest, so such entries repeat their step more often when they rise.
    """
    step = clip(stepped / X, LEAST_RATIO, MOST_RATIO) - 1
    rise = clip(step, 0, MOST_RATIO)
    change = clip(stepped / previous, LEAST_RATIO, MOST_RATIO) - 1
    momentum = clip(change, (step - rise) * MOST_MOMENTUM, rise * MOST_MOMENTUM) * STEERED_WEIGHT + 1
    repetition = step * OVERSHOOT + rise * clip(SMALL_SHARE / share, 0, MOST_LIFT) + 1
    return stepped * momentum * repetition
