import json
from pathlib import Path

import numpy as np

import audiosep
from audiosep.marks import read_marks
from audiosep.separation.storage import read_model

from support import archive, sample, wavs

RESULT = Path("separated/mix")


def test_the_command_gives_what_the_function_does_and_stores_the_marks(cli):
    Path("marks.txt").write_text("0.5\t1.25\ttone\n\\\t100\t900\n")
    cli("separate", "mix.wav", "--marks", "marks.txt")
    marks = {"tone": [(0.5, 1.25, 100, 900)]}
    expected = audiosep.separate(*audiosep.load("mix.wav"), marks=marks)
    assert expected.names == ["tone", "rest"]
    np.testing.assert_array_equal([wavs(RESULT)[name] for name in expected.names], expected.sources)
    assert read_model(RESULT / "model.npz").model.marks.to_numbers() == expected.marks == marks
    cli("regroup", RESULT, "tone=tone", "-o", "again")
    np.testing.assert_array_equal(wavs("again")["tone"], expected.sources[0])


def test_times_count_from_the_start_of_the_file(cli, refused):
    Path("marks.txt").write_text("0.1\t0.3\tearly\n1.2\t1.6\tlate\n")
    cli("separate", "mix.wav", "--marks", "marks.txt", "--start", 1, "--no-plots")
    sources = wavs(RESULT)
    heard = np.flatnonzero(sources["late"])[[0, -1]] / 8000
    np.testing.assert_allclose(heard, [0.2, 0.6], atol=0.1)
    assert not sources["early"].any()
    assert "no mark lies between" in refused("separate", "mix.wav", "--marks", "marks.txt", "--start", 1.7, "-o", "b")


def test_found_labels_can_be_corrected_and_given_back(cli):
    Path("marks.txt").write_text("0.1\t0.6\ta/b?\n")
    assert "found.txt" in cli("separate", "mix.wav", "--marks", "marks.txt", "--everywhere", "--no-plots")
    found = RESULT / "found.txt"
    assert json.loads((RESULT / "run.json").read_text())["found"] == {"a/b?": len(read_marks(found)["a/b?"])}
    found.write_text("1\t1.5\ta/b?\n")
    cli("separate", "mix.wav", "--marks", found, "--no-plots")
    assert found.read_text() == "1\t1.5\ta/b?\n"
    assert not wavs(RESULT)["a_b_"][:7000].any()


def test_each_recording_of_a_batch_takes_its_own_marks(cli, refused):
    archive("a.wav", "b.wav", "c.wav")
    Path("in/a.txt").write_text("0.2\t0.5\tcough\n")
    Path("in/b.csv").write_text("label,start,end\nphone,0.2,0.5\n")
    assert "has no marks for" in cli("separate", "in", "--marks", "in", "--no-plots", status=1)
    assert list(wavs("separated/a")) == ["cough", "rest"]
    assert list(wavs("separated/b")) == ["phone", "rest"]
    Path("in/a.txt").write_text("0.2\t0.6\tcough\n")
    assert "1 written" in cli("separate", "in/a.wav", "in/b.wav", "--marks", "in", "--no-plots", "--resume")
    assert "give a folder" in refused("separate", "in", "--marks", "in/a.txt")


def test_learning_takes_the_label_that_is_named_like_the_dictionary(cli, refused):
    Path("marks.txt").write_text("0.1\t0.6\tTone\n1\t2\tother\n")
    assert "'Tone', 'other'" in refused("learn", "mix.wav", "--marks", "marks.txt", "-o", "bird.npz")
    cli("learn", "mix.wav", "--marks", "marks.txt", "-o", "tone.npz")
    expected = audiosep.learn(*audiosep.load("mix.wav"), marks="marks.txt", label="tone")
    assert audiosep.Dictionary.load("tone.npz").digest == expected.digest


def test_the_picture_outlines_marks_and_suits_each_sound():
    mix, _, sr = sample("dawn")
    figure = audiosep.separate(mix[: 3 * sr], sr, marks={"$bird_": [(1, 2.1, 2000, 7000)]}).plot()
    mixture, bird, rest = figure.axes[::3]
    for ax in (mixture, bird):
        (outline,) = ax.collections[0].get_paths()
        assert outline.get_extents().intervalx.tolist() == [1, 2.1]
    assert not rest.collections
    assert "100" in [tick.get_text() for tick in rest.get_yticklabels()]
    assert outline.get_extents().height > 0.6
