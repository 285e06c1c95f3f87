"""An image's power in bands, with what its channels tell of where each point sounds from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..signal.bands import Bands

MOST_CHANNELS = 8  # that are told apart; more are pooled with their neighbours
FAINT = 1e-5  # of the mean power: below it a point has no place


@dataclass(frozen=True, eq=False)
class Spectrogram:
    channels: np.ndarray  # (channels, bands, frames), each one's part of their mean power
    side: np.ndarray  # (bands, frames), the part of the first and last channels' power in which they differ

    @classmethod
    def of(cls, image: np.ndarray, bands: Bands, with_channels: bool = True) -> Spectrogram:
        """From spectra (channels, frames, bins). Without its channels it is quicker, and passes for mono."""
        pools = np.array_split(image, min(len(image), MOST_CHANNELS) if with_channels else 1)
        channels = np.array([bands.power(pool) * (len(pool) / len(image)) for pool in pools])
        if len(pools) == 1:
            return cls(channels, np.zeros_like(channels[0]))
        return cls(channels, bands.power(image[:1] - image[-1:]) / (2 * len(pools)))

    @classmethod
    def joined(cls, pieces: Sequence[Spectrogram]) -> Spectrogram:
        channels = np.concatenate([piece.channels for piece in pieces], axis=-1)
        return cls(channels, np.hstack([piece.side for piece in pieces]))

    @cached_property
    def power(self) -> np.ndarray:
        """(bands, frames)"""
        return self.channels.sum(axis=0)

    @cached_property
    def stereo_cues(self) -> np.ndarray:
        """Balance and width, (2, bands, frames), less their usual values: both are zero if all is in one place."""
        if len(self.channels) == 1:
            return np.zeros((2, *self.side.shape), np.float32)
        left = self.channels[0]
        right = self.channels[-1]
        both = left + right
        parts = np.stack([left - right, 2 * self.side])
        usual = parts.sum(axis=(1, 2), keepdims=True) / (both.sum() + 1e-30)
        return (parts - usual * both) / (both + FAINT * self.power.mean() + 1e-30)

    def scaled(self, gains: np.ndarray) -> Spectrogram:
        """With the power multiplied by `gains`, (frames,) or (bands, frames)."""
        return Spectrogram(self.channels * gains, self.side * gains)
