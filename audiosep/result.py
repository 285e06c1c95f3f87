"""`separate`, and the result that it returns."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .compute.threads import using_threads
from .dictionaries.dictionary import Dictionary
from .io import Recording
from .io.samples import Layout
from .nmf import History
from .output.folder import Output, describe_settings, result_folder
from .separation import Model, Overview, Rendering, Settings, learn_model
from .separation.model import Members

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Separation:
    """A mixture's sources, and the model that made them."""

    model: Model
    _audio: np.ndarray  # (sources, channels, samples)
    _overview: Overview
    _recording: Recording
    _layout: Layout
    _settings: dict[str, Any]
    _seconds: float
    _regrouped: bool = False

    @cached_property
    def sources(self) -> np.ndarray:
        """(k, *audio.shape), adding up to the mixture. Float32, unless that was float64."""
        return self._layout.restore(self._audio).astype(
            float if self._layout.dtype == float else np.float32, copy=False
        )

    @property
    def names(self) -> list[str]:
        return list(self.model.names)

    @property
    def sr(self) -> int:
        return self.model.sr

    @property
    def energy_shares(self) -> np.ndarray:
        return self._overview.shares

    @property
    def fits(self) -> list[tuple[str, History]]:
        """Every fit that was run, with a label."""
        return self.model.fits

    def regroup(self, groups: Mapping[str, Members] | None = None, /, **named: Members) -> "Separation":
        """Merge, rename or split sources with no new fit, as in `regroup(drums=[1, 3], tune=[2, "c12"])`.

        Numbers are sources and "c12" is a component, counted from one as in the files and pictures.
        What is not listed goes to "rest".
        """
        with using_threads(None):
            rendering = Rendering(self.model.regrouped({**(groups or {}), **named}), self._recording)
            audio = _collect(rendering)
        return replace(self, model=rendering.model, _audio=audio, _overview=rendering.overview, _regrouped=True)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = Output.format,
        bit_depth: int | str | None = None,
        plots: bool = True,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write into `folder` what the command writes, as carefully. Returns the sources' paths."""
        began = time.perf_counter() - self._seconds
        output, count = Output(format, bit_depth, plots, overwrite), len(self.names)
        with using_threads(None), result_folder(Path(folder), self._recording, self._settings, output) as result:
            result.check(self.names, self._regrouped)
            result.write_sources(count, [self._audio])
            details = result.finish(self.model, self._overview, range(count), began)
        return [Path(folder, source["file"]) for source in details["sources"]]

    def plot(self, axes: Any = None) -> "Figure":
        """Spectrograms, templates and activations, on (k + 1) by 3 axes if they are given."""
        from .plots import plot_sources

        return plot_sources(self.model, self._overview, axes=axes)

    def plot_convergence(self, axes: Any = None) -> "Figure":
        from .plots import plot_convergence

        return plot_convergence(self.fits, axes=axes)

    def __repr__(self) -> str:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in zip(self.names, self.energy_shares, strict=True))
        return f"Separation({shares})"

    def _repr_html_(self) -> str:
        from .output.report import notebook_view

        return notebook_view(self.model, self._overview, self._audio)


def separate(
    audio: Any,
    sr: int,
    k: int | None = None,
    *,
    dictionaries: Mapping[str, Dictionary] | None = None,
    rank: int | None = None,
    loss: str = Settings.loss,
    smoothness: float = Settings.smoothness,
    sparsity: float = Settings.sparsity,
    graph_weight: float = Settings.graph_weight,
    init: str = Settings.init,
    restarts: int = Settings.restarts,
    max_iter: int = Settings.max_iter,
    seed: int = Settings.seed,
    n_fft: int | None = None,
    hop_length: int | None = None,
    device: Any = None,
    axis: int | None = None,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Separation:
    """Pull a mixture apart into `k` sources, loudest first.

    Parameters
    ----------
    audio : (samples,), (channels, samples) or (samples, channels). Integers are PCM.
    k : Defaults to the number of dictionaries, and at least two.
    dictionaries : Known sounds by name, from `learn`. Their sources come first, in this order.
    rank : One fit of this many components, instead of several pooled. With rank = k, each is a source.
    loss : "is", "kl" or "frobenius". Dictionaries hold magnitudes, so with them "is" gives way to "kl".
    smoothness, sparsity, init, restarts, max_iter, seed, device, threads : As in `factorize`.
    graph_weight : How strongly similar frames are drawn together while templates are learned.
    n_fft, hop_length : By default about 93 ms, and a quarter of that.
    axis : Which one is time; by default the longer.
    progress : Called with the fraction of the sources that has been made.
    """
    began = time.perf_counter()
    settings = Settings(
        k, rank, loss, smoothness, sparsity, graph_weight, init, restarts, max_iter, seed, n_fft, hop_length, device
    )
    # The result keeps a copy, so it can be regrouped whatever becomes of the caller's array.
    recording, layout = Recording.from_array(audio, sr, axis, copy=True)
    known = {} if dictionaries is None else dictionaries
    with using_threads(threads):
        rendering = Rendering(learn_model(recording, settings, known), recording, progress)
        sources = _collect(rendering)
    model, overview, order = rendering.arranged(by_loudness=not known)
    described = describe_settings(settings, recording.sr, known)
    return Separation(
        model, _permuted(sources, order), overview, recording, layout, described, time.perf_counter() - began
    )


def _collect(rendering: Rendering) -> np.ndarray:
    recording, position = rendering.recording, 0
    sources = np.empty((len(rendering.model.names), recording.channels, recording.length), np.float32)
    for block in rendering:
        sources[..., position : position + block.shape[-1]] = block
        position += block.shape[-1]
    return sources


def _permuted(sources: np.ndarray, order: list[int]) -> np.ndarray:
    """sources[order], without a second copy of them all."""
    for first in range(0, sources.shape[-1], 1 << 16):
        part = sources[..., first : first + (1 << 16)]
        part[:] = part[order]
    return sources
