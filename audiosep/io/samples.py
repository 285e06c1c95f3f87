"""Callers' arrays to and from the one form used inside: float32, (channels, samples), full scale at ±1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, check_integer

MAX_RATE = 1_536_000
MAX_CHANNELS = 256


def check_rate(sr: Any) -> int:
    return check_integer("sr", int(sr) if isinstance(sr, float | np.floating) and sr.is_integer() else sr, 1, MAX_RATE)


def check_finite(audio: np.ndarray, name: str = "audio", offset: int = 0) -> float:
    """The peak of (channels, samples) audio that begins `offset` samples into its recording."""
    peak = float(np.maximum(audio.max(initial=0), -audio.min(initial=0)))
    if not np.isfinite(peak):
        sample, channel = np.argwhere(~np.isfinite(audio.T))[0]
        kind = "NaN" if np.isnan(audio[channel, sample]) else "an infinite value"
        raise InputError(f"{name} holds {kind} at sample {offset + sample} of channel {channel + 1}: repair or cut it")
    return peak


def as_array(audio: Any, name: str = "audio") -> np.ndarray:
    """Real samples as an array. A list has no PCM width, so its numbers are taken as they are."""
    try:
        array = np.asarray(audio, float if isinstance(audio, list | tuple) and np.ndim(audio[:1]) == 1 else None)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not a rectangular array of numbers: give samples, as from load()") from None
    if array.dtype.kind not in "iuf" or not array.ndim:
        raise InputError(f"{name} has dtype {array.dtype} and shape {array.shape}: give samples, as from load()")
    return array.astype(float) if array.dtype == np.int64 and isinstance(audio, list | tuple) else array


def as_floats(audio: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
    """Integers are PCM, and unsigned ones are centred on half their range."""
    if audio.dtype.kind == "f":
        with np.errstate(over="ignore"):  # too large is refused as infinite
            return audio.astype(dtype, copy=False)
    return audio.astype(dtype) / 2.0 ** (8 * audio.itemsize - 1) - (audio.dtype.kind == "u")


def time_axis(audio: np.ndarray, axis: int | None) -> int:
    """The longer of two axes is time, unless `axis` says otherwise."""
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
        """(..., channels, samples) with the caller's axes."""
        return audio[..., 0, :] if self.ndim == 1 else audio.swapaxes(-1, -2) if self.axis == 0 else audio

    def cast(self, audio: np.ndarray) -> np.ndarray:
        """Floats in the caller's dtype. Integers saturate."""
        if self.dtype.kind == "f":
            return audio.astype(self.dtype, copy=False)
        limits = np.iinfo(self.dtype)
        pcm = np.rint((audio.astype(float) + (self.dtype.kind == "u")) * 2.0 ** (limits.bits - 1))
        return pcm.clip(limits.min, np.floor(np.nextafter(limits.max + 1.0, 0))).astype(self.dtype)


def channels_first(audio: Any, axis: int | None = None, name: str = "audio") -> tuple[np.ndarray, Layout]:
    """A caller's audio as float32 (channels, samples), possibly a view of it, and the way back."""
    array = as_array(audio, name)
    if array.ndim > 2:
        raise InputError(f"{name} has shape {array.shape}: give (samples,), (channels, samples) or (samples, channels)")
    layout = Layout(array.ndim, time_axis(array, axis), array.dtype)
    array = np.atleast_2d(array.T if layout.axis == 0 else array)
    if not 1 <= len(array) <= MAX_CHANNELS:
        raise InputError(f"{name} has {len(array)} channels: give 1 to {MAX_CHANNELS}, or say which axis= is time")
    return as_floats(array), layout
