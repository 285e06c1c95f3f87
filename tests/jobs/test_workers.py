"""A batch outlives its workers and its scheduler."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from distributed import Client

from audiosep.jobs import Outcome, process_files
from audiosep.jobs.workers import ATTEMPTS, LocalWorkers

from support import COMMAND, archive, audio_in, snapshot


@dataclass(frozen=True)
class DyingJob:
    """A file's content is how many times it kills its worker."""

    endings = (".attempts",)
    needs = ()

    def __call__(self, source, output, progress=None):
        with output.open("a") as attempts:
            attempts.write("x")
        if len(output.read_text()) <= int(source.read_text()):
            os._exit(9)
        return Outcome(source, output, "done")


def test_only_a_file_that_keeps_killing_workers_fails(tmp_path):
    kills = {"a": 0, "b": 1, "c": 99, "d": 0, "e": 0, "f": 0}
    for name, count in kills.items():
        (tmp_path / f"{name}.wav").write_text(str(count))
    with LocalWorkers(2) as executor:
        outcomes = list(process_files(DyingJob(), sorted(tmp_path.iterdir()), tmp_path, executor))
    assert sorted(outcome.input.stem for outcome in outcomes if outcome.status == "done") == list("abdef")
    (failure,) = [outcome for outcome in outcomes if outcome.status == "failed"]
    assert "worker died" in failure.message
    attempts = {path.stem: len(path.read_text()) for path in tmp_path.glob("*.attempts")}
    assert attempts == {"a": 1, "b": 2, "c": ATTEMPTS, "d": 1, "e": 1, "f": 1}


def test_more_workers_than_windows_allows_in_a_pool():
    with LocalWorkers(64) as executor:
        assert executor.submit(os.getpid).result() != os.getpid()


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def dask(*arguments):
    local = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"]
    addresses = ["--dashboard-address", "127.0.0.1:0"]
    return running([sys.executable, "-m", "dask", *arguments, *local, *addresses], stderr=subprocess.DEVNULL)


def dask_worker():
    return dask("worker", "--nthreads", "1", "--no-nanny")


def address_once_ready(workers):
    with Client(scheduler_file="scheduler.json", timeout=60) as client:
        if workers:
            client.wait_for_workers(workers, timeout=60)
        return client.scheduler.address


def test_dask_gives_the_same_sources_though_a_worker_is_killed(cli):
    archive(*(f"{number}.wav" for number in range(8)), seconds=20)
    with dask("scheduler", "--port", "0"), dask_worker() as victim, dask_worker():
        address = address_once_ready(workers=2)
        with running([*COMMAND, "separate", "in", "--no-plots", "--scheduler", address]) as batch:
            while len(list(Path().glob("separated/*/.audiosep-*/"))) < 2:  # until both are in the middle of a file
                assert batch.poll() is None
                time.sleep(0.005)
            victim.kill()
            assert batch.wait(120) == 0
    cli("separate", "in", "--no-plots", "--jobs", 1, "-o", "local")
    assert snapshot("separated").keys() == snapshot("local").keys()
    assert audio_in("separated") == audio_in("local")


def test_a_cluster_without_workers_is_reported_and_a_lost_scheduler_gets_a_summary(cli):
    archive("a.wav", "b.wav", "c.wav")
    impatient = (
        "import audiosep.cli, audiosep.jobs.batch as batch, audiosep.jobs.cluster as cluster;"
        "batch.IN_FLIGHT = 2; cluster.CONNECT_SECONDS = 1; audiosep.cli.main()"
    )
    with dask("scheduler", "--port", "0") as scheduler:
        command = [sys.executable, "-c", impatient, "denoise", "in", "--scheduler", address_once_ready(workers=0)]
        with running(command, stderr=subprocess.PIPE, text=True) as batch:
            assert "has no workers" in batch.stderr.readline()
            scheduler.kill()
            *errors, summary, _ = batch.stderr.read().splitlines()
            assert batch.wait() == 1
    assert [line.startswith("error: ") and "--resume" in line for line in errors] == [True] * 3, errors
    assert summary == "0 written to denoised, 0 already complete, 3 failed"
