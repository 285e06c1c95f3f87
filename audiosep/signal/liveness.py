"""Telling the channels that hear something from unplugged ones. Sound rises and falls; silence, hiss and hum do not."""

import numpy as np

STEP = 512  # samples over which a level is measured
LEAST_SWING = 0.2  # of a live channel's level, relative to the liveliest channel's


def level_moments(audio: np.ndarray) -> np.ndarray:
    """The count, sum and sum of squares of the levels in `audio` (channels, samples), as (3, channels).

    Those of several pieces add up. The bass is left out, and so are steps that are silent on every channel.
    """
    slopes = np.diff(audio)
    count = slopes.shape[1] // STEP
    steps = slopes[:, : count * STEP].reshape(len(audio), count, STEP)
    levels = np.sqrt(np.einsum("cts,cts->ct", steps, steps), dtype=float)
    levels = levels[:, levels.any(axis=0)]
    return np.array([np.sum(levels**order, axis=1) for order in range(3)])


def live_channels(moments: np.ndarray) -> np.ndarray:
    """The numbers of the live channels, by their `moments` from `level_moments`."""
    sounding = np.flatnonzero(moments[1])
    count, total, squares = moments[:, sounding]
    swings = np.sqrt(np.maximum(count * squares / total**2 - 1, 0))
    return sounding[swings >= LEAST_SWING * swings.max(initial=0)]
