"""A shared result gives nobody away, and `regroup` still finds its input."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from audiosep.output.origin import discreet_path

from support import snapshot, wavs

RESULT = Path("separated/mix")


def set_home(monkeypatch, home):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))


def lose_the_notes(monkeypatch, tmp_path):
    """As on somebody else's computer."""
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path / "no notes")


def holds(path, word):
    """NumPy stores text in UTF-32."""
    content = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return any(word.encode(encoding) in content for encoding in ("utf-8", "utf-32-le"))


@pytest.mark.parametrize(
    ("file", "folder", "expected"),
    [
        ("people/alice/mix.wav", "people/alice/separated/mix", "../../mix.wav"),
        ("people/alice/raw/mix.wav", "people/alice/out/mix", "../../raw/mix.wav"),
        ("people/alice/out/mix.wav", "people/alice/out", "mix.wav"),
        ("data/raw/mix.wav", "data/out/mix", "../../raw/mix.wav"),
        ("people/alice/mix.wav", "out", None),
        ("people/bob/mix.wav", "people/alice/out", None),
        ("disks/media/alice/card/mix.wav", "disks/out", None),
        ("disks/Alice's phone/mix.wav", "disks/out", None),
        ("disks/c/Users/bob/mix.wav", "disks/d/out", None),
        ("disks/home/bob/mix.wav", "disks/home/carol/out", None),
    ],
)
def test_a_path_is_kept_only_if_it_names_no_user(tmp_path, monkeypatch, file, folder, expected):
    set_home(monkeypatch, tmp_path / "people/alice")
    assert discreet_path(tmp_path / file, tmp_path / folder) == expected


def test_a_path_through_the_root_is_an_absolute_one(tmp_path):
    assert discreet_path(Path(tmp_path.anchor, "card/mix.wav"), tmp_path) is None


@pytest.mark.parametrize("output", ["people/alice/out", "out"])
def test_no_output_holds_a_path_or_a_users_name(cli, tmp_path, monkeypatch, output):
    home = tmp_path / "people/alice"
    set_home(monkeypatch, home)
    home.mkdir(parents=True)
    mix = Path("mix.wav").rename(home / "mix.wav")
    output = tmp_path / output
    cli("learn", mix, "-o", output / "known.npz")
    cli("separate", mix, "-o", output, "--dictionary", output / "known.npz")
    cli("regroup", output / "mix", "a=1", "-o", output / "regrouped")
    cli("denoise", mix, "-o", output / "clean.wav", "--noise", mix, "--target", output / "known.npz", "--plot")
    cli("rank", mix, "-o", output / "rank.png", "--max-rank", 2)
    assert holds(output / "mix/model.npz", "mix.wav")
    for name in snapshot(output):
        assert not any(holds(output / name, word) for word in ("alice", "people", tmp_path.name)), name


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_into_a_home_does_not_give_it_away(tmp_path, monkeypatch):
    set_home(monkeypatch, tmp_path / "people/alice")
    (tmp_path / "people/alice").mkdir(parents=True)
    (tmp_path / "link").symlink_to("people/alice")
    assert discreet_path(tmp_path / "link/mix.wav", tmp_path / "out") is None


def test_a_project_that_is_moved_whole_regroups_on_another_computer(cli, tmp_path, monkeypatch):
    Path("project/raw").mkdir(parents=True)
    Path("mix.wav").rename("project/raw/mix.wav")
    cli("separate", "project/raw/mix.wav", "-o", "project/out", "--no-plots")
    Path("project").rename("copy")
    lose_the_notes(monkeypatch, tmp_path)
    cli("regroup", "copy/out/mix", "a=1")
    assert list(wavs("copy/out/mix")) == ["a", "rest"]


def test_a_result_that_is_moved_alone_regroups_from_anywhere(cli, refused, tmp_path, monkeypatch):
    cli("separate", "mix.wav", "--no-plots")
    shutil.copytree(RESULT, "far/far/away/mix")
    Path("far/far/mix.wav").write_text("another file, where the relative path now leads")
    monkeypatch.chdir("far")
    cli("regroup", "far/away/mix", "a=1", "-o", "first")
    lose_the_notes(monkeypatch, tmp_path)
    Path("far/mix.wav").unlink()
    assert "mix.wav is missing" in refused("regroup", "far/away/mix", "a=1", "-o", "second")
    monkeypatch.chdir(tmp_path)  # the last resort is a file of that name here
    cli("regroup", "far/far/away/mix", "a=1", "-o", "far/second")
    np.testing.assert_array_equal(wavs("far/first")["a"], wavs("far/second")["a"])


def test_a_first_version_model_with_an_absolute_path_and_any_name_regroups(cli, tmp_path):
    stored = Path(__file__).parents[1] / "stored"
    Path("raw").mkdir()
    shutil.copy(stored / "input.flac", "raw")
    arrays = dict(np.load(stored / "model_v1_blind/model.npz"))
    index = json.loads(str(arrays["index"]))
    index["input"]["path"] = os.fspath(tmp_path / "raw/input.flac")
    index["names"][0] = "bass?"
    Path("old").mkdir()
    np.savez("old/model.npz", **arrays | {"index": json.dumps(index)})
    cli("regroup", "old", "bass=bass?", "-o", "new")
    assert json.loads(Path("new/run.json").read_text())["input"]["path"] == "../raw/input.flac"
    assert not holds(Path("new/model.npz"), tmp_path.name)
