"""Running a job over many files, here or on any executor."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..io.names import with_ending
from ..marks import check_shared_marks
from .inputs import find_recordings, mirrored
from .job import Job, Outcome
from .separate import SeparateJob

IN_FLIGHT = 256  # files handed to an executor at a time
ABANDONED = "the scheduler or its pool stopped before this file was done: run again with --resume"


class Task(NamedTuple):
    source: Path
    output: Path


def process_files(
    job: Job, inputs: Iterable[str | os.PathLike[str]], folder: str | os.PathLike[str], executor: Executor | None = None
) -> Iterator[Outcome]:
    """Run `job` on the files and folders in `inputs`, mirroring them under `folder`. Yields outcomes as they come.

    A file that fails does not stop the others. The workers of `executor` must see the same file system.
    """
    if isinstance(inputs, str | os.PathLike):
        inputs = [inputs]
    tasks = plan(job, [Path(path) for path in inputs], Path(folder))
    return run_tasks(job, tasks, executor)


def plan(job: Job, inputs: list[Path], folder: Path) -> list[Task]:
    """Each recording in `inputs`, with the output that `job` will give it under `folder`."""
    files = find_recordings(inputs, besides=[folder, *job.needs])
    if isinstance(job, SeparateJob) and job.marks:
        check_shared_marks(job.marks, len(files))
    outputs = mirrored(files, inputs, folder, job.endings)
    sources = {file.resolve() for file in files}
    for output in outputs:
        stem = output.name.removesuffix(job.endings[0])
        for ending in job.endings:
            written = output.with_name(with_ending(stem, ending))
            if written.resolve() in sources:
                raise InputError(f"{written} is an input, and would be overwritten: choose another output")
    return [Task(file, output) for file, output in zip(files, outputs, strict=True)]


def run_tasks(job: Job, tasks: list[Task], executor: Executor | None) -> Iterator[Outcome]:
    """One outcome of `job` for each of `tasks`, whatever becomes of `executor`. Without one, they run here."""
    if executor is None:
        for task in tasks:
            yield _attempt(job, task)
        return
    running: dict[Future[Outcome], Task] = {}
    try:
        for task in tasks:
            absolute = Task(task.source.absolute(), task.output.absolute())  # a worker may be in another folder
            try:
                running[executor.submit(_attempt, job, absolute)] = task
            except Exception as error:  # each kind of executor has its own for being broken or closed
                yield Outcome(task.source, task.output, "failed", f"{ABANDONED} ({type(error).__name__})")
            if len(running) >= IN_FLIGHT:
                yield from _next_finished(running)
        while running:
            yield from _next_finished(running)
    finally:
        for future in running:
            future.cancel()


def _next_finished(running: dict[Future[Outcome], Task]) -> Iterator[Outcome]:
    """Wait for at least one, and take those that have finished out of `running`."""
    for future in wait(running, return_when=FIRST_COMPLETED).done:
        task = running.pop(future)
        if future.cancelled():
            yield Outcome(task.source, task.output, "failed", ABANDONED)
        elif error := future.exception():
            yield _failure(task, error)
        else:
            yield future.result()


def _attempt(job: Job, task: Task) -> Outcome:
    try:
        return job(task.source, task.output)
    except Exception as error:  # one file, whatever is wrong with it, must not cost the night's work
        return _failure(task, error)


def _failure(task: Task, error: BaseException) -> Outcome:
    message = str(error) if isinstance(error, InputError) else repr(error)
    return Outcome(task.source, task.output, "failed", message)
