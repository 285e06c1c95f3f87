"""Separating a file, and regrouping its result, in bounded memory."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..compute.threads import using_threads
from ..dictionaries.dictionary import Dictionary
from ..io import Recording
from ..io.names import check_names
from ..output.claim import recover
from ..output.folder import MODEL, RECORD, Output, describe_settings, result_folder
from ..output.origin import find_input
from ..separation import Rendering, Settings, learn_model
from ..separation.learning import source_names
from ..separation.model import Members
from ..separation.storage import read_model
from .job import Excerpt, Outcome, Progress


@dataclass(frozen=True)
class SeparateJob:
    """`audiosep separate` for one file. Sources are named after the dictionaries' files."""

    settings: Settings = field(default_factory=Settings)
    output: Output = field(default_factory=Output)
    excerpt: Excerpt = field(default_factory=Excerpt)
    dictionaries: tuple[Path, ...] = ()
    resume: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "dictionaries", tuple(Path(path).absolute() for path in self.dictionaries))
        source_names(self.settings, self._known())  # so that a batch fails once, and not for every file

    @property
    def endings(self) -> list[str]:
        return [""]

    @property
    def needs(self) -> list[Path]:
        return list(self.dictionaries)

    def __call__(self, source: Path, output: Path, progress: Progress = None) -> Outcome:
        began, known, recording = time.perf_counter(), self._known(), self.excerpt.of(source)
        settings = describe_settings(self.settings, recording.sr, known)
        with (
            using_threads(self.threads),
            result_folder(output, recording, settings, self.output, [source, *self.needs]) as folder,
        ):
            if self.resume and folder.claim.is_done(folder.settings):
                return Outcome(source, output, "skipped")
            folder.check(source_names(self.settings, known), regrouped=False)
            rendering = Rendering(learn_model(recording, self.settings, known), recording, progress)
            folder.write_sources(len(rendering.model.names), rendering)
            details = folder.finish(*rendering.arranged(by_loudness=not known), began)
        return Outcome(source, output, "done", recording.warning, details)

    def _known(self) -> dict[str, Dictionary]:
        names = check_names(path.stem for path in self.dictionaries) if self.dictionaries else ()
        return dict(zip(names, map(Dictionary.load, self.dictionaries), strict=True))


def regroup_folder(
    folder: Path,
    groups: Mapping[str, Members],
    destination: Path | None = None,
    source: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress = None,
) -> Outcome:
    """Make other sources from a saved model, in its folder or in `destination`, and written as before."""
    recover(folder / RECORD)
    began, (model, described, settings) = time.perf_counter(), read_model(folder / MODEL)
    model, destination = model.regrouped(groups), destination or folder

    def read(path: Path) -> Recording:
        return Recording.from_file(path, described["offset"] / model.sr, described["length"] / model.sr)

    source, recording = find_input(described, folder, source, read)
    output = Output(settings.get("format", ""), settings.get("bit_depth"), bool(settings.get("plots")), overwrite)
    with using_threads(threads), result_folder(destination, recording, settings, output, [source]) as result:
        result.check(model.names, regrouped=True, in_place=destination.samefile(folder))
        result.write_sources(len(model.names), rendering := Rendering(model, recording, progress))
        details = result.finish(*rendering.arranged(by_loudness=False), began)
    return Outcome(source, destination, "done", recording.warning, details)
