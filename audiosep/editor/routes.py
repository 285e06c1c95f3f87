"""The page's files, and what its scripts may ask for. No request names a file of the result or of the user."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from flask import Flask, Response, request, send_from_directory

from ..errors import InputError, check_integer, check_number
from ..io.names import MAX_SOURCES
from ..marks import Mark, Marks, as_audacity_labels, decode_marks
from ..output.report import PAGE as REPORT_PAGE
from .replies import Reply, describe_error, describe_outline, describe_session, describe_view
from .session import OutOfDateError, Session
from .version import Labelled, Version, similar_components

PAGE = Path(__file__).parent / "page"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}  # Windows may have other ideas
MOST_COLUMNS = 4096
MOST_SAMPLES = 1 << 22  # in one reply


def make_app(session: Session) -> Flask:
    app = Flask(__name__, static_folder=None)
    _serve_files(app)
    _serve_views(app, session)
    _serve_changes(app, session)
    _serve_marks(app, session)

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[Reply, int]:
        return describe_error(error), 409 if isinstance(error, OutOfDateError) else 400

    return app


def _serve_files(app: Flask) -> None:
    @app.get("/", defaults={"name": "index.html"})
    @app.get("/<name>")
    def own_file(name: str) -> Response:
        return send_from_directory(PAGE, name, mimetype=TYPES.get(Path(name).suffix))

    @app.get("/shared/<name>")
    def shared_file(name: str) -> Response:
        return send_from_directory(str(REPORT_PAGE / "shared"), name, mimetype=TYPES.get(Path(name).suffix))


def _serve_views(app: Flask, session: Session) -> None:
    """These change nothing. They are posted, because a list of components may be long."""

    @app.get("/api/state")
    def state() -> Reply:
        return describe_session(session)

    @app.post("/api/audio")
    def audio() -> Response:
        version, preview, _ = session.showing(_integer("number"))
        sources = tuple(map(version.source, _integers("sources")))
        start = _integer("start", 0, session.recording.length - 1)
        stop = _integer("stop", start + 1, min(start + MOST_SAMPLES, session.recording.length))
        samples = preview.audio(version.model, sources, _components(), start, stop)
        return Response(samples.tobytes(), mimetype="application/octet-stream")

    @app.post("/api/view")
    def view() -> Reply:
        version, preview, sketcher = session.showing(_integer("number"))
        return describe_view(
            version,
            preview,
            sketcher,
            start=check_number("start", _field("start"), 0, 1e9),
            end=check_number("end", _field("end"), 0, 1e9),
            columns=_integer("columns", 1, MOST_COLUMNS),
            picked=_components(),
            source=version.source(_integer("source")),
            most_components=_integer("most"),
        )

    @app.post("/api/outline")
    def outline() -> Reply:
        _, preview, sketcher = session.showing(_integer("number"))
        return describe_outline(preview, sketcher, _integer("columns", 1, MOST_COLUMNS))

    @app.post("/api/similar")
    def similar() -> Reply:
        version, _, _ = session.showing(_integer("number"))
        return {"components": [index + 1 for index in similar_components(version.model, _components())]}


def _serve_changes(app: Flask, session: Session) -> None:
    """Each replies with the new state."""

    def move(version: Version) -> Version:
        if _field("source") is not None:
            return version.moved(_components(), _integer("source"))
        version = version.with_new_source()
        return version.moved(_components(), version.keys[-1])

    edits = {
        "move": move,
        "rename": lambda version: version.renamed(_integer("source"), _text(_field("name")).strip()),
        "merge": lambda version: version.merged(_integer("source"), _integer("into")),
        "marks": lambda version: replace(version, marks=_drawn_marks(session)),
    }
    commands: dict[str, Callable[[int], None]] = {
        **{name: partial(session.edit, change=change) for name, change in edits.items()},
        "undo": session.undo,
        "redo": session.redo,
        "save": lambda number: session.save(number, overwrite=_field("overwrite") is True),
        "separate": lambda number: session.separate_again(
            number, everywhere=_field("everywhere") is True, others=_integer("others", 1, MAX_SOURCES)
        ),
        "cancel": lambda _: session.cancel(),
    }

    @app.post(f"/api/<any({', '.join(commands)}):name>")
    def command(name: str) -> Reply:
        commands[name](_integer("number"))
        return describe_session(session)


def _serve_marks(app: Flask, session: Session) -> None:
    @app.get("/api/marks-file")
    def download() -> Response:
        labels = as_audacity_labels(Marks.gathered(session.current.marks))
        return Response(labels.encode(errors="replace"), mimetype="text/plain")

    @app.post("/api/marks-file")
    def upload() -> Reply:
        recording = session.recording
        marks = decode_marks(request.get_data(), request.args["name"], recording.path).within(recording)
        session.edit(request.args.get("number", -1, int), lambda version: replace(version, marks=marks.labelled))
        return describe_session(session)


def _drawn_marks(session: Session) -> Labelled:
    """Checked and spelled as a file's would be, but left in the page's order."""
    labelled = [_drawn_mark(given) for given in _list("marks")]
    if not labelled:
        return ()
    marks = Marks.gathered(labelled)
    marks.within(session.recording)
    return tuple((marks.spelling(label), mark.checked()) for label, mark in labelled)


def _drawn_mark(given: Any) -> tuple[str, Mark]:
    if not isinstance(given, dict):
        raise InputError(f"a mark is {given!r}: give its label, start, end, low and high")
    label = _text(given.get("label"))
    start, end, low = (check_number(name, given.get(name)) for name in ("start", "end", "low"))
    high = math.inf if given.get("high") is None else check_number("high", given["high"])
    return label, Mark(start, end, low, high, where=label or "without a name")


def _field(name: str) -> Any:
    body = request.get_json(silent=True)
    if not isinstance(body, dict):
        raise InputError("the request is not a JSON object: use the editor's page")
    return body.get(name)


def _integer(name: str, low: int = 0, high: float = math.inf) -> int:
    return check_integer(name, _field(name), low, high)


def _list(name: str) -> list[Any]:
    if not isinstance(_field(name), list):
        raise InputError(f"{name} is {_field(name)!r}: give a list")
    return list(_field(name))


def _integers(name: str) -> list[int]:
    return [check_integer(name, value, 0) for value in _list(name)]


def _components() -> tuple[int, ...]:
    return tuple(number - 1 for number in _integers("components"))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"a name is {value!r}: give text")
    return value
