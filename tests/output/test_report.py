"""The pictures, and report.html in a real browser."""

import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
from matplotlib.figure import Figure

import audiosep
from audiosep import plots

from support import SAMPLES, duet, planted, python, wavs

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
NAME = "<img src=x onerror=alert(1)> $(x) it's #1 {{data}}"
PLAYERS = "[...document.querySelectorAll('audio')]"


def test_plots_use_given_axes_and_leave_global_state_alone():
    settings, result, V = dict(matplotlib.rcParams), audiosep.separate(duet().sum(axis=0), 8000), planted()[0]
    drawings = {
        (3, 3): result.plot,
        (1, 3): result.plot_convergence,
        (1, 2): lambda axes: plots.plot_rank_selection(audiosep.select_rank(V, [1, 2]), axes=axes),
        (1, 1): lambda axes: plots.plot_sweep(audiosep.sweep_penalty(V, 2, "sparsity", [0, 1]), axes=axes),
    }
    for shape, draw in drawings.items():
        figure = Figure()
        assert draw(figure.subplots(*shape)) is figure
        assert figure.axes[-1].lines
        assert draw(None)._repr_png_().startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams) == settings
    assert (
        python(
            "import sys, audiosep; audiosep.separate([1.0] * 9, 8000).plot(); print('matplotlib.pyplot' in sys.modules)"
        )
        == "False"
    )


def test_convergence_tells_fit_from_penalty():
    fit = audiosep.factorize(planted()[0], 2, smoothness=0.1)
    total, loss, penalty = (ax.lines[0].get_ydata() * fit.cost[-1] for ax in plots.plot_convergence(fit).axes)
    assert total == pytest.approx(fit.cost)
    assert penalty == pytest.approx(fit.penalty)
    assert loss + penalty == pytest.approx(total)


def test_a_notebook_gets_players_and_names_stay_text():
    page = audiosep.separate(duet().sum(axis=0), 8000).regroup({"<b>": 1})._repr_html_()
    assert (page.count("<audio"), page.count("<img"), page.count("&lt;b&gt;"), page.count("<b>")) == (2, 1, 1, 0)


@pytest.fixture
def page(cli):
    if not BROWSER:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    shutil.copy(SAMPLES / "mix.wav", f"{NAME}.wav")
    cli("separate", f"{NAME}.wav", "-k", 3)
    cli("regroup", f"separated/{NAME}", f"{NAME}=1", "b=2", "c=3", "-o", "result")
    with sync_playwright() as playwright:
        page, problems = playwright.chromium.launch(executable_path=BROWSER, args=FLAGS).new_page(), []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        page.goto(Path("result/report.html").absolute().as_uri())
        yield page
    assert not problems


def test_the_report_plays_in_sync_with_solo_and_mute(page):
    assert page.inner_text("h1") == f"{NAME}.wav"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    page.click("#mixture .picture")
    page.click("#play")
    page.wait_for_function(f"{PLAYERS}.every(audio => audio.currentTime > 5.6)")
    page.click("#play")
    times = page.evaluate(f"{PLAYERS}.map(audio => audio.currentTime)")
    assert max(times) - min(times) < 0.05
    assert 56 <= float(page.evaluate("document.body.style.getPropertyValue('--position')")[:-1]) <= 100
    for button, muted in ((".mute >> nth=0", [1, 0, 0]), (".solo >> nth=1", [1, 0, 1]), ("#all", [0, 0, 0])):
        page.click(button)
        assert page.evaluate(f"{PLAYERS}.map(audio => +audio.muted)") == muted
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_reports_command_moves_what_the_user_moved(page, cli, monkeypatch):
    before = wavs("result")
    page.click("summary >> nth=0")
    page.select_option(".component select >> nth=0", label="a new source")
    page.fill(".name >> nth=2", "b")
    monkeypatch.chdir("result")
    cli(*shlex.split(page.inner_text("#command"))[1:])
    after = wavs(".")
    assert sorted(after) == [NAME, "b", "new"]
    assert audiosep.si_sdr(before[NAME], after[NAME] + after["new"]) > 15
    assert audiosep.si_sdr(before["b"] + before["c"], after["b"]) > 15
    assert after["new"].std() > 0.1 * before[NAME].std()
