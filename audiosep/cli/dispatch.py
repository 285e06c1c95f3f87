"""Running a job as the batch options say."""

import gc
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ..compute.threads import thread_count
from ..errors import InputError
from ..jobs import DenoiseJob, SeparateJob
from ..jobs.batch import plan, run_tasks
from .console import fraction_bar, tell_batch, tell_outcome

FILES_A_WORKER = 4  # fewer do not repay starting one
MOST_WORKERS = 8  # by default, since each may take 500 MB


def run_one(job: SeparateJob | DenoiseJob, source: Path, output: Path, quiet: bool) -> int:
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
    if jobs and scheduler:
        raise InputError("both --jobs and --scheduler are given: choose one")
    tasks = plan(job, inputs, folder)
    if len(tasks) == 1 and not scheduler and not inputs[0].is_dir():
        return run_one(job, *tasks[0], quiet)
    from ..jobs.executors import dask_workers, local_workers

    gc.set_threshold(50_000)  # every file leaves its figures as garbage
    spare = 1 if job.threads else thread_count()  # --threads alone limits the whole run
    workers = min(jobs or max(min(spare, len(tasks) // FILES_A_WORKER, MOST_WORKERS), 1), len(tasks))
    job = replace(job, threads=job.threads or (1 if scheduler else max(thread_count() // workers, 1)))
    pool = dask_workers(scheduler) if scheduler else local_workers(workers) if workers > 1 else nullcontext()
    with pool as executor:
        return tell_batch(run_tasks(job, tasks, executor), len(tasks), folder, quiet)
