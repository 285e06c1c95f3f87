"""What the page is told, as plain data. Times count from the start of the file, and components from one."""

import base64
import math
from typing import Any

import numpy as np

from .. import plots
from ..errors import InputError
from ..io.text import printable
from ..output.claim import REMEDY
from ..output.presentation import (
    CURVE_POINTS,
    describe_components,
    describe_marks,
    describe_recording,
    describe_sources,
)
from ..separation.gate import frame_at, seconds_at
from .pictures import Canvas, shades
from .preview import Preview
from .session import Session
from .sketches import Sketcher
from .task import Task
from .version import Version, isolated

Reply = dict[str, Any]

MOST_SHADES = 12 << 20  # in a view; with dozens of sources, its columns get wider


def describe_session(session: Session) -> Reply:
    with session.lock:
        task = session.task and describe_task(session.task)  # first, so that one that is over shows with its result
        version = session.current
        model = version.model
        low, high = plots.hz_range(model.bands)
        sources = zip(describe_sources(model), version.keys, model.is_filled, strict=True)
        return {
            "number": session.number,
            "fit": next(number for number, other in enumerate(session.versions) if other.fit is version.fit),
            "folder": printable(session.folder),
            "recording": describe_recording(session.recording),
            "range": {"low": low, "high": high},
            "bandEdges": model.bands.edges_hz.tolist(),
            "hasPassages": len(model.passages) > 1,
            "hasDictionaries": bool(version.settings.get("dictionaries")),
            "sources": [source | {"key": key, "isEmpty": not is_filled} for source, key, is_filled in sources],
            "marks": describe_marks(version.marks),
            "hasUnusedMarks": version.has_unused_marks,
            "canUndo": bool(session.undoable),
            "canRedo": bool(session.redoable),
            "isSaved": session.is_saved,
            "task": task,
        }


def describe_task(task: Task) -> Reply:
    status = task.status
    problem = describe_error(task.error) if task.error and status == "failed" else {}
    return {"number": task.number, "kind": task.kind, "status": status, "fraction": task.fraction, **problem}


def describe_error(error: Exception) -> Reply:
    message = printable(error if isinstance(error, InputError | OSError) else repr(error))
    if message.endswith(REMEDY):
        return {"error": message.removesuffix(REMEDY) + "move it away, or overwrite it", "canOverwrite": True}
    return {"error": message}


def describe_outline(preview: Preview, sketcher: Sketcher, columns: int) -> Reply:
    """The whole mixture."""
    sketches, done = sketcher.outline()
    canvas = Canvas.of(range(preview.runs[-1].stop), columns, sketches)
    return _picture(preview, canvas, canvas.mixture(preview.fit.bands), sketcher.peak) | {"done": done}


def describe_view(
    version: Version,
    preview: Preview,
    sketcher: Sketcher,
    *,
    start: float,
    end: float,
    columns: int,
    picked: tuple[int, ...],
    source: int,
    most_components: int,
) -> Reply:
    """The mixture, the sources and any `picked` components from `start` to `end`; and the components of `source`."""
    model = version.model
    frames = _frames_between(preview, start, end)
    sketches, done = sketcher.look_at(frames)

    affordable = MOST_SHADES // ((len(model.names) + 2) * len(model.bands))
    canvas = Canvas.of(frames, min(columns, affordable), sketches)
    sources, shares = canvas.sources(model)
    lanes = [canvas.mixture(model.bands), sources]
    if picked:
        chosen_and_others, _ = canvas.sources(isolated(model, [], picked))
        lanes.append(chosen_and_others[:1])

    activations, loudest = Canvas.of(frames, CURVE_POINTS, sketches).components(model)
    listing = describe_components(model, source, shares[source], activations, most_components)
    for component in listing["components"]:
        component["loudest"] = seconds_at(loudest[component["number"] - 1], preview.recording, model.framing)

    low, high = plots.joint_hz_range(model.bands, sources)
    return {
        **_picture(preview, canvas, np.concatenate(lanes), sketcher.peak),
        **listing,
        "shares": shares.tolist(),
        "suitedRange": {"low": low, "high": high},
        "hasSources": canvas.has_sources.tolist(),
        "done": done,
    }


def _frames_between(preview: Preview, start: float, end: float) -> range:
    count = preview.runs[-1].stop
    first, last = (frame_at(seconds, preview.recording, preview.fit.framing) for seconds in (start, end))
    first = min(max(math.floor(first), 0), count - 1)
    return range(first, min(max(math.ceil(last), first) + 1, count))


def _picture(preview: Preview, canvas: Canvas, power: np.ndarray, peak: float) -> Reply:
    """`power` is (lanes, bands, columns)."""
    start, end = (seconds_at(edge - 0.5, preview.recording, preview.fit.framing) for edge in canvas.edges[[0, -1]])
    encoded = base64.b64encode(shades(power, preview.fit.bands, peak).tobytes()).decode()
    return {"start": start, "end": end, "columns": power.shape[-1], "shades": encoded}
