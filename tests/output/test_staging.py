"""Whichever step of replacing a result fails, one whole result is left: the old or the new."""

import itertools
import json
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from audiosep import InputError
from audiosep.output.claim import claiming, recover

from support import snapshot, visible

SOURCE = {"sha256": "0", "offset": 0, "length": 1}
OLD = {"both": b"old", "same": b"same", "stale": b"old"}
NEW = {"both": b"new", "same": b"same", "fresh": b"new", "in the way": b"new"}
USERS = {"notes": b"mine", "in the way": b"mine"}


def write_result(folder, files):
    with claiming(folder / "run.json", SOURCE, []) as claim:
        for name, content in files.items():
            claim.staged(name).write_bytes(content)
        claim.commit(list(files), {}, overwrite=True)


def old_result(folder):
    write_result(folder, OLD)
    for name, content in USERS.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def wholes(tmp_path):
    """The folder before and after a run that nothing disturbs."""
    folder = old_result(tmp_path / "undisturbed")
    old = snapshot(folder)
    write_result(folder, NEW)
    new = snapshot(folder)
    assert new == USERS | NEW | {"run.json": new["run.json"]}
    return [old, new]


@contextmanager
def at_every_step(action):
    """Call `action` before and after everything that moves or removes a file."""

    def watched(function):
        def call(*args, **kwargs):
            action()
            function(*args, **kwargs)
            action()

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink", "rmdir"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield


def left_by_kills(folder, work):
    """Copies of `folder` in every state that it passes through during `work`. A kill leaves just such a state."""
    copies = []
    states = []

    def copy():
        state = {path: path.is_file() and path.suffix != ".lock" and path.read_bytes() for path in folder.rglob("*")}
        if state not in states:
            states.append(state)
            copies.append(folder.with_name(f"{folder.name}-{len(copies)}"))
            shutil.copytree(folder, copies[-1], ignore=shutil.ignore_patterns("*.lock"))

    with at_every_step(copy):
        work()
    return copies


def test_after_a_kill_at_any_step_and_another_at_any_step_of_recovery(tmp_path, wholes):
    folder = old_result(tmp_path / "result")
    killed = left_by_kills(folder, lambda: write_result(folder, NEW))
    assert sum(visible(copy) not in wholes for copy in killed) >= len(OLD) + len(NEW)
    for copy in killed:
        killed_again = left_by_kills(copy, lambda copy=copy: recover(copy / "run.json"))
        for state in killed_again:
            assert any(visible(state).items() <= whole.items() for whole in wholes), "old and new are mixed"
            recover(state / "run.json")
            assert visible(state) == visible(copy)
        assert visible(copy) in wholes


@pytest.mark.parametrize("error", [KeyboardInterrupt, PermissionError, OSError])
@pytest.mark.parametrize("lasting", [False, True])
def test_after_an_error_at_any_step(tmp_path, wholes, error, lasting):
    for failing_step in itertools.count():
        steps = []

        def fail(steps=steps, failing_step=failing_step):
            steps.append(len(steps))
            if steps[-1] == failing_step or (lasting and steps[-1] > failing_step):
                raise error

        folder = old_result(tmp_path / str(failing_step))
        succeeded = False
        with at_every_step(fail), suppress(InputError, KeyboardInterrupt):
            write_result(folder, NEW)
            succeeded = True
        if len(steps) <= failing_step:
            break
        if lasting:  # undoing failed too, so it falls to the next run
            recover(folder / "run.json")
        assert visible(folder) in (wholes[1:] if succeeded else wholes)
        write_result(folder, NEW)
        assert snapshot(folder) == wholes[1]
    assert failing_step > 2 * (len(OLD) + len(NEW))


def test_what_the_user_saves_after_a_kill_survives_recovery(tmp_path):
    folder = old_result(tmp_path / "result")
    for copy in left_by_kills(folder, lambda: write_result(folder, NEW)):
        (copy / "both").write_bytes(b"edited")
        recover(copy / "run.json")
        assert (copy / "both").read_bytes() == b"edited"


@pytest.mark.parametrize(
    "next_run",
    [
        ("separate", "mix.wav", "--no-plots", "-k", 3, "--resume"),
        ("separate", "mix.wav", "--no-plots", "-k", 3),
        ("regroup", "separated/mix", "a=1", "-o", "elsewhere"),
        ("denoise", "mix.wav", "separated", "-o", "elsewhere"),
    ],
)
def test_any_next_run_finds_a_whole_result(cli, next_run):
    folder = Path("separated/mix")
    cli("separate", "mix.wav", "--no-plots", "-k", 3)
    old = {name: content for name, content in snapshot(folder).items() if name.endswith(".wav")}
    killed = left_by_kills(folder, lambda: cli("separate", "mix.wav", "--no-plots", "-k", 2))
    half_new = next(copy for copy in killed if "source_2.wav" not in visible(copy) and "source_1.wav" in visible(copy))
    half_new.replace("half")
    shutil.rmtree("separated")
    shutil.copytree("half", folder)
    assert "source" not in cli(*next_run, "-q")
    assert old.items() <= snapshot(folder).items()
    assert snapshot(folder).keys() == {*old, "model.npz", "run.json"}
    assert not list(Path().glob("elsewhere/**/source_*"))


def test_a_file_that_is_open_on_windows_is_named_and_nothing_changes(cli, refused, monkeypatch):
    def replace(source, destination, real=os.replace):
        if "source_2.wav" in (Path(source).name, Path(destination).name):
            raise PermissionError(13, "Access is denied")
        real(source, destination)

    cli("separate", "mix.wav", "--no-plots")
    before = snapshot(".")
    if os.name != "nt":
        monkeypatch.setattr(os, "replace", replace)
    with Path("separated/mix/source_2.wav").open("rb"):
        line = refused("separate", "mix.wav", "--no-plots", "-k", 3)
    assert "source_2.wav" in line
    assert "close any program" in line
    assert snapshot(".") == before


@pytest.fixture
def killed(tmp_path):
    """A folder whose old files are on their way out."""
    folder = old_result(tmp_path / "result")
    copies = left_by_kills(folder, lambda: write_result(folder, NEW))
    return next(copy for copy in copies if "both" not in visible(copy))


def test_a_journal_cannot_reach_outside_its_folder(killed):
    (journal,) = killed.glob(".audiosep-*/journal")
    (killed / "planted.old").write_text("planted")
    journal.write_text(json.dumps({"outgoing": ["../planted"], "incoming": {"fresh": ""}}))
    recover(killed / "run.json")
    assert not (killed.parent / "planted").exists()


def test_a_damaged_journal_is_named_and_the_old_files_stay(killed):
    (journal,) = killed.glob(".audiosep-*/journal")
    journal.write_text("")
    with pytest.raises(InputError, match="damaged journal"):
        write_result(killed, NEW)
    assert journal.with_name("both.old").read_bytes() == OLD["both"]
