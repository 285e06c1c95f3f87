"""The kind that each family of sounds belongs to."""

import numpy as np

from audiosep.separation.grouping.grouper import KINDS

FAMILY_KINDS = {
    "drums": "drums",
    "percussion": "drums",
    "bass": "bass",
    "singing": "voice",
    "speech": "voice",
    "guitar": "instrument",
    "keys": "instrument",
    "lead": "instrument",
    "sound": "other",
    "line-up tone": "other",
}


def kind_table(families: list[str]) -> np.ndarray:
    """One-hot, (sources, kinds)."""
    return np.eye(len(KINDS), dtype=np.float32)[[KINDS.index(FAMILY_KINDS[family]) for family in families]]
