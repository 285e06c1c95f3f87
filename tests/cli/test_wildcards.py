import sys
from pathlib import Path

import pytest

from audiosep.cli import run
from audiosep.cli.wildcards import expand_wildcards


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("take[1].wav", ["take[1].wav"]),
        ("take[2].wav", ["take[2].wav"]),  # which is missing, and must not become take2.wav
        ("take?.wav", ["take1.wav", "take2.wav"]),
        ("take[1]*", ["take[1].wav"]),
        ("bass?=1", ["bass?=1"]),
        ("$PATH.wav", ["$PATH.wav"]),
    ],
)
def test_only_stars_and_question_marks_are_patterns(tmp_path, monkeypatch, argument, expected):
    monkeypatch.chdir(tmp_path)
    for name in ("take[1].wav", "take1.wav", "take2.wav"):
        Path(name).touch()
    assert expand_wildcards([argument]) == expected


def test_the_processs_own_arguments_name_the_right_file(cli, monkeypatch):
    Path("mix.wav").rename("take[1].wav")
    Path("take1.wav").touch()
    monkeypatch.setattr(sys, "argv", ["audiosep", "denoise", "take[1].wav"])
    assert run() == 0
    assert Path("denoised/take[1].wav").exists()
