"""The result that `separate` returns."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..compute.threads import using_threads
from ..io import Recording
from ..io.samples import Layout
from ..nmf import History
from ..output.folder import Output, result_folder
from ..separation import Model, Rendered, render
from ..separation.progress import Progress
from ..separation.regrouping import Members, regrouped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PIECE = 1 << 16  # samples


class Origin(NamedTuple):
    """What a result was made from."""

    recording: Recording
    layout: Layout
    settings: dict[str, Any]
    is_regrouped: bool = False


class Separation:
    """A mixture's sources, and the `model` that made them."""

    def __init__(
        self, model: Model, origin: Origin, began: float, *, loudest_first: bool = False, progress: Progress = None
    ) -> None:
        """Render `model` on its `origin`. The work `began` then; `loudest_first` and `progress` are as in `render`."""
        recording = origin.recording
        self._origin = origin
        self._audio = np.empty((len(model.names), recording.channels, recording.length), np.float32)
        rendered = render(model, recording, self._keep, loudest_first=loudest_first, progress=progress)
        self._put_in_order(rendered.order)
        self.model = rendered.model
        self._overview = rendered.overview
        self._seconds = time.perf_counter() - began

    @cached_property
    def sources(self) -> np.ndarray:
        """(k, *audio.shape), adding up to the mixture. Float32, unless that was float64."""
        layout = self._origin.layout
        dtype = np.float64 if layout.dtype == np.float64 else np.float32
        return layout.restore(self._audio).astype(dtype, copy=False)

    @property
    def names(self) -> list[str]:
        return list(self.model.names)

    @property
    def kinds(self) -> list[str | None]:
        """A guess for each source: "drums", "bass", "voice" or "instrument", or None where there is no sure one."""
        return self.model.kinds

    @property
    def marks(self) -> dict[str, list[tuple[float, ...]]]:
        """Those that were given, with any that were found, in the form that `separate` takes."""
        return self.model.marks.to_numbers()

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

    def regroup(self, groups: Mapping[str, Members] | None = None, /, **named: Members) -> Separation:
        """Merge, rename or split sources with no new fit, as in `regroup(drums=[1, 3], tune=[2, "c12"])`.

        `groups` and `named` both map new names to members. Numbers are sources and "c12" is a component, counted
        from one as in the files and pictures. What is not listed goes to "rest".
        """
        began = time.perf_counter()
        model = regrouped(self.model, {**(groups or {}), **named})
        with using_threads(None):
            return Separation(model, self._origin._replace(is_regrouped=True), began)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = Output.format,
        bit_depth: int | str | None = None,
        mono: bool = False,
        plots: bool = True,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write into `folder` what the command writes, as carefully. Returns the sources' paths.

        `format`, `bit_depth`, `mono`, `plots` and `overwrite` are as the command's options.
        """
        began = time.perf_counter() - self._seconds
        origin = self._origin
        output = Output(format=format, bit_depth=bit_depth, mono=mono, plots=plots, overwrite=overwrite)
        rendered = Rendered(self.model, self._overview, order=list(range(len(self.names))))
        with using_threads(None), result_folder(Path(folder), origin.recording, origin.settings, output) as result:
            result.check(origin.is_regrouped)
            result.write_sources(self.model, [self._audio])
            details = result.finish(rendered, began)
        return [Path(folder, source["file"]) for source in details["sources"]]

    def plot(self, axes: Any = None) -> "Figure":  # noqa: UP037, or `inspect.signature` would look it up
        """Spectrograms, templates and activations, on (k + 1) by 3 `axes` if they are given."""
        from ..plots import plot_sources

        return plot_sources(self.model, self._overview, axes=axes)

    def plot_convergence(self, axes: Any = None) -> "Figure":  # noqa: UP037
        """How each fit's objective fell in the longest passage, on three `axes` if they are given."""
        from ..plots import plot_convergence

        return plot_convergence(self.model.typical_fits, axes=axes)

    def __repr__(self) -> str:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in zip(self.names, self.energy_shares, strict=True))
        return f"Separation({shares})"

    def _repr_html_(self) -> str:
        from ..output.report import notebook_view

        return notebook_view(self.model, self._overview, self._audio)

    def _keep(self, blocks: Iterable[np.ndarray]) -> None:
        position = 0
        for block in blocks:
            self._audio[..., position : position + block.shape[-1]] = block
            position += block.shape[-1]

    def _put_in_order(self, order: list[int]) -> None:
        """A piece at a time, which needs no second copy of all the sources."""
        for first in range(0, self._audio.shape[-1], PIECE):
            piece = self._audio[..., first : first + PIECE]
            piece[:] = piece[order]
