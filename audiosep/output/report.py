"""HTML views of a separation: report.html, and what a notebook shows."""

import base64
import html
import io
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import numpy as np
import soundfile

from .. import plots
from ..io import Recording
from ..io.text import printable
from ..separation import Model, Overview

SHOWN = 24  # components of a source; a dictionary has hundreds
SKETCH = 80  # points in a component's curves
PLAYED = 30  # seconds of each source that a notebook holds


def report(
    title: str, model: Model, overview: Overview, names: Sequence[str], recording: Recording, settings: dict[str, Any]
) -> str:
    """One page that needs only the audio files and convergence.png beside it."""
    mixture = overview.mixture
    top = plots.ceiling(mixture, model.bands)
    kinds = model.kinds
    main_sources = model.membership.argmax(axis=0)
    data = {
        "title": printable(title),
        "duration": recording.duration,
        "summary": f"{recording.duration:.1f} s, {recording.channels} ch, {recording.sr} Hz",
        "fromFile": recording.path is not None,
        "settings": {name: printable(value) for name, value in settings.items() if value not in (None, {})},
        "mixture": _uri("image/png", plots.thumbnail(mixture, model.bands, top)),
        "ticks": [tick for tick in plots.frequency_ticks(model.bands) if 0.06 < tick[1] < 0.94],
        "sources": [
            {
                "name": printable(name),
                "url": quote(file, errors="surrogateescape"),
                "kind": None if kinds[index] == name else kinds[index],
                "share": float(overview.shares[index]),
                "image": _uri("image/png", plots.thumbnail(overview.power[index], model.bands, top)),
                "components": _components(model, overview, np.flatnonzero(main_sources == index)),
            }
            for index, (name, file) in enumerate(zip(model.names, names, strict=True))
        ],
    }
    page = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return page.replace("{{data}}", json.dumps(data).replace("<", "\\u003c"))


def notebook_view(model: Model, overview: Overview, sources: np.ndarray) -> str:
    """Players for (sources, channels, samples), over the picture of them."""
    heard = sources[:, :2, : PLAYED * model.sr]
    rows = []
    for name, share, audio in zip(model.titles, overview.shares, heard / (np.abs(heard).max() or 1), strict=True):
        wav = io.BytesIO()
        soundfile.write(wav, audio.T, model.sr, format="WAV")
        player = f'<audio controls src="{_uri("audio/wav", wav.getvalue())}"></audio>'
        rows.append(f"<tr><th>{html.escape(printable(name))}</th><td>{share:.0%}</td><td>{player}</td></tr>")
    picture = _uri("image/png", plots.png(plots.plot_sources(model, overview)))
    return f'<table>{"".join(rows)}</table><img alt="The sources" style="max-width:100%" src="{picture}">'


def _components(model: Model, overview: Overview, members: np.ndarray) -> list[dict[str, Any]]:
    """The strongest of these components."""
    energies = overview.component_energies
    chosen = sorted(members.tolist(), key=lambda index: -energies[index])[:SHOWN]
    levels = plots.on_log_rows(model.templates[:, chosen], model.bands)
    return [
        {
            "id": f"c{index + 1}",
            "share": float(energies[index] / (energies.sum() or 1)),
            "spectrum": _sketch(spectrum**0.25),
            "activation": _sketch(overview.activations[index] ** 0.5),
        }
        for index, spectrum in zip(chosen, levels.T, strict=True)
    ]


def _sketch(values: np.ndarray) -> list[int]:
    peaks = np.maximum.reduceat(values, np.arange(SKETCH) * len(values) // SKETCH)
    return (peaks / (peaks.max() or 1) * 99).astype(int).tolist()


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
