"""The editor without a browser: what its page can ask for, and what becomes of the folder."""

import base64
import json
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import audiosep
from audiosep.editor.routes import make_app
from audiosep.editor.session import Session

from support import SAMPLES, duet, snapshot, wavs

FOLDER = Path("separated/mix")


class Editor:
    """Stands in for the page."""

    def __init__(self):
        self.session = Session(FOLDER)
        self.client = make_app(self.session).test_client()

    def close(self):
        self.session.close()

    def ask(self, name, /, status=200, **fields):
        reply = self.client.post(f"/api/{name}", json={"number": self.session.number, **fields})
        assert reply.status_code == status, reply.text
        return reply.json if reply.is_json else np.frombuffer(reply.data, np.float32)

    def finish(self, name, **fields):
        self.ask(name, **fields)
        self.session.task.wait()
        return self.client.get("/api/state").json["task"]

    def hear(self, sources=(), components=(), start=0, stop=None):
        return self.ask("audio", sources=sources, components=components, start=start, stop=stop or self.length)

    def look(self, start, end, **fields):
        question = {"start": start, "end": end, "columns": 200, "components": [], "source": 0, "most": 99} | fields
        while (view := self.ask("view", **question))["done"] < 1:
            time.sleep(0.05)
        shades = np.frombuffer(base64.b64decode(view["shades"]), np.uint8)
        return view | {"shades": shades.reshape(-1, len(self.session.current.model.bands), view["columns"])}

    @property
    def length(self):
        return self.session.recording.length


def music(repeats):
    """About 9 s for each repeat, at 8 kHz. It takes a layer for each passage."""
    return np.tile(audiosep.load(SAMPLES / "mix.wav")[0][::3], repeats)


def mark(label, start, end, low=0, high=None):
    return {"label": label, "start": start, "end": end, "low": low, "high": high}


@pytest.fixture
def editor(cli):
    cli("separate", "mix.wav", "--no-plots", "--rank", 6)
    with closing(Editor()) as editor:
        yield editor


@pytest.mark.parametrize("recording", ["long", "stereo.wav", "meeting.wav"])
def test_what_is_heard_is_what_save_and_regroup_write(cli, monkeypatch, recording):
    monkeypatch.setattr("audiosep.editor.spool.KEPT", 0)
    if recording == "long":
        audiosep.save("mix.wav", music(2), 8000)
    else:
        audio, sr = audiosep.load(SAMPLES / recording)
        audiosep.save("mix.wav", audio[:, : 3 * sr], sr)
    cli("separate", "mix.wav", "-k", 2, "--no-plots")
    cli("regroup", FOLDER, "one=1", "source_2=2", "new_1=c1", "-o", "regrouped")
    before = snapshot(FOLDER)
    with closing(Editor()) as editor:
        alone = editor.hear(components=[1])
        editor.ask("move", components=[1], source=None)
        editor.ask("rename", source=0, name=" one ")
        heard = {name: editor.hear([key]) for key, name in enumerate(["one", "source_2", "new_1"])}
        span = editor.hear([0, 2], start=5000, stop=9000)
        assert snapshot(FOLDER) == before
        assert editor.finish("save")["status"] == "done"

    written = wavs(FOLDER)
    assert sorted(written) == sorted(heard)
    for name, audio in wavs("regrouped").items():
        np.testing.assert_array_equal(written[name], audio)
        np.testing.assert_allclose(heard[name], audio.ravel(), atol=1e-5)
    np.testing.assert_allclose(alone, heard["new_1"], atol=1e-5)
    np.testing.assert_allclose(span, (written["one"] + written["new_1"])[..., 5000:9000].ravel(), atol=1e-5)


def test_merging_undoing_and_empty_sources(editor):
    first, second = editor.hear([0]), editor.hear([1])
    editor.ask("move", components=[], source=None)
    editor.ask("merge", source=0, into=1)
    np.testing.assert_allclose(editor.hear([1]), first + second, atol=1e-5)
    assert [source["key"] for source in editor.ask("undo")["sources"]] == [0, 1, 2]
    np.testing.assert_array_equal(editor.hear([1]), second)
    assert [source["isEmpty"] for source in editor.ask("redo")["sources"]] == [False, True]
    editor.finish("save")
    assert list(wavs(FOLDER)) == ["source_2"]

    assert not editor.ask("undo")["isSaved"]
    editor.finish("save")
    np.testing.assert_allclose(wavs(FOLDER)["source_1"], first, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "fields", "reason"),
    [
        ("rename", {"source": 0, "name": "../up"}, "cannot name a file"),
        ("rename", {"source": 0, "name": "SOURCE_2"}, "two sources"),
        ("rename", {"source": 7, "name": "a"}, "is gone"),
        ("merge", {"source": 0, "into": 0}, "into itself"),
        ("move", {"source": 0, "components": [7]}, "c1 to c6"),
        ("move", {"source": 0, "components": "c1"}, "give a list"),
        ("marks", {"marks": [mark("a", 1, 0.5)]}, "before its start"),
        ("marks", {"marks": [mark("a", 1, 9)]}, "but the recording"),
        ("separate", {"others": 1}, "no marks"),
    ],
)
def test_a_bad_change_gets_a_reason_and_changes_nothing(editor, name, fields, reason):
    assert reason in editor.ask(name, status=400, **fields)["error"]
    assert editor.session.number == 0


def test_a_page_that_is_out_of_date_can_neither_edit_nor_save(editor):
    editor.ask("rename", source=0, name="tone")
    editor.ask("merge", status=409, number=0, source=0, into=1)
    editor.ask("save", status=409, number=0)


