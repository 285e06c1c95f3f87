"""The trained parameters, which `python -m training.denoiser` makes.

They are trained on 80 speakers of LibriSpeech (Panayotov et al. 2015, CC BY 4.0) in synthetic noise.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..io.archive import reading_archive
from ..nmf.arrays import Array

PATH = Path(__file__).with_name("speech.npz")
KIND = "denoiser"
VERSION = 1


@dataclass(frozen=True, eq=False)
class Weights:
    # The factorisation. Templates are (rank, bands) and sum to one.
    speech: Array
    transients: Array
    starts: Array  # a first level for each of the four parts
    exponents: Array  # (steps, 3): for activations, the background's level and the transients' colour
    shrinkages: Array  # (steps, parts)
    prior_in: Array
    prior_out: Array
    # Two blurs across bands, (bands, bands). They are not trained.
    narrow: Array
    wide: Array
    # The network's two rounds: into its hidden units from cells' cues, frames' cues and bands; and out of them.
    first_cells: Array
    first_frames: Array
    first_bands: Array
    first_out: Array
    second_cells: Array
    second_frames: Array
    second_bands: Array
    second_out: Array
    # The guard that tells speech from other sounds.
    evidence: Array
    verdict: Array


@cache
def shipped_weights(dtype: np.dtype) -> Weights:
    with reading_archive(PATH, KIND, VERSION) as stored:
        return Weights(**{name: np.asarray(stored[name], dtype) for name in Weights.__annotations__})
