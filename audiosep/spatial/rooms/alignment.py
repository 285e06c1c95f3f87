"""Putting every bin's places in one order (Sawada et al. 2011).

A bin that is clustered on its own numbers its places at random. But a source rises and falls at the same
times in nearby bins, so each bin takes the order in which its posteriors best follow its neighbours'.
"""

import numpy as np

SEED_HZ = (500, 2000)  # where speech is sparsest and microphones differ enough; the order spreads from here
SEED_ROUNDS = 6
STEP = 1 / 8  # of the frequency: how far the order spreads at a time
LEAST_STEP_HZ = 60
MARGIN_HZ = 30  # added to a neighbourhood of an octave each way


def align(posteriors: np.ndarray, bin_hz: float) -> np.ndarray:
    """The order (bins, places) for `posteriors` (frames, places, bins), whose bins are `bin_hz` wide."""
    courses = _standardised(np.ascontiguousarray(posteriors.T))
    bins, places, _ = courses.shape
    order = np.tile(np.arange(places), (bins, 1))

    def follow(span: slice, expected: np.ndarray) -> None:
        best = _best_orders(courses[span] @ _standardised(expected).swapaxes(-1, -2))
        changed = np.flatnonzero((best != np.arange(places)).any(axis=1))
        for array in (courses[span], order[span]):
            array[changed] = array[changed[:, None], best[changed]]

    high = min(round(SEED_HZ[1] / bin_hz), bins)
    low = min(round(SEED_HZ[0] / bin_hz), high // 4)
    least_step = max(round(LEAST_STEP_HZ / bin_hz), 1)
    for _ in range(SEED_ROUNDS):
        follow(slice(low, high), courses[low:high].sum(axis=0))
    while high < bins:
        step = max(round(high * STEP), least_step)
        follow(slice(high, high + step), courses[high // 2 : high].sum(axis=0))
        high += step
    while low > 0:
        follow(slice(max(low - least_step, 0), low), courses[low : 3 * low + 4 * least_step].sum(axis=0))
        low -= least_step

    follow(slice(None), _sum_of_neighbours(courses, round(MARGIN_HZ / bin_hz)))
    return order


def _sum_of_neighbours(courses: np.ndarray, margin: int) -> np.ndarray:
    """For each bin, the sum of the others from half its frequency to double."""
    sums = np.zeros((len(courses) + 1, *courses.shape[1:]), courses.dtype)
    np.cumsum(courses, axis=0, out=sums[1:])
    bins = np.arange(len(courses))
    neighbours = sums[np.minimum(2 * bins + margin + 1, len(courses))]
    neighbours -= sums[np.maximum(bins // 2 - margin // 2, 0)]
    neighbours -= courses
    return neighbours


def _best_orders(correlations: np.ndarray) -> np.ndarray:
    """Which place should stand at each position, from `correlations` (bins, places, positions)."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and every stereo file is surveyed

    orders = correlations.argmax(axis=1)
    contested = (np.sort(orders, axis=1) != np.arange(orders.shape[1])).any(axis=1)
    for index in np.flatnonzero(contested):
        _, orders[index] = linear_sum_assignment(correlations[index].T, maximize=True)
    return orders


def _standardised(courses: np.ndarray) -> np.ndarray:
    centred = courses - courses.mean(axis=-1, keepdims=True)
    centred /= np.sqrt(np.einsum("...t,...t->...", centred, centred))[..., None] + 1e-6
    return centred