@pytest.mark.parametrize("obstacle", ["edited", "in the way", "something else"])
def test_save_loses_nothing_unless_it_is_told_to(editor, cli, obstacle):
    editor.ask("rename", source=0, name="tone")
    if obstacle == "something else":
        cli("regroup", FOLDER, "theirs=1")
    else:
        audiosep.save(FOLDER / ("source_2.wav" if obstacle == "edited" else "tone.wav"), np.ones(99999) / 2, 8000)
    before = snapshot(FOLDER)
    task = editor.finish("save")
    assert obstacle in task["error"]
    assert task["canOverwrite"]
    assert snapshot(FOLDER) == before
    assert editor.finish("save", overwrite=True)["status"] == "done"
    assert list(wavs(FOLDER)) == ["source_2", "tone"]


@pytest.mark.parametrize(("name", "work"), [("save", "render"), ("separate", "learn_model")])
def test_work_that_is_cancelled_leaves_no_trace(editor, monkeypatch, name, work):
    editor.ask("marks", marks=[mark("tone", 0.2, 0.6)])
    version = editor.session.current
    before = snapshot(FOLDER)
    may_go_on = threading.Event()
    real = getattr(audiosep.editor.session, work)
    monkeypatch.setattr(audiosep.editor.session, work, lambda *a, **k: may_go_on.wait() and real(*a, **k))

    editor.ask(name, others=1)
    refusal = editor.client.post("/api/undo", json={"number": editor.session.number})
    editor.ask("cancel")
    may_go_on.set()
    assert "still at work" in refusal.json["error"]
    assert editor.finish("cancel")["status"] == "cancelled"
    assert editor.session.current is version
    assert snapshot(FOLDER) == before


def test_separating_again_is_as_the_command_with_those_marks(cli):
    audiosep.save("mix.wav", duet(4).sum(axis=0), 8000)
    options = ["--start", 1, "--seed", 3, "--no-plots"]
    cli("separate", "mix.wav", "--rank", 2, *options)
    with closing(Editor()) as editor:
        state = editor.ask("marks", marks=[mark("Tone", 1.5, 2, 100, 900), mark(" tone", 3, 3.5)])
        assert [each["label"] for each in state["marks"]] == ["Tone", "Tone"]
        Path("marks.txt").write_bytes(editor.client.get("/api/marks-file").data)
        assert editor.finish("separate", others=2)["status"] == "done"
        editor.finish("save")
        assert [each["label"] for each in editor.ask("rename", source=0, name="hum")["marks"]] == ["hum", "hum"]
    cli("separate", "mix.wav", "--marks", "marks.txt", "-k", 3, "-o", "command", *options)
    np.testing.assert_equal(wavs(FOLDER), wavs("command/mix"))
    assert json.loads((FOLDER / "run.json").read_text())["regrouped"]  # so that `separate` leaves these files


def test_a_brief_sound_shows_in_a_long_view_and_gets_sharp_in_a_near_one(cli, monkeypatch):
    monkeypatch.setattr("audiosep.editor.sketches.MOST_VALUES", 100_000)
    monkeypatch.setattr("audiosep.editor.sketches.MOST_FINE", 2)
    audio = music(3) / 10
    audio[21 * 8000 : 22 * 8000] += np.sin(2 * np.pi * 3000 / 8000 * np.arange(8000)) / 2
    audiosep.save("mix.wav", audio, 8000)
    cli("separate", "mix.wav", "-k", 3, "--no-plots", "--start", 2)
    with closing(Editor()) as editor:
        model = editor.session.current.model
        band = np.abs(model.bands.hz - 3000).argmin()
        for start, end, tolerance in ((2, 27, 0.6), (20.5, 22.5, 0.08)):
            view = editor.look(start, end)
            edges = np.linspace(view["start"], view["end"], view["columns"] + 1)
            for lane in (0, 1):  # the mixture, and the loudest source
                bright = np.flatnonzero(view["shades"][lane, band] > 220)
                assert edges[[bright[0], bright[-1] + 1]] == pytest.approx([21, 22], abs=tolerance)

        strongest = view["components"][0]
        assert 20.9 < strongest["loudest"] < 22.1
        assert sum(component["share"] for component in view["components"]) <= view["shares"][0] + 1e-9
        assert len(editor.look(5, 6, source=1)["components"]) < len(editor.look(2, 27, source=1)["components"])

        first = editor.look(2, 3, source=1)["components"][0]["number"]
        similar = np.array(editor.ask("similar", components=[first])["components"]) - 1
        assert len(similar) > 1
        assert np.corrcoef(np.sqrt(model.templates[:, similar].T)).min() > 0.8


def test_the_command_refuses_what_is_no_result(cli, refused):
    assert "has no model.npz" in refused("edit", ".")
    assert "cannot read" in refused("edit", "missing.wav")
    cli("separate", "mix.wav", "--no-plots", "--rank", 2)
    assert "-k cannot apply" in refused("edit", FOLDER, "-k", 3)
    Path("mix.wav").unlink()
    assert "--input" in refused("edit", FOLDER)


def test_a_recordings_earlier_result_is_opened_and_not_made_again(cli, monkeypatch):
    opened = []
    monkeypatch.setattr("audiosep.editor.server.Server.run", lambda server: server._server.close())
    monkeypatch.setattr("audiosep.cli.commands.edit._open_browser", opened.append)
    cli("edit", "mix.wav", "--no-browser")
    cli("regroup", FOLDER, "mine=1")
    before = snapshot(FOLDER)
    cli("edit", "mix.wav")
    assert snapshot(FOLDER) == before
    assert opened == cli.stdout.split()
