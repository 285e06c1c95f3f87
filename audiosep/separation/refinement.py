"""The trained refiner, which polishes a layer's masks. training/refiner/ defines the network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..compute.networks import Network
from ..signal.stft import Framing
from .grouping import KINDS
from .spectrogram import Spectrogram

BANDS = 352  # that it sees: up to about 19 kHz. Higher ones keep their masks.
FRAME_MULTIPLE = 4
HINTS = len(KINDS) + 2
MARGIN = 12  # frames of context that it needs on each side
MOST_FRAMES = 384  # in a call, which bounds its memory
GROUP_FRAMES = 1024  # likewise, over all the groups
MOST_GROUPS = 16  # it is trained on eight at most, and its time and memory grow with their number

# A stored model names its refiner, and needs that very one to make the same audio again.
REFINER = "refiner-1"
REFINERS = {REFINER: Network(Path(__file__).parent / "networks" / f"{REFINER}.onnx")}


@dataclass(frozen=True, eq=False)
class Refinement:
    level: float  # the mean power of the layer's sample
    hints: np.ndarray  # (groups, hints), from `hints`
    network: str = REFINER

    def __call__(self, spectrogram: Spectrogram, modelled: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Better masks (groups, bands, frames), given the power (bands, frames) that the fits model."""
        bands, frames = modelled.shape
        (refined,) = REFINERS[self.network](
            power=fitted_to_network(spectrogram.power / self.level)[None],
            modelled=fitted_to_network(modelled / self.level)[None],
            stereo_cues=fitted_to_network(spectrogram.stereo_cues)[None],
            masks=fitted_to_network(masks)[None],
            hints=self.hints[None],
        )
        return np.concatenate([refined[0, :, :bands, :frames], masks[:, BANDS:]], axis=1)


def hints(kinds: np.ndarray, is_stem: np.ndarray | bool = False, has_dictionary: bool = False) -> np.ndarray:
    """What the refiner is told of each group: its kinds (groups, kinds), and how it was asked for."""
    flags = np.zeros((len(kinds), 2))
    flags[:, 0] = is_stem
    flags[:, 1] = has_dictionary
    return np.hstack([kinds, flags]).astype(np.float32)


def suits_refiner(framing: Framing, sr: int, groups: int) -> bool:
    """It knows only the default window and hop."""
    return framing == Framing.choose(sr) and 1 < groups <= MOST_GROUPS


def fitted_to_network(values: np.ndarray) -> np.ndarray:
    """(..., bands, frames), cut or padded with zeros to the shape that the network takes."""
    *leading, bands, frames = values.shape
    fitted = np.zeros((*leading, BANDS, frames + -frames % FRAME_MULTIPLE), np.float32)
    fitted[..., :bands, :frames] = values[..., :BANDS, :]
    return fitted
