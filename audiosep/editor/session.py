"""A result that is open for editing: its versions, and the work that makes new ones or writes one."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from ..compute.threads import thread_count, using_threads
from ..errors import InputError
from ..marks import Marks
from ..output.claim import REMEDY, recover
from ..output.folder import MODEL, RECORD, Output, result_folder
from ..output.origin import find_input
from ..output.records import file_digest
from ..separation import Request, Settings, learn_model, render
from ..separation.storage import read_model
from .preview import Preview
from .sketches import Sketcher
from .spool import spooled
from .task import Task, Work
from .version import Version

MOST_SKETCHERS = 4  # threads
NOT_INHERITED = ("k", "rank", "device")  # settings that need not suit a separation by marks, or this computer


class OutOfDateError(InputError):
    def __init__(self) -> None:
        super().__init__("the result was changed in another window: this one has caught up, so try again")


class Session:
    """Versions are numbered. Every change names the one that it is meant for, so an old page cannot do harm."""

    def __init__(self, folder: Path, inputs: Sequence[Path] = ()) -> None:
        """Open the result in `folder`. Its recording is at `inputs`, or else wherever `regroup` would find it."""
        recover(folder / RECORD)
        self.folder = folder
        self.threads = thread_count()
        self._digest = file_digest(folder / MODEL)
        model, described, settings = read_model(folder / MODEL)
        self._written_with = settings
        self.recording = spooled(find_input(described, folder, inputs))
        self.versions = [Version.of(model, settings)]
        self.number = 0
        self.undoable: list[int] = []
        self.redoable: list[int] = []
        self.task: Task | None = None
        self.lock = threading.RLock()
        self._saved = model
        self._start_preview()

    @property
    def current(self) -> Version:
        return self.versions[self.number]

    @property
    def is_saved(self) -> bool:
        return self.current.model is self._saved

    def showing(self, number: int) -> tuple[Version, Preview, Sketcher]:
        """A version to hear or draw. It may be an earlier one, since the page plays on through an edit."""
        with self.lock:
            if not 0 <= number < len(self.versions) or self.versions[number].fit is not self.current.fit:
                raise OutOfDateError
            return self.versions[number], self._preview, self._sketcher

    def edit(self, number: int, change: Callable[[Version], Version]) -> None:
        with self.lock:
            self._check_ready(number)
            self._add(change(self.current))

    def undo(self, number: int) -> None:
        self._step(number, self.undoable, self.redoable)

    def redo(self, number: int) -> None:
        self._step(number, self.redoable, self.undoable)

    def separate_again(self, number: int, everywhere: bool, others: int) -> None:
        """Start a new fit from the marks, with so many `others` beside the sources that have names."""
        with self.lock:
            self._check_ready(number)
            request = _request(self.current, everywhere, others)
            self._start("separate", partial(self._separate, request))

    def save(self, number: int, overwrite: bool) -> None:
        """Start writing the sources into the folder."""
        with self.lock:
            self._check_ready(number)
            self._start("save", partial(self._save, overwrite))

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()

    def close(self) -> None:
        self.cancel()
        if self.task:
            self.task.wait()
        self._sketcher.close()

    def _check_ready(self, number: int) -> None:
        if self.task and not self.task.is_over:
            raise InputError("audiosep is still at work: wait for it, or cancel it")
        if number != self.number:
            raise OutOfDateError

    def _step(self, number: int, origin: list[int], destination: list[int]) -> None:
        with self.lock:
            self._check_ready(number)
            if origin:
                destination.append(self.number)
                self._go_to(origin.pop())

    def _add(self, version: Version) -> None:
        self.versions.append(version)
        self.undoable.append(self.number)
        self.redoable.clear()
        self._go_to(len(self.versions) - 1)

    def _go_to(self, number: int) -> None:
        self.number = number
        if self.current.fit is not self._preview.fit:
            self._sketcher.close()
            self._start_preview()

    def _start_preview(self) -> None:
        self._preview: Preview = Preview(self.current.fit, self.recording)
        spare_threads = max(self.threads - 1, 1)  # one is left for what is playing
        self._sketcher: Sketcher = Sketcher(self._preview, min(spare_threads, MOST_SKETCHERS))

    def _start(self, kind: str, work: Work) -> None:
        number = self.task.number + 1 if self.task else 1
        self.task = Task(number, kind, using_threads(self.threads)(work))

    def _separate(self, request: Request, progress: Callable[[float], None]) -> None:
        model = learn_model(self.recording, request, progress)
        progress(1)  # the last chance to cancel
        with self.lock:
            self._add(Version.of(model, request.describe(model.sr)))

    def _save(self, overwrite: bool, progress: Callable[[float], None]) -> None:
        began = time.perf_counter()
        version = self.current
        model = version.without_empty_sources().model
        recording = self.recording
        output = Output.as_described(self._written_with, overwrite)
        with result_folder(self.folder, recording, version.settings, output, recording.paths) as result:
            if not overwrite and file_digest(self.folder / MODEL) not in (self._digest, None):
                raise InputError(f"{self.folder} has been written by something else since it was opened: {REMEDY}")
            result.check(regrouped=True, in_place=True)
            rendered = render(model, recording, partial(result.write_sources, model), progress=progress)
            result.finish(rendered, began)
            self._digest = file_digest(self.folder / MODEL)
        self._saved = version.model


def _request(version: Version, everywhere: bool, others: int) -> Request:
    if not version.marks:
        raise InputError("there are no marks: draw a box around a sound")
    names = {field.name for field in fields(Settings)}.difference(NOT_INHERITED)
    inherited: dict[str, Any] = {name: value for name, value in version.settings.items() if name in names}
    marks = Marks.gathered(version.marks)
    named = Request(Settings(**inherited), marks=marks).named
    return Request(Settings(k=len(named) + others, **inherited), marks=marks, everywhere=everywhere)
