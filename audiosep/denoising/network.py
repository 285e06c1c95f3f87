"""The trained network that polishes the factorisation's mask. training/denoiser/ defines it.

A Wiener mask of the factorisation alone harms speech that is nearly clean, and takes much noise for speech.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..compute.networks import Network
from .analysis import BANDS
from .context import Context
from .cues import Cues

REGIONS = BANDS // 8  # of the spectrum, each followed through time by itself
REGION_MEMORY = 32
FRAME_MEMORY = 192

DENOISER = Network(Path(__file__).with_name("denoiser.onnx"))


class Odds(NamedTuple):
    """Logarithms of odds, each (signals, frames, bands or 1)."""

    wanted: np.ndarray  # that a cell is speech, or the caller's target
    unsteady: np.ndarray  # that it is anything but steady noise
    talk: np.ndarray  # that the frame lies in a passage of speech


def blank_memory(signals: int) -> dict[str, np.ndarray]:
    """The hidden and cell states of its forward LSTMs, before the first frame."""
    return {
        "region_memory": np.zeros((2, 1, signals * REGIONS, REGION_MEMORY), np.float32),
        "frame_memory": np.zeros((2, 1, signals, FRAME_MEMORY), np.float32),
    }


def judge(cues: Cues, context: Context) -> Odds:
    """For cues whose cells are (cues, signals, frames, bands)."""
    signals = cues.cells.shape[1]
    memory = context.recall("network", None) or blank_memory(signals)
    hints = np.tile(cues.hints, (signals, 1))
    wanted, unsteady, talk, *states = DENOISER(cells=cues.cells.transpose(2, 1, 3, 0), hints=hints, **memory)
    context.remember("network", dict(zip(memory, states, strict=True)))
    return Odds(*(odds.swapaxes(0, 1) for odds in (wanted, unsteady, talk)))
