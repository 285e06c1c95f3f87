"""No failure and no second run loses anything."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import audiosep

from support import COMMAND, duet, snapshot, visible, wavs

RESULT = Path("separated/mix")
SEPARATE = ("separate", "mix.wav", "--no-plots")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, links and limits")


@contextmanager
def room_for(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def interrupted(arguments, folder, partial, stop):
    """The exit status of a command that gets a signal once `folder` holds a file that matches `partial`."""

    def listen():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        while not list(folder.glob(partial)) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.stderr.read()
    return process.returncode


def test_a_smaller_k_leaves_no_stale_source_and_spares_the_users_files(cli):
    cli(*SEPARATE, "-k", 4)
    (RESULT / "source_9.wav").write_text("mine")
    cli(*SEPARATE, "-k", 2)
    assert sorted(snapshot(RESULT)) == ["model.npz", "run.json", "source_1.wav", "source_2.wav", "source_9.wav"]


@pytest.mark.parametrize(
    ("command", "written"), [(SEPARATE, RESULT / "source_2.wav"), (("denoise", "mix.wav"), Path("denoised/mix.wav"))]
)
@pytest.mark.parametrize("change", ["edited", "another recording", "time range", "in the way"])
def test_what_is_not_ours_to_replace_needs_overwrite(cli, refused, command, written, change):
    cli(*command)
    cli(*command)
    if change == "edited":
        written.write_bytes(written.read_bytes()[:-1] + b"!")
    elif change == "another recording":
        audiosep.save("mix.wav", duet(seed=3).sum(axis=0), 8000)
    elif change == "time range":
        command = (*command, "--start", 1)
    else:
        next(written.parent.glob("*.json")).write_text("[]")
    before = snapshot(".")
    assert change in refused(*command)
    assert snapshot(".") == before
    cli(*command, "--overwrite")
    cli(*command)


def test_an_edited_source_that_is_not_in_the_way_survives_even_overwrite(cli):
    cli(*SEPARATE, "-k", 3)
    (RESULT / "source_3.wav").write_text("edited")
    cli(*SEPARATE, "--overwrite")
    assert (RESULT / "source_3.wav").read_text() == "edited"


def test_separating_again_spares_regrouped_sources(cli, refused):
    cli(*SEPARATE)
    cli("regroup", RESULT, "tune=1")
    cli(*SEPARATE)
    assert list(wavs(RESULT)) == ["rest", "source_1", "source_2", "tune"]
    cli("regroup", RESULT, "source_1=2", "source_2=1")
    assert "source_1.wav is in the way" in refused(*SEPARATE)


def test_a_second_regroup_into_one_folder_spares_the_first(cli, refused):
    cli(*SEPARATE)
    first = ("regroup", RESULT, "tune=1", "-o", "mine")
    cli(*first)
    cli(*first)  # the same again loses nothing
    before = snapshot("mine")
    assert "rest.wav is in the way" in refused("regroup", RESULT, "drums=2", "-o", "mine")
    assert snapshot("mine") == before
    cli("regroup", RESULT, "a=1", "b=2", "-o", "mine")
    assert list(wavs("mine")) == ["a", "b", "rest", "tune"]
    assert snapshot("mine")["tune.wav"] == before["tune.wav"]


def test_a_second_regrouping_saved_from_python_spares_the_first(tmp_path):
    result = audiosep.separate(duet().sum(axis=0), 8000)
    result.regroup(a=1, b=2).save(tmp_path, plots=False)
    result.regroup(c=1, d=2).save(tmp_path, plots=False)
    assert list(wavs(tmp_path)) == ["a", "b", "c", "d"]


def test_a_source_can_be_renamed_in_case_alone(cli, monkeypatch):
    cli(*SEPARATE)
    cli("regroup", RESULT, "drums=1")
    drums = wavs(RESULT)["drums"]
    if not (RESULT / "Drums.wav").exists():  # make the one name lead to the other, as on Windows and macOS

        def ignoring_case(function):
            def call(path, *args, **kwargs):
                if Path(path).name == "Drums.wav" and "drums.wav" in os.listdir(RESULT):  # noqa: PTH208
                    path = RESULT / "drums.wav"
                return function(path, *args, **kwargs)

            return call

        for name in ("stat", "lstat", "replace"):
            monkeypatch.setattr(os, name, ignoring_case(getattr(os, name)))
    cli("regroup", RESULT, "Drums=drums")
    assert wavs(RESULT).keys() == {"Drums", "rest"}
    np.testing.assert_array_equal(wavs(RESULT)["Drums"], drums)


def test_any_source_gets_a_file_that_windows_can_write(cli):
    cli(*SEPARATE, "-k", 3)
    cli("regroup", RESULT, "bass?=1", "bass*=2", "aux=3")
    sources = json.loads((RESULT / "run.json").read_text())["sources"]
    files = {source["name"]: source["file"] for source in sources}
    assert files == {"bass?": "bass_.wav", "bass*": "bass__2.wav", "aux": "aux_.wav"}
    assert wavs(RESULT).keys() == {"bass_", "bass__2", "aux_"}


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_never_overwritten(refused, link):
    RESULT.mkdir(parents=True)
    link(RESULT / "source_1.wav", Path("mix.wav").absolute())
    before = snapshot(".")
    assert "is an input" in refused(*SEPARATE, "--overwrite")
    for output in ("mix.wav", RESULT / "source_1.wav"):
        assert "is an input" in refused("denoise", "mix.wav", "-o", output, "--overwrite")
        assert "is an input" in refused("learn", "mix.wav", "-o", output, "--overwrite")
    assert "is an input" in refused("denoise", ".", "-o", ".", "--overwrite")
    assert snapshot(".") == before


def test_one_inputs_extra_output_never_replaces_anothers(cli):
    audiosep.save("mix_removed.wav", duet()[0], 8000)
    cli("denoise", ".", "--removed", "--overwrite")
    assert wavs("denoised").keys() == {"mix", "mix_removed", "mix_removed_", "mix_removed__removed"}
    np.testing.assert_allclose(wavs("denoised")["mix"] + wavs("denoised")["mix_removed"], duet().sum(axis=0), atol=1e-6)


def test_a_source_that_is_the_input_is_not_removed_as_stale(cli):
    cli(*SEPARATE, "-k", 3)
    RESULT.rename("separated/source_3")
    cli("separate", "separated/source_3/source_3.wav", "--no-plots", "--overwrite")
    assert len(wavs("separated/source_3")) == 3


def test_a_record_cannot_delete_outside_its_folder(cli):
    cli(*SEPARATE)
    victim = Path("victim")
    victim.write_text("precious")
    record = json.loads((RESULT / "run.json").read_text())
    record["files"] |= dict.fromkeys(
        ["../../victim", str(victim.absolute()), "..", ""], hashlib.sha256(b"precious").hexdigest()
    )
    (RESULT / "run.json").write_text(json.dumps(record))
    cli(*SEPARATE, "--overwrite")
    assert victim.read_text() == "precious"


def test_an_unusable_output_is_found_before_the_work(refused, monkeypatch):
    monkeypatch.setattr("audiosep.jobs.separate.learn_model", lambda *_: pytest.fail("it began the work"))
    audiosep.save("nine.wav", np.ones((9, 99)), 8000)
    assert "cannot write" in refused(*SEPARATE, "-o", "mix.wav/below")
    assert "flac cannot hold" in refused("separate", "nine.wav", "--format", "flac")


@posix
@pytest.mark.parametrize("limit", [10, 15_000])
@pytest.mark.parametrize(
    "command",
    [
        SEPARATE,
        (*SEPARATE, "--format", "flac"),
        ("denoise", "mix.wav"),
        ("learn", "mix.wav", "-o", "a.npz", "--overwrite"),
    ],
)
def test_a_full_disk_leaves_the_earlier_result(cli, refused, command, limit):
    cli(*command)
    before = snapshot(".")
    with room_for(limit):
        line = refused(*command)
    assert "free some space" in line
    assert snapshot(".") == before


@posix
@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3"])
def test_a_disk_that_fills_at_the_last_moment_is_noticed(tmp_path, name):
    audiosep.save(tmp_path / name, duet(), 8000)
    with room_for((tmp_path / name).stat().st_size - 20), pytest.raises(audiosep.InputError, match="free some space"):
        audiosep.save(tmp_path / name, duet(), 8000)


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_run_leaves_the_earlier_result(cli, stop):
    cli(*SEPARATE)
    before = snapshot(RESULT)
    audiosep.save("mix.wav", duet(300).sum(axis=0), 8000)
    status = interrupted([*SEPARATE, "--overwrite"], RESULT, ".audiosep-*/1.partial", stop)
    if stop == "SIGKILL":
        assert status == -signal.SIGKILL
        assert visible(RESULT) == before
    else:
        assert status == 130
        assert snapshot(RESULT) == before
    cli(*SEPARATE, "--overwrite", "--duration", 1)
    assert snapshot(RESULT).keys() == before.keys()


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_an_interrupted_batch_leaves_nothing_half_written(cli, stop):
    for name in "abcdef":
        audiosep.save(f"clips/{name}.wav", duet(300).sum(axis=0), 8000)
    batch = ["separate", "clips", "--jobs", "2", "-o", "out"]
    assert interrupted(batch, Path("out"), "*/.audiosep-*/1.partial", stop) == 130
    assert not list(Path("out").rglob(".audiosep-*"))
    assert len(list(Path("out").rglob("run.json"))) < 6


def test_two_runs_into_one_folder_leave_one_whole_result(cli):
    runs = [subprocess.Popen([*COMMAND, *SEPARATE, "-q", "-k", k]) for k in "253"]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert {*json.loads((RESULT / "run.json").read_text())["files"], "run.json"} == snapshot(RESULT).keys()
    np.testing.assert_allclose(sum(wavs(RESULT).values()), duet().sum(axis=0), atol=1e-6)
