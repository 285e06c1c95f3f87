"""Denoising a whole recording, a block at a time."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..compute.threads import even_spans, parallel_stream, using_threads
from ..dictionaries.dictionary import Dictionary
from ..io import Recording
from ..io.samples import Layout, as_array, as_floats
from ..signal.blocks import Block, read_blocks
from .analysis import FRAME_RATE, Analysis
from .context import Passage
from .noise_filter import MAX_ATTENUATION, NoiseFilter

PASSAGE = 32 * FRAME_RATE  # frames modelled at once, at most
MARGIN = 10 * FRAME_RATE  # of context on each side, beyond which the model has all but forgotten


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
    max_attenuation: float = MAX_ATTENUATION,
    axis: int | None = None,
    threads: int | None = None,
) -> np.ndarray:
    """The audio with less noise, in the same shape, layout and dtype, and with no delay.

    Where there is speech, everything else counts as noise. Elsewhere only steady noise does.

    Parameters
    ----------
    audio : (samples,), (channels, samples) or (samples, channels). Integers are PCM.
    sr : The sample rate.
    noise : A clip of the noise alone at the same rate, or a Dictionary of it.
    target : A Dictionary of the sound to keep, in place of speech.
    max_attenuation : The most that any band is turned down, in dB. 0 returns the input.
    axis : Which axis is time; by default the longer.
    threads : Defaults to the CPUs available. It never changes the result.

    Examples
    --------
    >>> hiss = np.random.default_rng(0).normal(size=32_000)
    >>> bool(denoise(hiss, 16_000).std() < hiss.std() / 3)
    True
    """
    return split_noise(
        audio, sr, noise=noise, target=target, max_attenuation=max_attenuation, axis=axis, threads=threads
    ).clean


def split_noise(
    audio: Any,
    sr: int,
    *,
    noise: Any = None,
    target: Dictionary | None = None,
    max_attenuation: float = MAX_ATTENUATION,
    axis: int | None = None,
    threads: int | None = None,
) -> Split:
    """What `denoise` returns, and what it removed.

    Parameters
    ----------
    audio, sr, noise, target, max_attenuation, axis, threads : As in `denoise`.
    """
    audio = as_array(audio)
    recording, layout = Recording.from_array(audio, sr, axis)
    with using_threads(threads):
        noise_axis = axis if audio.ndim == 2 else None
        noise_filter = NoiseFilter.choose(recording.sr, noise, target, max_attenuation, noise_axis)
        removed = np.concatenate([block.removed for block in _split_blocks(recording, noise_filter)], axis=1)
    return _subtract(audio, removed, layout)


def denoise_blocks(
    recording: Recording,
    *,
    noise: Any = None,
    target: Dictionary | None = None,
    max_attenuation: float = MAX_ATTENUATION,
) -> Iterator[Split]:
    """A `recording` in consecutive float32 pieces, (channels, samples), in memory that does not depend on length.

    `target` and `max_attenuation` are as in `denoise`. So is `noise`, which may also be a Recording at any
    rate. Iterate inside `using_threads`.
    """
    return _split_blocks(recording, NoiseFilter.choose(recording.sr, noise, target, max_attenuation))


def _subtract(audio: np.ndarray, removed: np.ndarray, layout: Layout) -> Split:
    """Work in the caller's own precision, so that removing nothing changes nothing."""
    samples = as_floats(audio, np.result_type(audio, np.float32))
    clean = layout.cast(samples - layout.restore(removed))
    return Split(clean, layout.cast(samples - as_floats(clean, samples.dtype)))


def _split_blocks(recording: Recording, noise_filter: NoiseFilter) -> Iterator[Split]:
    analysis = Analysis(recording.sr)
    framing = analysis.framing

    def render(job: tuple[Block, np.ndarray]) -> np.ndarray:
        """The block's audio and its noise, stacked so that `join` keeps them aligned."""
        block, gains = job
        spectra = block.spectra()
        spectra *= analysis.spread(1 - gains)
        piece = np.stack([block.audio, recording.at_own_level(framing.synthesise(spectra))])
        piece[0, :, -framing.overlap :] = 0  # the next block brings these samples whole
        return piece

    runs = analysis.runs(recording)
    blocks = read_blocks(recording, framing, runs, margin=0)
    gains = _recut(_gains_by_passage(recording, analysis, noise_filter), runs)
    pieces = parallel_stream(render, zip(blocks, gains, strict=True))
    for audio, removed in framing.join(pieces, recording.length):
        yield Split(audio - removed, removed)


def _gains_by_passage(recording: Recording, analysis: Analysis, noise_filter: NoiseFilter) -> Iterator[np.ndarray]:
    """Consecutive pieces of (frames, bands). Two at once would double the memory, and save a sixth of the time."""
    frames = analysis.framing.frame_count(recording.length)
    passages = [range(*span) for span in even_spans(frames, math.ceil(frames / PASSAGE))]
    contexts = [range(max(passage.start - MARGIN, 0), min(passage.stop + MARGIN, frames)) for passage in passages]
    magnitudes = _recut(analysis.read(recording), contexts)
    for passage, context, V in zip(passages, contexts, magnitudes, strict=True):
        first = passage.start - context.start
        yield noise_filter.gains(V, Passage())[first : first + len(passage)]


def _recut(pieces: Iterable[np.ndarray], runs: Iterable[range]) -> Iterator[np.ndarray]:
    """Consecutive pieces of (frames, bands), read once, as other runs of frames.

    Runs may overlap, but never go back or leave a gap. What comes out must not be written to.
    """
    pieces = iter(pieces)
    held = next(pieces)
    held_from = 0
    for run in runs:
        parts = [held[run.start - held_from :]]
        while sum(map(len, parts)) < len(run):
            parts.append(next(pieces))
        held = np.concatenate(parts) if len(parts) > 1 else parts[0]
        held_from = run.start
        yield held[: len(run)]
