from pathlib import Path

import numpy as np

import audiosep
from audiosep.separation.storage import read_model

from support import wavs

RESULT = Path("separated/mix")


def test_the_command_gives_what_the_function_does_and_stores_the_marks(cli):
    Path("marks.txt").write_text("0.5\t1.25\ttone\n\\\t100\t900\n")
    cli("separate", "mix.wav", "--marks", "marks.txt")
    marks = {"tone": [(0.5, 1.25, 100, 900)]}
    expected = audiosep.separate(*audiosep.load("mix.wav"), marks=marks)
    assert expected.names == ["tone", "rest"]
    np.testing.assert_array_equal([wavs(RESULT)[name] for name in expected.names], expected.sources)
    assert read_model(RESULT / "model.npz").model.marks.to_numbers() == expected.marks == marks
