"""Denoising a whole recording."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compute.threads import using_threads
from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_number
from ..io import Recording
from ..io.samples import Layout, as_array, as_floats
from .cleaner import Cleaner
from .noise_filter import MAX_ATTENUATION, NoiseFilter
from .passages import Span, exposure, removed_by_passage


class Split(NamedTuple):
    """Two signals that add up to the input."""

    clean: np.ndarray
    removed: np.ndarray


def denoise(
    audio: Any,
    sr: int,
    *,
    noise: Any = None,
    target: Dictionary | None = None,
    keep: str = "auto",
    protect: Iterable[Span] = (),
    dereverb: bool = False,
    max_attenuation: float = MAX_ATTENUATION,
    axis: int | None = None,
    threads: int | None = None,
) -> np.ndarray:
    """The audio with less noise, in the same shape, layout and dtype, and with no delay.

    Where someone talks, everything else counts as noise. Elsewhere only steady noise does.

    Parameters
    ----------
    audio : (samples,), (channels, samples) or (samples, channels). Integers are PCM.
    sr : The sample rate.
    noise : A clip of the noise alone at the same rate, or a Dictionary of it.
    target : A Dictionary of the sound to keep, in place of speech.
    keep : "auto", "speech" to remove all else everywhere, or "all" to remove only steady noise.
    protect : Spans of (start, end) in seconds, which are left exactly as they are.
    dereverb : Whether to remove a room's reverberation too.
    max_attenuation : The most that anything is turned down, in dB. 0 returns the input.
    axis : Which axis is time; by default the longer.
    threads : Defaults to the CPUs available. It never changes the result.

    Examples
    --------
    >>> hiss = np.random.default_rng(0).normal(size=32_000)
    >>> bool(denoise(hiss, 16_000).std() < hiss.std() / 3)
    True
    """
    return split_noise(
        audio,
        sr,
        noise=noise,
        target=target,
        keep=keep,
        protect=protect,
        dereverb=dereverb,
        max_attenuation=max_attenuation,
        axis=axis,
        threads=threads,
    ).clean


def split_noise(
    audio: Any,
    sr: int,
    *,
    noise: Any = None,
    target: Dictionary | None = None,
    keep: str = "auto",
    protect: Iterable[Span] = (),
    dereverb: bool = False,
    max_attenuation: float = MAX_ATTENUATION,
    axis: int | None = None,
    threads: int | None = None,
) -> Split:
    """What `denoise` returns, and what it removed.

    Parameters
    ----------
    audio, sr, noise, target, keep, protect, dereverb, max_attenuation, axis, threads : As in `denoise`.
    """
    audio = as_array(audio)
    recording, layout = Recording.from_array(audio, sr, axis)
    with using_threads(threads):
        noise_axis = axis if audio.ndim == 2 else None
        noise_filter = NoiseFilter.choose(recording.sr, noise, target, keep, max_attenuation, noise_axis)
        blocks = _split_blocks(recording, noise_filter, check_spans(protect), dereverb)
        removed = np.concatenate([block.removed for block in blocks], axis=1)
    return _subtract(audio, removed, layout)


def denoise_blocks(
    recording: Recording,
    *,
    noise: Any = None,
    target: Dictionary | None = None,
    keep: str = "auto",
    protect: Iterable[Span] = (),
    dereverb: bool = False,
    max_attenuation: float = MAX_ATTENUATION,
) -> Iterator[Split]:
    """A `recording` in consecutive float32 pieces, (channels, samples), in memory that does not depend on length.

    `target`, `keep`, `dereverb` and `max_attenuation` are as in `denoise`. So is `noise`, which may also be a Recording
    at any rate, and `protect`, whose times count from the start of the file. Iterate inside `using_threads`.
    """
    noise_filter = NoiseFilter.choose(recording.sr, noise, target, keep, max_attenuation)
    return _split_blocks(recording, noise_filter, check_spans(protect), dereverb)


def check_spans(protect: Any) -> list[Span]:
    """`protect` as a list of (start, end)."""
    try:
        spans = [(start, end) for start, end in protect]
    except TypeError, ValueError:
        raise InputError(f"protect is {protect!r}: give a list of (start, end) in seconds, as in [(0, 12)]") from None
    for start, end in spans:
        if check_number("a protected span's start", start) >= check_number("a protected span's end", end):
            raise InputError(f"protect holds ({start:g}, {end:g}): give an end that comes after the start")
    return spans


def _split_blocks(
    recording: Recording, noise_filter: NoiseFilter, protected: Sequence[Span], dereverb: bool
) -> Iterator[Split]:
    position = recording.offset
    for audio, removed in removed_by_passage(recording, Cleaner(recording.sr, noise_filter, dereverb)):
        removed *= noise_filter.depth * exposure(protected, position, audio.shape[1], recording.sr)
        position += audio.shape[1]
        yield Split(audio - removed, removed)


def _subtract(audio: np.ndarray, removed: np.ndarray, layout: Layout) -> Split:
    """Work in the caller's own precision, so that removing nothing changes nothing."""
    samples = as_floats(audio, np.result_type(audio, np.float32))
    clean = layout.cast(samples - layout.restore(removed))
    return Split(clean, layout.cast(samples - as_floats(clean, samples.dtype)))
