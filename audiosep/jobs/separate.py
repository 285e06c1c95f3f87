"""Separating a file, and regrouping its result, in bounded memory."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..compute.threads import using_threads
from ..dictionaries.dictionary import Dictionary
from ..io import Recording
from ..io.names import check_names
from ..marks import Marks, check_marks_path, find_marks_file, read_marks
from ..output.claim import recover
from ..output.folder import MODEL, RECORD, Output, result_folder
from ..output.origin import find_input
from ..separation import Request, Settings, learn_model, render
from ..separation.progress import part_of
from ..separation.regrouping import Members, regrouped
from ..separation.storage import read_model
from .job import Excerpt, Outcome, Progress

LEARNING_SHARE = 0.5  # of the work with marks, for showing progress


@dataclass(frozen=True)
class SeparateJob:
    """`audiosep separate` for one file. Sources are named after the dictionaries' files.

    The channels of the files in `other_microphones` follow that one's, as with --as-channels.
    `marks` is a marks file, or a folder that has one for each recording.
    """

    settings: Settings = field(default_factory=Settings)
    output: Output = field(default_factory=Output)
    excerpt: Excerpt = field(default_factory=Excerpt)
    dictionaries: tuple[Path, ...] = ()
    resume: bool = False
    threads: int | None = None
    other_microphones: tuple[Path, ...] = ()
    marks: Path | None = None
    everywhere: bool = False

    def __post_init__(self) -> None:
        for name in ("dictionaries", "other_microphones"):  # a worker may be in another folder
            object.__setattr__(self, name, tuple(Path(path).absolute() for path in getattr(self, name)))
        # Checked here, so that a batch fails once and not for every file.
        if self.marks is None:
            self._request(Marks())
        else:
            object.__setattr__(self, "marks", Path(self.marks).absolute())
            check_marks_path(self.marks)
            self._dictionaries()

    @property
    def endings(self) -> list[str]:
        return [""]

    @property
    def needs(self) -> list[Path]:
        return [*self.dictionaries, *self.other_microphones]

    def __call__(self, source: Path, output: Path, progress: Progress = None) -> Outcome:
        began = time.perf_counter()
        marks_file = self.marks and find_marks_file(self.marks, source)
        request = self._request(read_marks(marks_file, source) if marks_file else Marks())
        inputs = [source, *self.needs, *filter(None, [marks_file])]
        recording = self._read(source)
        settings = request.describe(recording.sr)
        with using_threads(self.threads), result_folder(output, recording, settings, self.output, inputs) as folder:
            if self.resume and folder.claim.is_done(folder.settings):
                return Outcome(source, output, "skipped")
            folder.check(regrouped=False)
            learning = LEARNING_SHARE if request.marks else 0
            model = learn_model(recording, request, part_of(progress, 0, learning))
            write = partial(folder.write_sources, model)
            rendered = render(
                model, recording, write, loudest_first=request.is_blind, progress=part_of(progress, learning, 1)
            )
            details = folder.finish(rendered, began)
        return Outcome(source, output, "done", recording.warning, details)

    def _read(self, source: Path) -> Recording:
        if self.other_microphones:
            return self.excerpt.of_microphones([source, *self.other_microphones])
        return self.excerpt.of(source)

    def _request(self, marks: Marks) -> Request:
        return Request(self.settings, self._dictionaries(), marks, self.everywhere)

    def _dictionaries(self) -> dict[str, Dictionary]:
        names = check_names(path.stem for path in self.dictionaries) if self.dictionaries else ()
        loaded = (Dictionary.load(path).one_of(len(names)) for path in self.dictionaries)
        return dict(zip(names, loaded, strict=True))


def regroup_folder(
    folder: Path,
    groups: Mapping[str, Members],
    destination: Path | None = None,
    inputs: Sequence[Path] = (),
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress = None,
    metadata: bool = True,
) -> Outcome:
    """Make other sources from a saved model, in its folder or in `destination`, and written as before."""
    recover(folder / RECORD)
    began = time.perf_counter()
    model, described, settings = read_model(folder / MODEL)
    model = regrouped(model, groups)
    destination = destination or folder
    recording = find_input(described, folder, inputs)
    output = Output.as_described(settings, overwrite, metadata)
    with using_threads(threads), result_folder(destination, recording, settings, output, recording.paths) as result:
        result.check(regrouped=True, in_place=destination.samefile(folder))
        rendered = render(model, recording, partial(result.write_sources, model), progress=progress)
        details = result.finish(rendered, began)
    return Outcome(recording.paths[0], destination, "done", recording.warning, details)
