"""Writing each source from the one channel where it is clearest."""

from collections.abc import Iterable

import numpy as np

from ..signal.liveness import level_moments, live_channels


def clearest_channels(blocks: Iterable[np.ndarray]) -> list[int]:
    """For each source in `blocks` of (sources, channels, samples), the live channel where it most exceeds the rest.

    The ratio does not depend on a channel's gain, so a microphone that was turned up is not taken for a near one.
    """
    energies = moments = np.zeros(())
    for block in blocks:
        block = block.astype(float)
        energies = energies + np.einsum("sct,sct->sc", block, block)
        moments = moments + level_moments(block.sum(axis=0))
    live = live_channels(moments)
    if not len(live):
        return [0] * len(energies)
    energies = energies[:, live]
    shares = energies / (energies.sum(axis=0) + np.finfo(float).tiny)
    clarity = shares if len(energies) > 1 else energies
    return live[clarity.argmax(axis=1)].tolist()
