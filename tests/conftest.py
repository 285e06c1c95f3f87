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
