import json
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import audiosep
from audiosep.jobs import DenoiseJob, SeparateJob, process_files

from support import COMMAND, duet, snapshot


def archive(*names, seconds=1):
    for seed, name in enumerate(names):
        audiosep.save(Path("in", name), duet(seconds, seed=seed).sum(axis=0), 8000)


def audio_in(folder):
    return {name: content for name, content in snapshot(folder).items() if name.endswith(".wav")}


def test_outputs_mirror_the_inputs_and_never_collide(cli):
    archive("a/mix.wav", "b/mix.wav", "mix.wav", "mix.FLAC", "mix_wav.wav", ".hidden/x.wav")
    Path("in/notes.txt").write_text("not audio")
    assert "5 written" in cli("separate", "in", "--no-plots")
    folders = {path.parent.relative_to("separated").as_posix() for path in Path("separated").rglob("run.json")}
    assert folders == {"a/mix", "b/mix", "mix_wav", "mix_FLAC", "mix_wav_"}
    cli("denoise", "in/a/mix.wav", "in/b/mix.wav", "in/a/../a/mix.wav")
    assert sorted(audio_in("denoised")) == ["a/mix.wav", "b/mix.wav"]


def test_an_unreadable_folder_does_not_stop_the_rest(cli, monkeypatch):
    def listing(path, real=Path.iterdir):
        if path.name == "locked":
            raise PermissionError
        return real(path)

    archive("a.wav", "locked/b.wav")
    monkeypatch.setattr(Path, "iterdir", listing)
    assert "1 written to denoised, 0 already complete, 1 failed" in cli("denoise", "in", status=1)


def test_earlier_outputs_are_not_inputs(cli):
    cli("separate", ".", "--no-plots")
    cli("denoise", "mix.wav", "-o", "clean.wav", "--removed")
    assert "1 written" in cli("denoise", ".")
    assert "1 written" in cli("separate", ".", "--no-plots", "-o", "other")


@pytest.mark.parametrize("command", [("separate", "--no-plots"), ("denoise",)])
def test_a_bad_file_is_reported_and_the_rest_go_on_in_workers(cli, command):
    archive("a.wav", "c.wav", "d.wav")
    Path("in/b.wav").write_text("broken")
    said = cli(*command, "in", "-o", "two", "--jobs", 2, status=1)
    assert "b.wav is not audio" in said
    assert "3 written to two, 0 already complete, 1 failed" in said
    cli(*command, "in", "-o", "one", "--jobs", 1, status=1)
    assert audio_in("one") == audio_in("two")


@pytest.mark.parametrize(
    ("command", "other"), [(("separate", "--no-plots"), ("-k", 3)), (("denoise",), ("--max-attenuation", 6))]
)
def test_resume_skips_only_what_is_complete_with_these_settings(cli, command, other):
    archive("a.wav", "b.wav", "c.wav")
    line = (*command, "in", "-o", "out", "--resume")
    cli(*line)
    next(Path("out").rglob("*.wav")).unlink()
    assert "1 written to out, 2 already complete" in cli(*line)
    assert "3 written to out, 0 already complete" in cli(*line, *other)


@pytest.mark.parametrize("job", [SeparateJob(), DenoiseJob()])
def test_any_executor_will_do(cli, job):
    archive("a.wav", "b.wav", "c.wav")
    with ThreadPoolExecutor(3) as executor:
        outcomes = list(process_files(job, ["in"], "out", executor))
    assert sorted((outcome.input.name, outcome.status) for outcome in outcomes) == [(f"{n}.wav", "done") for n in "abc"]
    assert len(pickle.dumps(job)) < 1000


def test_dask_gives_the_same_sources_though_a_worker_is_killed(cli):
    archive(*(f"{number}.wav" for number in range(8)), seconds=20)
    local, quiet = (
        ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"],
        {"stderr": subprocess.DEVNULL},
    )
    dask = [sys.executable, "-m", "dask"]
    processes = [
        subprocess.Popen([*dask, "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", *local], **quiet)
    ]
    try:
        processes += [
            subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *local], **quiet) for _ in "ab"
        ]
        from distributed import Client

        with Client(scheduler_file="scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        address = json.loads(Path("scheduler.json").read_text())["address"]
        processes.append(batch := subprocess.Popen([*COMMAND, "separate", "in", "--no-plots", "--scheduler", address]))
        while len(list(Path().glob("separated/*/.audiosep-*/"))) < 2:  # until both are in the middle of a file
            assert batch.poll() is None
            time.sleep(0.005)
        processes[1].kill()
        assert batch.wait(120) == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    cli("separate", "in", "--no-plots", "--jobs", 1, "-o", "local")
    assert snapshot("separated").keys() == snapshot("local").keys()
    assert audio_in("separated") == audio_in("local")
