"""`audiosep edit`."""

import threading
from contextlib import closing, suppress
from pathlib import Path

import click

from ...compute.threads import using_threads
from ...editor.session import Session
from ...errors import InputError
from ...jobs import SeparateJob
from ...jobs.batch import plan
from ...output.claim import recover
from ...output.folder import MODEL, RECORD, Output
from ...separation.settings import Settings
from .. import options
from ..console import say, warn
from ..dispatch import run_one
from ..options import PATH, SEPARATED


@click.command(epilog="Example: audiosep edit separated/mix")
@click.argument("path", type=PATH)
@options.sources
@click.option("-o", "--output", type=PATH, default=SEPARATED, help="A recording's result gets a folder in this one.")
@options.moved_inputs
@click.option("--port", type=click.IntRange(0, 65535), default=0, show_default="any free one", help="On 127.0.0.1.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@options.running
def edit(
    path: Path,
    k: int | str | None,
    output: Path,
    inputs: tuple[Path, ...],
    port: int,
    no_browser: bool,
    overwrite: bool,
    threads: int | None,
    quiet: bool,
) -> None:
    """Hear a result, mark it and fix it, in a browser.

    PATH is a result's folder, or a recording, which is separated first. Edits are written only by Save.
    """
    from ...editor.server import Server

    with using_threads(threads):
        if path.is_dir():
            session = _open_folder(path, inputs, k)
        else:
            job = SeparateJob(Settings(k=k), Output(overwrite=overwrite), threads=threads)
            session = _open_recording(path, job, output, quiet)
        with closing(session):
            server = Server(session, port)
            with suppress(KeyboardInterrupt):
                print(server.address, flush=True)
                if not quiet:
                    say(f"Editing {session.folder}. Press Ctrl-C to stop.")
                if not no_browser:
                    _open_browser(server.address)
                server.run()
    if not session.is_saved or session.current.has_unused_marks:
        warn(f"the last changes were not saved to {session.folder}")


def _open_folder(folder: Path, inputs: tuple[Path, ...], k: int | str | None) -> Session:
    if k is not None:
        raise InputError(f"{folder} is separated already, so -k cannot apply: give the recording instead")
    recover(folder / RECORD)
    if not (folder / MODEL).exists():
        raise InputError(f"{folder} has no {MODEL}: give a folder that audiosep separate wrote, or a recording")
    session = Session(folder, inputs)
    warn(session.recording.warning)
    return session


def _open_recording(path: Path, job: SeparateJob, output: Path, quiet: bool) -> Session:
    """Its earlier result may hold the user's work, so that is opened unless they ask for a new one."""
    ((_, folder),) = plan(job, [path], output)
    recover(folder / RECORD)
    if job.settings.k is None and not job.output.overwrite and (folder / MODEL).exists():
        return _open_folder(folder, (path,), k=None)
    run_one(job, path, folder, quiet)
    return Session(folder, [path])


def _open_browser(address: str) -> None:
    import webbrowser

    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()  # some return only when closed
