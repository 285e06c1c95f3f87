"""Denoising a whole recording, a block at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..compute.threads import even_spans, parallel_stream, using_threads
from ..dictionaries.dictionary import Dictionary
from ..io import Recording
from ..io.samples import Layout, as_array, as_floats
from ..signal.blocks import Block, read_blocks
from .analysis import FRAME_RATE, Analysis
from .context import Passage
from .model import MAX_ATTENUATION, Model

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
    """What `denoise` returns, and what it removed."""
    audio = as_array(audio)
    recording, layout = Recording.from_array(audio, sr, axis)
    with using_threads(threads):
        model = Model.choose(recording.sr, noise, target, max_attenuation, axis if audio.ndim == 2 else None)
        removed = np.concatenate([block.removed for block in _split_blocks(recording, model)], axis=1)
    return _subtract(audio, removed, layout)


def denoise_blocks(
    recording: Recording,
    *,
    noise: Any = None,
    target: Dictionary | None = None,
    max_attenuation: float = MAX_ATTENUATION,
) -> Iterator[Split]:
    """Consecutive float32 pieces, (channels, samples), in memory that does not depend on length.

    `noise` may also be a Recording, at any rate. Iterate inside `using_threads`.
    """
    return _split_blocks(recording, Model.choose(recording.sr, noise, target, max_attenuation))


def _subtract(audio: np.ndarray, removed: np.ndarray, layout: Layout) -> Split:
    """Work in the caller's own precision, so that removing nothing changes nothing."""
    samples = as_floats(audio, np.result_type(audio, np.float32))
    clean = layout.cast(samples - layout.restore(removed))
    return Split(clean, layout.cast(samples - as_floats(clean, samples.dtype)))


def _split_blocks(recording: Recording, model: Model) -> Iterator[Split]:
    analysis = Analysis(recording.sr)
    framing, runs = analysis.framing, analysis.runs(recording)

    def render(job: tuple[Block, np.ndarray]) -> np.ndarray:
        """The block's audio and its noise, stacked so that `join` keeps them aligned."""
        block, gains = job
        spectra = block.spectra()
        spectra *= analysis.spread(1 - gains.T)
        piece = np.stack([block.audio, recording.at_own_level(framing.synthesise(spectra))])
        piece[0, :, -framing.overlap :] = 0  # the next block brings these samples whole
        return piece

    gains = _gains(recording, analysis, model).windows((run.start, run.stop) for run in runs)
    jobs = zip(read_blocks(recording, framing, runs, margin=0), gains, strict=True)
    for audio, removed in framing.join(parallel_stream(render, jobs), recording.length):
        yield Split(audio - removed, removed)


def _gains(recording: Recording, analysis: Analysis, model: Model) -> Recording:
    """Magnitudes and gains are signals too, with a channel for each band, and can be read as such."""
    frames, bands = analysis.framing.frame_count(recording.length), analysis.columns
    magnitudes = Recording(lambda: (piece.T for piece in analysis.read(recording)), FRAME_RATE, bands, frames, 1)
    passages = even_spans(frames, -(-frames // PASSAGE))
    spans = [(max(start - MARGIN, 0), min(stop + MARGIN, frames)) for start, stop in passages]

    def estimate(job: tuple[np.ndarray, tuple[int, int], tuple[int, int]]) -> np.ndarray:
        V, (start, stop), (first, _) = job
        return model.gains(np.ascontiguousarray(V.T), Passage())[start - first : stop - first].T

    jobs = zip(magnitudes.windows(spans), passages, spans, strict=True)
    # One passage at a time: two at once would double the memory, and save only a sixth of the time.
    return Recording(lambda: map(estimate, jobs), FRAME_RATE, bands, frames, 1)
