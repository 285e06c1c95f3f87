"""A separation's folder: the sources, model.npz, the pictures, the report and run.json."""

import operator
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..compute.threads import alongside, parallel_map
from ..io import Encoding, Recording
from ..io.names import file_stems
from ..marks import as_audacity_labels
from ..separation import Model, Overview, Rendered
from ..separation.storage import Stored, write_model
from .claim import Claim, claiming
from .mono import clearest_channels
from .origin import describe_input, remember_input
from .previews import PREVIEW, preview_names, write_previews
from .tracks import write_tracks

RECORD, MODEL = "run.json", "model.npz"
FOUND = "found.txt"  # the marks of sounds that were looked for everywhere
CONVERGENCE, SOURCES, REPORT = PICTURES = ("convergence.png", "sources.png", "report.html")


@dataclass(frozen=True)
class Output:
    """How a result is written."""

    format: str = "wav"
    bit_depth: int | str | None = None
    plots: bool = True
    overwrite: bool = False
    metadata: bool = True  # whether WAV files carry the input's
    mono: bool = False  # whether each source is written only from the channel where it is clearest

    def __post_init__(self) -> None:
        Encoding.choose(self.format, self.bit_depth)  # so that a batch fails once, and not for every file

    @classmethod
    def as_described(cls, settings: Mapping[str, Any], overwrite: bool, metadata: bool = True) -> Output:
        """As a result with these `settings` was written. It has `metadata` only if that had."""
        return cls(
            format=settings.get("format", ""),
            bit_depth=settings.get("bit_depth"),
            plots=bool(settings.get("plots")),
            overwrite=overwrite,
            metadata=metadata and bool(settings.get("metadata", True)),
            mono=bool(settings.get("mono")),
        )

    @property
    def encoding(self) -> Encoding:
        return Encoding.choose(self.format, self.bit_depth, self.metadata)

    def describe(self) -> dict[str, Any]:
        described = {"format": self.format, "bit_depth": self.bit_depth and str(self.bit_depth), "plots": self.plots}
        if not self.metadata:
            described["metadata"] = False
        if self.mono:
            described["mono"] = True
        return described


