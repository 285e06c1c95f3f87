"""Callers' arrays to and from the one form used inside: float32, (channels, samples), full scale at ±1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compute.tensors import to_numpy
from ..errors import InputError, check_integer

MAX_RATE = 1_536_000
MAX_CHANNELS = 256


def check_rate(sr: Any) -> int:
    """The sample rate `sr` as an integer. 44100.0 will do."""
    if isinstance(sr, float | np.floating) and sr.is_integer():
        sr = int(sr)
    return check_integer("sr", sr, 1, MAX_RATE)


def check_finite(audio: np.ndarray, name: str = "audio", offset: int = 0) -> float:
    """The peak of `audio`, which is (channels, samples) and begins `offset` samples into the recording `name`."""
    peak = float(np.maximum(audio.max(initial=0), -audio.min(initial=0)))
    if not np.isfinite(peak):
        sample, channel = np.argwhere(~np.isfinite(audio.T))[0]
        kind = "NaN" if np.isnan(audio[channel, sample]) else "an infinite value"
        raise InputError(f"{name} holds {kind} at sample {offset + sample} of channel {channel + 1}: repair or cut it")
    return peak


def as_array(audio: Any, name: str = "audio") -> np.ndarray:
    """`audio`, which messages call `name`, as a real array. A list has no PCM width, so its numbers stay as given."""
    is_list = isinstance(audio, list | tuple)
    try:
        is_list_of_numbers = is_list and np.ndim(audio[:1]) == 1
        array = np.asarray(to_numpy(audio), float if is_list_of_numbers else None)
    except RuntimeError, TypeError, ValueError:
        raise InputError(f"{name} is not a rectangular array of numbers: give samples, as from load()") from None
    if array.dtype.kind not in "iuf" or not array.ndim:
        raise InputError(f"{name} has dtype {array.dtype} and shape {array.shape}: give samples, as from load()")
    return array.astype(float) if is_list and array.dtype == np.int64 else array


def as_floats(audio: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
    """`audio` in the float `dtype`. Integers are PCM, and unsigned ones are centred on half their range."""
    if audio.dtype.kind == "f":
        with np.errstate(over="ignore"):  # too large is refused as infinite
            return audio.astype(dtype, copy=False)
    floats = audio.astype(dtype) / 2.0 ** (8 * audio.itemsize - 1)
    return floats - 1 if audio.dtype.kind == "u" else floats


def time_axis(audio: np.ndarray, axis: int | None) -> int:
    """The longer of the two axes of `audio` is time, unless `axis` says otherwise."""
    if axis is not None:
        return check_integer("axis", axis, -audio.ndim, audio.ndim - 1) % audio.ndim
    return 0 if audio.ndim == 2 and len(audio) > audio.shape[1] else audio.ndim - 1


@dataclass(frozen=True)
class Layout:
    """How a caller holds audio, so that results can go back the same way."""

    ndim: int
    axis: int
    dtype: np.dtype

    def restore(self, audio: np.ndarray) -> np.ndarray:
        """`audio`, which is (..., channels, samples), with the caller's axes."""
        if self.ndim == 1:
            return audio[..., 0, :]
        return audio.swapaxes(-1, -2) if self.axis == 0 else audio

    def cast(self, audio: np.ndarray) -> np.ndarray:
        """Float `audio` in the caller's dtype. Integers saturate."""
        if self.dtype.kind == "f":
            return audio.astype(self.dtype, copy=False)
        limits = np.iinfo(self.dtype)
        centre = 1 if self.dtype.kind == "u" else 0
        pcm = np.rint((audio.astype(float) + centre) * 2.0 ** (limits.bits - 1))
        highest = np.floor(np.nextafter(limits.max + 1.0, 0))  # as a float, int64's own would round up
        return pcm.clip(limits.min, highest).astype(self.dtype)


def channels_first(audio: Any, axis: int | None = None, name: str = "audio") -> tuple[np.ndarray, Layout]:
    """A caller's `audio` as float32 (channels, samples), possibly a view of it, and the way back.

    `axis` is the one of time, and `name` is the argument's in messages.
    """
    array = as_array(audio, name)
    if array.ndim > 2:
        raise InputError(f"{name} has shape {array.shape}: give (samples,), (channels, samples) or (samples, channels)")
    layout = Layout(array.ndim, time_axis(array, axis), array.dtype)
    array = np.atleast_2d(array.T if layout.axis == 0 else array)
    if not 1 <= len(array) <= MAX_CHANNELS:
        raise InputError(f"{name} has {len(array)} channels: give 1 to {MAX_CHANNELS}, or say which axis= is time")
    return as_floats(array), layout
