"""A separation's folder: the sources, model.npz, the pictures, the report and run.json."""

import operator
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..compute.threads import parallel_map
from ..dictionaries.dictionary import Dictionary
from ..io import Encoding, Recording
from ..io.names import file_stems
from ..separation import Model, Overview, Settings
from ..separation.storage import Stored, write_model
from .claim import Claim, claiming
from .origin import describe_input, remember_input
from .tracks import write_tracks

RECORD, MODEL = "run.json", "model.npz"
CONVERGENCE, SOURCES, REPORT = PICTURES = ("convergence.png", "sources.png", "report.html")


@dataclass(frozen=True)
class Output:
    """How a result is written."""

    format: str = "wav"
    bit_depth: int | str | None = None
    plots: bool = True
    overwrite: bool = False

    def __post_init__(self) -> None:
        Encoding.choose(self.format, self.bit_depth)  # so that a batch fails once, and not for every file

    @property
    def encoding(self) -> Encoding:
        return Encoding.choose(self.format, self.bit_depth)

    def describe(self) -> dict[str, Any]:
        return {"format": self.format, "bit_depth": self.bit_depth and str(self.bit_depth), "plots": self.plots}


def describe_settings(settings: Settings, sr: int, dictionaries: Mapping[str, Dictionary]) -> dict[str, Any]:
    """Every setting, with those that were left to audiosep filled in where they have one value."""
    k, known = settings.source_count(len(dictionaries)), {name: d.digest for name, d in dictionaries.items()}
    return asdict(settings) | asdict(settings.framing(sr)) | {"k": k, "dictionaries": known}


class ResultFolder:
    """Check the way, write the sources, then finish. Nothing in the folder changes before the last."""

    def __init__(self, claim: Claim, recording: Recording, settings: dict[str, Any], output: Output) -> None:
        self.claim, self.recording, self.output = claim, recording, output
        self.settings = settings | output.describe()
        self._gain, self._regrouped = 1.0, False

    def check(self, names: Sequence[str], regrouped: bool, in_place: bool = False) -> None:
        """`in_place` says that these sources are regrouped from the folder's own, and so are meant to replace them."""
        self._regrouped, earlier = regrouped, self.claim.earlier
        if earlier.get("regrouped") and not in_place:  # the user's choices are not ours to undo
            chosen = [name for name in earlier["files"] if name not in (MODEL, *PICTURES)]
            if regrouped:
                self.claim.keep(chosen)
            else:
                self.claim.disown(chosen)
        self.claim.check(self._files(names), self.output.overwrite)
        self.output.encoding.check(self.recording, self.claim.staged("trial"))

    def write_sources(self, count: int, blocks: Iterable[np.ndarray]) -> None:
        """`blocks` may be gone through twice."""
        paths = [self.claim.staged(str(index)) for index in range(count)]
        self._gain = write_tracks(paths, lambda: blocks, self.recording, self.output.encoding)

    def finish(self, model: Model, overview: Overview, order: Sequence[int], began: float) -> dict[str, Any]:
        """`order` lists the written sources as they stand in the model. Returns the run's details."""
        claim, files = self.claim, self._files(model.names)
        for index, name in zip(order, files, strict=False):
            claim.staged(str(index)).rename(claim.staged(name))
        write_model(claim.staged(MODEL), Stored(model, claim.source, self.settings))
        if self.output.plots:  # drawing keeps only one thread busy
            chores = [
                partial(self._draw, model, overview, files),
                *(partial(claim.seal, name) for name in files[: len(order)]),
            ]
            parallel_map(operator.call, chores)
        details = {
            "settings": self.settings,
            "sources": [
                {"name": name, "file": file, "energy_share": share}
                for name, file, share in zip(model.names, files, overview.shares.tolist(), strict=False)
            ],
            "regrouped": self._regrouped,
            "gain": self._gain,
            "directions": np.degrees(model.directions.angles).round(1).tolist() if model.directions else None,
            "fits": [
                {"label": label, "iterations": fit.n_iter, "final_cost": fit.cost[-1], "stopped": fit.stopped}
                for label, fit in model.fits
            ],
            "seconds": round(time.perf_counter() - began, 3),
        }
        claim.commit(files, details, self.output.overwrite)
        if self.recording.path:
            remember_input(claim.source, self.recording.path)
        return details

    def _files(self, names: Sequence[str]) -> list[str]:
        return [*(f"{name}.{self.output.format}" for name in file_stems(names)), MODEL, *PICTURES * self.output.plots]

    def _draw(self, model: Model, overview: Overview, files: Sequence[str]) -> None:
        from .. import plots
        from .report import report

        title, staged = self.recording.path.name if self.recording.path else "mixture", self.claim.staged
        plots.write_png(plots.plot_convergence(model.fits, title=title), staged(CONVERGENCE))
        plots.write_png(plots.plot_sources(model, overview, title=title), staged(SOURCES))
        page = report(title, model, overview, files[: len(model.names)], self.recording, self.settings)
        staged(REPORT).write_text(page, encoding="utf-8")


@contextmanager
def result_folder(
    folder: Path, recording: Recording, settings: dict[str, Any], output: Output, inputs: Sequence[Path] = ()
) -> Iterator[ResultFolder]:
    with claiming(folder / RECORD, describe_input(recording, folder), inputs) as claim:
        yield ResultFolder(claim, recording, settings, output)
