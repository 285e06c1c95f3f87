"""The real command, with its page in a real browser."""

import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.signal import correlate

import audiosep

from support import COMMAND, MARKUP, duet, snapshot, wavs

SR = 8000
FOLDER = Path("separated/mix")
# Keeps the last four seconds of what goes to the speakers.
TAP = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target) {
  if (target instanceof AudioDestinationNode) {
    window.tap = new AnalyserNode(this.context, {fftSize: 32768});
    connect.call(this, tap);
  }
  return connect.call(this, target);
};
window.heard = () => {
  const samples = new Float32Array(32768);
  window.tap?.getFloatTimeDomainData(samples);
  return samples.join();
};
"""


@pytest.fixture
def address(cli):
    audiosep.save("mix.wav", duet(10).sum(axis=0), SR)
    cli("separate", "mix.wav", "--no-plots", "--rank", 6)
    with subprocess.Popen([*COMMAND, "edit", FOLDER, "--no-browser"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
        assert process.stdout.read() == ""


def position_in(signal, samples):
    """Where `samples` lie in `signal`, exactly, or None."""
    misfit = correlate(signal**2, np.ones(len(samples)), "valid") - 2 * correlate(signal, samples, "valid")
    position = misfit.argmin()
    is_there = np.abs(signal[position : position + len(samples)] - samples).max() < 1e-4 < np.abs(samples).max()
    return position if is_there else None


def wait_to_hear(page, signal, seconds=0.3):
    """Until the speakers have had so long a piece of `signal`, to the sample."""
    for _ in range(100):
        heard = np.array(page.evaluate("heard()").split(","), float)
        if position_in(signal.astype(float), heard[-round(seconds * SR) :]) is not None:
            return
        page.evaluate("play.textContent === 'Play' && play.click()")  # a slow computer may let it run out
        page.wait_for_timeout(150)
    pytest.fail("it was not heard")


def drag(page, start, end):
    """Across the mixture, between points given as fractions from its top left."""
    box = page.locator("#mixture .picture").bounding_box()
    for (x, y), act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        act()


def expect_sources(page, *names):
    expect(page.locator("#listed option")).to_have_text(list(names))


def test_hearing_moving_and_saving(page, cli, address):
    mixture = audiosep.load("mix.wav")[0]
    before = snapshot(FOLDER)
    page.add_init_script(TAP)
    page.goto(address)
    number = page.inner_text(".pick >> nth=0")
    cli("regroup", FOLDER, "source_1=1", "source_2=2", f"{MARKUP}={number}", "-o", "expected")
    moved, first, second = wavs("expected").values()

    page.keyboard.press("Space")
    wait_to_hear(page, mixture)
    for source, audio in enumerate(wavs(FOLDER).values()):
        page.dispatch_event(f".source .solo >> nth={source}", "click")
        wait_to_hear(page, audio)
        page.dispatch_event(f".source .solo >> nth={source}", "click")
    wait_to_hear(page, mixture, seconds=2.1)  # in step again, and across a seam between chunks

    page.click(".hear >> nth=0")
    expect(page.locator("#heard")).to_have_text(f"Hearing only {number}")
    wait_to_hear(page, moved)
    page.select_option("#destination", label="A new source")
    expect(page.locator(".source .name >> nth=2")).to_be_focused()
    page.keyboard.insert_text(MARKUP)
    page.keyboard.press("Enter")
    expect_sources(page, "source_1", "source_2", MARKUP)
    page.click(".source .mute >> nth=2")
    wait_to_hear(page, first + second)

    page.fill("#from", "0:04")
    page.fill("#to", "4.5")
    page.keyboard.press("Enter")
    fades = np.minimum(np.minimum(np.arange(4000), np.arange(4000, 0, -1)) / 40, 1)
    wait_to_hear(page, np.tile((first + second)[32000:36000] * fades, 4), seconds=1.1)
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")

    page.fill(".source .name >> nth=0", "a/b")
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("cannot name a file")
    expect(page.locator(".source .name >> nth=0")).to_have_value("source_1")
    page.locator(".component >> nth=0").drag_to(page.locator("#add"))
    expect_sources(page, "source_1", "source_2", MARKUP, "new_1")
    page.select_option(".merge >> nth=1", label="Merge into source_1")
    expect_sources(page, "source_1", MARKUP, "new_1")
    page.click("#undo")
    page.keyboard.press("Control+z")
    expect_sources(page, "source_1", "source_2", MARKUP)

    page.reload()
    expect(page.locator("#saved")).to_have_text("Not saved")
    assert snapshot(FOLDER) == before
    page.click("#save")
    expect(page.locator("#saved")).to_have_text("Saved")
    np.testing.assert_equal(wavs(FOLDER), wavs("expected"))


def test_zooming_marking_and_separating_again(page, address):
    page.goto(address)
    page.wait_for_selector(".component")
    drag(page, (0.2, 0.5), (0.4, 0.5))
    expect(page.locator("#from")).to_have_value("0:02.00")
    page.keyboard.press("z")
    expect(page.locator("#times span").first).to_have_text("0:02.0")
    page.click("#fit")
    expect(page.locator("#lowest")).not_to_have_value("26")
    page.keyboard.press("f")
    expect(page.locator("#lowest")).to_have_value("26")

    page.keyboard.press("m")
    drag(page, (0.5, 0.2), (0.7, 0.8))
    expect(page.locator("#label")).to_be_focused()
    page.keyboard.insert_text(MARKUP)
    drag(page, (0.698, 0.6), (0.8, 0.6))  # with the name not yet entered
    expect(page.locator("#mark-end")).to_have_value("0:08.00")
    expect(page.locator("#mixture .mark")).to_have_text(MARKUP)
    with page.expect_download() as download:
        page.click("#export-marks")
    download.value.save_as("marks.txt")
    assert Path("marks.txt").read_text().startswith(f"5.000000\t8.000000\t{MARKUP}\n\\\t")

    page.keyboard.press("Delete")
    expect(page.locator(".mark")).to_have_count(0)
    page.set_input_files("#marks-file", {"name": "bad.txt", "mimeType": "text/plain", "buffer": b"3\t2\ta\n"})
    expect(page.locator("#message")).to_contain_text("bad.txt, line 1")
    page.set_input_files("#marks-file", "marks.txt")
    page.click("#separate")
    expect_sources(page, MARKUP, "rest")
    expect(page.locator(".mark")).to_have_count(2)

    Path(FOLDER, "rest.wav").write_text("the user's own")
    page.click("#save")
    page.click("#overwrite")
    expect(page.locator("#saved")).to_have_text("Saved")
    marked, _ = wavs(FOLDER).values()
    assert np.abs(marked[: round(4.8 * SR)]).max() == 0 < np.abs(marked[5 * SR : 8 * SR]).max()

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_only_the_printed_address_is_served_and_only_to_its_own_page(address, refused):
    url = urlsplit(address)

    def status(path, method="GET", **headers):
        with closing(HTTPConnection(url.hostname, url.port)) as connection:
            connection.request(method, path, headers=headers)
            return connection.getresponse().status

    assert url.hostname == "127.0.0.1"
    assert [status(url.path + name) for name in ("", "editor.js", "shared/dom.js", "api/state")] == [200] * 4
    assert {status(path) for path in ("/", "/editor.js", "/api/state", url.path[:-2] + "/")} == {403}
    assert status(url.path, Host=f"other.example:{url.port}") == 403
    assert status(url.path + "api/undo", "POST", Origin="http://other.example") == 403
    assert status(url.path + "api/state", Origin=f"http://{url.netloc}") == 200
    assert {status(url.path + name) for name in ("model.npz", "../routes.py", "shared/../report.html")} == {404}

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another --port" in refused("edit", FOLDER, "--port", taken.getsockname()[1])
