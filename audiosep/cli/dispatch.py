"""Running a job as the batch options say."""

import gc
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from ..compute.threads import thread_count
from ..errors import InputError
from ..jobs import DenoiseJob, SeparateJob
from ..jobs.batch import plan, run_tasks
from .console import fraction_bar, tell_batch, tell_outcome, warn

FILES_A_WORKER = 4  # fewer do not repay starting one
MOST_WORKERS = 8  # by default, since each may take 500 MB


def run_one(job: SeparateJob | DenoiseJob, source: Path, output: Path, quiet: bool) -> int:
    """Run `job` from `source` to `output`, and report on it unless `quiet`. Returns the exit status."""
    with fraction_bar(quiet, source) as progress:
        outcome = job(source, output, progress)
    tell_outcome(outcome, quiet)
    return 0


def run_many(
    job: SeparateJob | DenoiseJob,
    inputs: list[Path],
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
) -> int:
    """Run `job` on the files and folders in `inputs`, mirroring them under `folder`. Returns the exit status.

    `jobs`, `scheduler` and `quiet` are the options of those names.
    """
    if jobs and scheduler:
        raise InputError("both --jobs and --scheduler are given: choose one")
    tasks = plan(job, inputs, folder)
    if len(tasks) == 1 and not scheduler and not inputs[0].is_dir():
        source, output = tasks[0]
        return run_one(job, source, output, quiet)
    gc.set_threshold(50_000)  # every file leaves its figures as garbage
    workers = _worker_count(jobs, job.threads, len(tasks))
    if not job.threads:
        share_of_cpus = max(thread_count() // workers, 1)
        job = replace(job, threads=1 if scheduler else share_of_cpus)
    with _executor(workers, scheduler) as executor:
        return tell_batch(run_tasks(job, tasks, executor), len(tasks), folder, quiet)


def _worker_count(jobs: int | None, threads: int | None, files: int) -> int:
    if jobs:
        return min(jobs, files)
    if threads:  # alone, it limits the whole run
        return 1
    worth_starting = max(files // FILES_A_WORKER, 1)
    return min(worth_starting, thread_count(), MOST_WORKERS)


def _executor(workers: int, scheduler: str | None) -> AbstractContextManager[Executor | None]:
    from ..jobs.cluster import dask_workers
    from ..jobs.workers import LocalWorkers

    if scheduler:
        return dask_workers(scheduler, on_waiting=warn)
    if workers > 1:
        return LocalWorkers(workers)
    return nullcontext()
