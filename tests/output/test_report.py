"""report.html in a real browser."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import audiosep
from audiosep.output.previews import for_two_speakers

from support import MARKUP, duet

PLAYERS = "[...document.querySelectorAll('audio')]"
TIMES = f"{PLAYERS}.map(audio => audio.currentTime)"
IN_STEP = f"{PLAYERS}.every(audio => !audio.paused) && Math.max(...{TIMES}) - Math.min(...{TIMES}) < 0.002"


def separated(cli, *options, seconds=2):
    audiosep.save("mix.wav", duet(seconds).sum(axis=0), 8000)
    cli("separate", "mix.wav", *options)
    return Path("separated/mix/report.html").absolute()


def data_of(report):
    return json.loads(re.search(r'type="application/json">(.*)</script>', report.read_text(encoding="utf-8"))[1])


def audible(page):
    return page.evaluate(f"{PLAYERS}.map(audio => +(audio.volume > 1e-6 && !audio.muted))")


def test_sources_stay_in_step_through_solo_and_mute(page, cli):
    page.goto(separated(cli, "-k", 3, "--rank", 3, seconds=65).as_uri())
    page.keyboard.press("Space")
    page.wait_for_function(f"{TIMES}[0] > 0.5 && {IN_STEP}")
    assert page.evaluate("scrollY") == 0

    for source in range(3):
        page.dispatch_event(f".solo >> nth={source}", "click")
        assert audible(page) == np.eye(3)[source].tolist()
        assert page.evaluate(f"{PLAYERS}.every(audio => audio.volume && !audio.muted)")  # either changes its clock
        page.dispatch_event(f".solo >> nth={source}", "click")
    page.wait_for_function(IN_STEP)

    page.evaluate(f"window.seeks = 0; {PLAYERS}[0].onseeking = () => seeks++; {PLAYERS}[1].currentTime += 0.03")
    page.wait_for_function(f"seeks > 0 && {IN_STEP}")

    page.click(".solo >> nth=1")
    expect(page.locator("#heard")).to_have_text("Hearing source_2")
    page.click(".mute >> nth=1")
    assert audible(page) == [0, 0, 0]
    expect(page.locator("#heard")).to_have_text("Hearing nothing")
    page.keyboard.press("Space")  # with the focus on Mute
    assert page.evaluate(f"{PLAYERS}.every(audio => audio.paused)")
    assert audible(page) == [0, 0, 0]
    page.click("#all")
    assert audible(page) == [1, 1, 1]

    page.fill("#seek", "59.97")
    expect(page.locator("#clock")).to_have_text("1:00.0 / 1:05.0")


def test_it_shows_an_excerpt_with_its_marks_and_names_stay_text(page, cli):
    audiosep.save(f"{MARKUP}.wav", duet(6).sum(axis=0), 8000)
    Path("marks.txt").write_text(f"2\t3\t{MARKUP}\n")
    cli("separate", f"{MARKUP}.wav", "--marks", "marks.txt", "--start", 1, "--duration", 4)
    page.goto(Path("separated", MARKUP, "report.html").absolute().as_uri())

    assert page.inner_text("h1") == f"{MARKUP}.wav"
    assert page.inner_text("#summary") == "Excerpt from 0:01.0 to 0:05.0 · mono · 8 kHz"
    assert page.locator(".source .name").all_inner_texts() == [MARKUP, "rest"]
    assert page.locator(".mark").all_text_contents() == [MARKUP] * 2
    picture = page.locator("#mixture .picture").bounding_box()
    mark = page.locator("#mixture .mark").bounding_box()
    two_seconds = page.locator("#times span", has_text="0:02.0").bounding_box()
    assert [mark["x"], two_seconds["x"]] == pytest.approx([picture["x"] + picture["width"] / 4] * 2, abs=1)
    assert mark["width"] == pytest.approx(picture["width"] / 4, abs=1)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert "Itakura-Saito" in page.inner_text("#settings")
    assert not re.search(r"[{}]|None|True|[0-9a-f]{64}", page.inner_text("#settings"))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_missing_source_is_named_and_the_others_play_and_stop(page, cli):
    report = separated(cli, "--rank", 2, seconds=30)
    report.with_name("source_1.wav").unlink()
    page.goto(report.as_uri())
    expect(page.locator("#problems")).to_contain_text("source_1.wav cannot be played")
    page.click("#play")
    page.wait_for_function(f"{TIMES}[1] > 0.1")
    page.click("#play")
    assert page.evaluate(f"{PLAYERS}[1].paused")


@pytest.mark.parametrize(("format", "channels"), [("aiff", 1), ("wav", 16)])
def test_what_browsers_cannot_play_gets_previews(page, cli, format, channels):
    mixture = duet(1).sum(axis=0)
    audiosep.save("mix.wav", np.tile(mixture, (channels, 1)), 8000)
    cli("separate", "mix.wav", "--format", format, "--rank", 2)
    cli("regroup", "separated/mix", "tone=1")
    previews = [audiosep.load(path)[0] for path in Path("separated/mix").glob("report.*.wave")]
    assert audiosep.si_sdr(mixture, np.atleast_2d(sum(previews))[0]) > 60

    page.goto(Path("separated/mix/report.html").absolute().as_uri())
    page.click("#play")
    expect(page.locator("#clock")).to_have_text("0:01.0 / 0:01.0")
    assert page.evaluate(f"{PLAYERS}.map(audio => audio.played.length > 0)") == [True, True]
    expect(page.locator("#play")).to_have_text("Play")

    cli("separate", "mix.wav", "--no-plots", "--rank", 2)
    assert not list(Path("separated/mix").glob("report*"))


def test_a_seek_that_the_browser_fails_at_does_not_lose_the_source(page, cli):
    page.goto(separated(cli, "--rank", 2, "--format", "flac", seconds=1).as_uri())
    page.wait_for_function(f"{PLAYERS}.every(audio => audio.readyState)")
    page.fill("#seek", "0.6")  # Chromium cannot find the last frames of a FLAC
    page.click("#play")
    expect(page.locator("#clock")).to_have_text("0:01.0 / 0:01.0")
    assert page.inner_text("#problems") == ""


def test_surround_is_mixed_down_by_its_sides():
    weights = for_two_speakers(np.eye(6, dtype=np.float32), ("FL", "FR", "FC", "LFE", "SL", "SR"))
    assert (weights > 0).astype(int).tolist() == [[1, 0, 1, 1, 1, 0], [0, 1, 1, 1, 0, 1]]


def test_it_seeks_on_a_server_without_range_requests(page, cli):
    folder = separated(cli, "--rank", 2, seconds=65).parent
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/report.html")
        page.fill("#seek", "50")
        page.click("#play")
        page.wait_for_function(f"{TIMES}.every(time => time > 50.1)")
        server.shutdown()


def test_components_have_no_more_than_their_source_and_a_cut_list_says_so(page, cli):
    report = separated(cli, "--rank", 60)
    for source in data_of(report)["sources"]:
        assert 0 < sum(component["share"] for component in source["components"]) <= source["share"] + 1e-9
    page.goto(report.as_uri())
    assert re.search(r"The strongest 24 of \d\d components", page.inner_text("#lanes"))


@pytest.mark.parametrize(
    ("options", "is_excerpt"), [((), False), (("--duration", 9), False), (("--duration", 1), True)]
)
def test_only_an_excerpt_is_called_one_also_after_regrouping(cli, options, is_excerpt):
    report = separated(cli, "--rank", 2, *options)
    cli("regroup", report.parent, "tone=1")
    assert data_of(report)["recording"]["isExcerpt"] is is_excerpt
