"""Carrying audio on past its end, by linear prediction."""

import numpy as np

ORDER = 32


def continuation(audio: np.ndarray, count: int) -> np.ndarray:
    """The next `count` samples, (channels, count), of audio (channels, samples). Tones go on, and noise dies away."""
    order = min(ORDER, audio.shape[1] // 2)
    if not order:
        return np.repeat(audio, count, axis=1)
    audio = audio.astype(float)
    # The companion matrix moves the latest samples on by one, and so its power replaces them all.
    step = np.tile(np.eye(order, k=1), (len(audio), 1, 1))
    step[:, -1] = -_burg(audio, order)[:, :0:-1]
    leap = np.eye(order)
    for _ in range(order):  # squaring would lose too many digits
        leap = step @ leap
    pieces = [audio[:, -order:, None]]
    for _ in range(0, count, order):
        pieces.append(leap @ pieces[-1])
    peak = np.abs(audio).max()
    return np.concatenate(pieces[1:], axis=1)[:, :count, 0].clip(-peak, peak)


def _burg(audio: np.ndarray, order: int) -> np.ndarray:
    """Each channel's prediction-error filter, (channels, order + 1). Burg's (1975) method keeps it stable."""
    filters = np.zeros((len(audio), order + 1))
    filters[:, 0] = 1
    floor = 1e-7 * np.square(audio).sum(axis=1) + 1e-300  # or a pure tone's rounding errors would be modelled
    forward = audio[:, 1:]
    backward = audio[:, :-1]
    for size in range(2, order + 2):
        energy = np.vecdot(forward, forward) + np.vecdot(backward, backward)
        reflection = (-2 * np.vecdot(forward, backward) / (energy + floor))[:, None]
        filters[:, :size] = filters[:, :size] + reflection * filters[:, :size][:, ::-1]
        forward, backward = (forward + reflection * backward)[:, 1:], (backward + reflection * forward)[:, :-1]
    return filters
