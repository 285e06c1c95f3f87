"""How long the editor's server takes over what a user waits for. It changes nothing in the folder.

python benchmarks/editing.py separated/mix
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from audiosep.compute.threads import using_threads
from audiosep.editor.replies import describe_view
from audiosep.editor.session import Session


@contextmanager
def timed(step: str) -> Iterator[None]:
    wall = time.perf_counter()
    cpu = time.process_time()
    yield
    print(f"{step:32} {time.perf_counter() - wall:7.2f} s {time.process_time() - cpu:7.2f} CPU-s", flush=True)


def hear(session: Session, start: int) -> None:
    """The first source, for as long as the page's chunks are."""
    version, preview, _ = session.showing(session.number)
    preview.audio(version.model, (0,), (), start, min(start + 2 * session.recording.sr, session.recording.length))


def draw(session: Session) -> dict:
    view = {"start": 0, "end": 1e9, "columns": 1200, "picked": (), "source": 0, "most_components": 24}
    return describe_view(*session.showing(session.number), **view)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    with timed("open"):
        session = Session(parser.parse_args().folder)
    with closing(session), using_threads(None):
        middle = session.recording.length // 2
        _, preview, sketcher = session.showing(0)
        with timed("draw every source, all through"):
            while sketcher.look_at(range(preview.runs[-1].stop))[1] < 1:
                time.sleep(0.2)
        with timed("hear the middle"):
            hear(session, middle)
        components = range(0, session.current.model.first_components[-1], 5)
        with timed("move components, and hear it"):
            session.edit(0, lambda version: version.moved(components, version.keys[-1]))
            hear(session, middle)
        draw(session)  # for the imports
        with timed("draw it all again"):
            draw(session)


if __name__ == "__main__":
    main()
