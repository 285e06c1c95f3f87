"""What a way to group is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...compute.threads import parallel_map
from ..bank import Bank
from ..sampling import Sample


@dataclass(frozen=True, eq=False)
class Components:
    """W (bands, components) @ H (components, frames) models the sample's power, up to a factor."""

    sample: Sample
    W: np.ndarray
    H: np.ndarray

    @classmethod
    def pooled(cls, sample: Sample, banks: Sequence[Bank]) -> Components:
        activations = parallel_map(lambda bank: bank.domain.to_power(bank.activations(sample.power)), banks)
        return cls(sample, np.hstack([bank.domain.to_power(bank.spectra) for bank in banks]), np.vstack(activations))

    @classmethod
    def last_of(cls, sample: Sample, bank: Bank, count: int) -> Components:
        """A bank's last `count` components, in their own share of the sample."""
        activations = bank.activations(sample.power)
        W = bank.spectra[:, -count:]
        H = activations[-count:]
        to_power = bank.domain.to_power
        share = to_power(W @ H / (bank.spectra @ activations))
        return cls(replace(sample, spectrogram=sample.spectrogram.scaled(share)), to_power(W), to_power(H))
