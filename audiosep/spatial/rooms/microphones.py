"""Which channels can tell places apart. Recorders also hold unplugged inputs, safety copies and odd gains."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...signal.liveness import level_moments, live_channels

MOST_MICROPHONES = 16
SAME = 0.9999  # the correlation between copies of one channel


@dataclass(frozen=True, eq=False)
class Microphones:
    """`channels` are the live ones, and `gains` level them. `distinct` indexes those that copy no other."""

    channels: np.ndarray
    gains: np.ndarray
    distinct: np.ndarray

    @classmethod
    def find(cls, pieces: Iterable[np.ndarray]) -> Microphones | None:
        """The microphones in `pieces` of a recording, each (channels, samples). None if there are fewer than two."""
        products = []
        moments = []
        for piece in pieces:
            slopes = np.diff(piece)  # without the bass, which is alike at neighbouring microphones
            products.append((slopes @ slopes.T).astype(float))
            moments.append(level_moments(piece))
        channels = live_channels(np.sum(moments, axis=0))
        if len(channels) < 2:
            return None
        channels = spread(channels, MOST_MICROPHONES)
        gram = np.sum(products, axis=0)[np.ix_(channels, channels)]
        gains = 1 / np.sqrt(np.diag(gram))
        copies = np.tril(np.abs(gains[:, None] * gram * gains) > SAME, -1).any(axis=1)
        if np.count_nonzero(~copies) < 2:
            return None
        return cls(channels, (gains / gains.min()).astype(np.float32), np.flatnonzero(~copies))

    def levelled(self, sound: np.ndarray) -> np.ndarray:
        """The live channels of `sound`, audio or spectra with the channels first, made equally loud."""
        live = sound[self.channels]
        live *= self.gains.reshape(-1, *[1] * (sound.ndim - 1))
        return live


def spread(items: np.ndarray, most: int) -> np.ndarray:
    """At `most` so many `items`, evenly spaced."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
