import shutil

import pytest
from hypothesis import HealthCheck, settings

import audiosep
from audiosep.cli import run

from support import duet

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """Notes of where inputs lie stay out of the developer's own state folder, and out of other tests."""
    state = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(state))  # for child processes, where the system heeds it
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: state)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder that holds mix.wav. Returns what it said on stderr."""
    monkeypatch.chdir(tmp_path)
    audiosep.save("mix.wav", duet().sum(axis=0), 8000)

    def call(*arguments, status=0):
        assert run(list(map(str, arguments))) == status, capsys.readouterr().err
        call.stdout, said = capsys.readouterr()
        return said

    return call


@pytest.fixture
def refused(cli):
    """Runs a command that must fail with one line, and returns the line."""

    def call(*arguments, status=1):
        (line,) = cli(*arguments, status=status).splitlines()
        assert line.startswith("error: ")
        return line

    return call


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    """It may raise no error, open no dialog, and ask nothing of another computer."""
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)  # only a failure waits this long
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    problems = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.on("request", lambda request: request.url.startswith(local) or problems.append(request.url))
        yield page
    assert not problems
