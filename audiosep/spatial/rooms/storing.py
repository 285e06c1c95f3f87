"""Rooms and talkers as arrays. Every shape and range is checked on the way back, because the kernels check none."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...io.samples import check_rate
from .kernels import padded_bins
from .microphones import Microphones
from .model import MOST_AXES, Room, Talkers
from .seating import Seating
from .subspace import Subspace
from .survey import MOST_PLACES

Arrays = Mapping[str, np.ndarray]


def room_to_arrays(room: Room) -> dict[str, np.ndarray]:
    return {"sample_rate": np.array(room.sr), **vars(room.microphones)}


def talkers_to_arrays(talkers: Talkers) -> dict[str, np.ndarray]:
    model = {"covariances": talkers.covariances, **vars(talkers.subspace), **vars(talkers.seating)}
    return room_to_arrays(talkers.room) | model


def room_from_arrays(arrays: Arrays, channels: int) -> Room:
    """The room in `arrays`, for a recording with so many `channels`."""
    live = _indices(arrays["channels"], channels)
    distinct = _indices(arrays["distinct"], len(live))
    gains = _numbers(arrays["gains"], live.shape, np.float32)
    _require(2 <= len(distinct) <= len(live) <= channels and (gains > 0).all())
    return Room(check_rate(arrays["sample_rate"].item()), Microphones(live, gains, distinct))


def talkers_from_arrays(arrays: Arrays, channels: int) -> Talkers:
    """The talkers in `arrays`, for a recording with so many `channels`."""
    room = room_from_arrays(arrays, channels)
    bins = room.framing.bins
    live = len(room.microphones.channels)
    _, axes, _ = arrays["analysis"].shape
    places, _, _ = arrays["covariances"].shape
    _require(2 <= axes <= MOST_AXES and places <= MOST_PLACES)
    subspace = Subspace(
        analysis=_numbers(arrays["analysis"], (bins, axes, live), np.complex64),
        synthesis=_numbers(arrays["synthesis"], (bins, live, axes), np.complex64),
    )
    seating = Seating(
        starts=_indices(arrays["starts"], 2**53),
        places=_indices(arrays["places"], places),
        talkers=_indices(arrays["talkers"], MOST_PLACES),
    )
    _require(len(seating.starts) == len(seating.places) == len(seating.talkers) and seating.places.max() == places - 1)
    covariances = _numbers(arrays["covariances"], (places, axes**2, padded_bins(bins)), np.float32)
    return Talkers(room, subspace, covariances, seating)


def _indices(values: np.ndarray, stop: int) -> np.ndarray:
    _require(values.dtype.kind == "i" and values.ndim == 1 and values.min() >= 0 and values.max() < stop)
    return values


def _numbers(values: np.ndarray, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    _require(values.dtype == dtype and values.shape == shape and np.isfinite(values).all())
    return np.ascontiguousarray(values)


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError("the parts of the room's model do not fit together")