class ResultFolder:
    """Check the way, write the sources, then finish. Nothing in the folder changes before the last."""

    def __init__(self, claim: Claim, recording: Recording, settings: dict[str, Any], output: Output) -> None:
        self.claim = claim
        self.recording = recording
        self.output = output
        self.settings = settings | output.describe()
        self._gain = 1.0
        self._channels: list[int] = []  # that mono files were taken from
        self._is_regrouped = False

    def check(self, regrouped: bool, in_place: bool = False) -> None:
        """Refuse before the work whatever can be told without the sources' names.

        `in_place` says that these sources are regrouped from the folder's own, and so are meant to replace them.
        """
        self._is_regrouped = regrouped
        earlier = self.claim.earlier
        if earlier.get("regrouped") and not in_place:  # the user's choices are not ours to undo
            ours = (MODEL, FOUND, *PICTURES, *filter(PREVIEW.fullmatch, earlier["files"]))
            chosen = [name for name in earlier["files"] if name not in ours]
            if regrouped:
                self.claim.keep(chosen)
            else:
                self.claim.disown(chosen)
        if self.claim.is_input(self.claim.folder / FOUND):  # given back as marks, perhaps after corrections
            self.claim.disown([FOUND])
        self.claim.check(self._other_files, self.output.overwrite)
        self.output.encoding.check(self._like, self.claim.staged("trial"))

    def write_sources(self, model: Model, blocks: Iterable[np.ndarray]) -> None:
        """`blocks` may be gone through several times. Making them seldom needs the interpreter, as drawing does."""
        self.claim.check(self._audio_files(model.names), self.output.overwrite)
        paths = [self.claim.staged(str(index)) for index in range(len(model.names))]
        with alongside(partial(self._draw_fits, model)) if self.output.plots else nullcontext():
            if self.output.mono and self.recording.channels > 1:
                self._channels = clearest_channels(blocks)
            self._gain = write_tracks(paths, lambda: map(self._as_written, blocks), self._like, self.output.encoding)

    def finish(self, rendered: Rendered, began: float) -> dict[str, Any]:
        """Name the sources, write all else, and put the result in place. Returns the run's details."""
        claim = self.claim
        audio_files = self._audio_files(rendered.model.names)
        for index, name in zip(rendered.order, audio_files, strict=True):
            claim.staged(str(index)).rename(claim.staged(name))
        write_model(claim.staged(MODEL), Stored(rendered.model, claim.source, self.settings))
        if FOUND in self._other_files:
            claim.staged(FOUND).write_text(as_audacity_labels(rendered.model.marks), encoding="utf-8", newline="\n")
        previews = preview_names(self.output.format, self._like, len(audio_files)) if self.output.plots else []
        if previews:
            write_previews(list(map(claim.staged, audio_files)), list(map(claim.staged, previews)), self._like)
        if self.output.plots:  # drawing keeps only one thread busy
            draw = partial(self._draw_sources, rendered.model, rendered.overview, previews or audio_files)
            seals = [partial(claim.seal, name) for name in audio_files]
            parallel_map(operator.call, [draw, *seals])
        details = self._details(rendered, audio_files) | {"seconds": round(time.perf_counter() - began, 3)}
        claim.commit([*audio_files, *previews, *self._other_files], details, self.output.overwrite)
        if self.recording.path:
            remember_input(claim.source, self.recording.paths)
        return details

    @property
    def _like(self) -> Recording:
        """What the files take their rate, channels and metadata from."""
        return replace(self.recording, channels=1, speakers=()) if self.output.mono else self.recording

    def _as_written(self, block: np.ndarray) -> np.ndarray:
        return block[range(len(block)), self._channels][:, None] if self._channels else block

    def _audio_files(self, names: Sequence[str]) -> list[str]:
        return [f"{stem}.{self.output.format}" for stem in file_stems(names)]

    @property
    def _other_files(self) -> list[str]:
        found = [FOUND] if self.settings.get("everywhere") else []
        return [MODEL, *found, *PICTURES] if self.output.plots else [MODEL, *found]

    def _details(self, rendered: Rendered, audio_files: Sequence[str]) -> dict[str, Any]:
        model = rendered.model
        columns = {
            "name": model.names,
            "file": audio_files,
            "energy_share": rendered.overview.shares.tolist(),
            "kind": model.kinds,
        }
        if self._channels:
            columns["channel"] = [self._channels[index] + 1 for index in rendered.order]
        counts = {label: len(marks) for label, marks in model.marks.items()}
        return {
            **({"found": counts} if FOUND in self._other_files else {}),
            "settings": self.settings,
            "sources": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
            "regrouped": self._is_regrouped,
            "gain": self._gain,
            "channels": self.recording.channels,
            "places": model.places.kind,
            **model.places.describe(),
            "fits": [
                {"label": label, "iterations": fit.n_iter, "final_cost": fit.cost[-1], "stopped": fit.stopped}
                for label, fit in model.fits
            ],
        }

    @property
    def _title(self) -> str:
        return self.recording.path.name if self.recording.path else "mixture"

    def _draw_fits(self, model: Model) -> None:
        from .. import plots

        plots.write_png(plots.plot_convergence(model.typical_fits, title=self._title), self.claim.staged(CONVERGENCE))

    def _draw_sources(self, model: Model, overview: Overview, audio_files: Sequence[str]) -> None:
        from .. import plots
        from .report import report

        plots.write_png(plots.plot_sources(model, overview, title=self._title), self.claim.staged(SOURCES))
        page = report(model, overview, audio_files, self.recording, self.settings)
        self.claim.staged(REPORT).write_text(page, encoding="utf-8")


@contextmanager
def result_folder(
    folder: Path, recording: Recording, settings: dict[str, Any], output: Output, inputs: Sequence[Path] = ()
) -> Iterator[ResultFolder]:
    with claiming(folder / RECORD, describe_input(recording, folder), inputs, recording.was_once) as claim:
        yield ResultFolder(claim, recording, settings, output)
