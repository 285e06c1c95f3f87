"""HTML views of a separation: report.html, and what a notebook shows."""

import base64
import html
import io
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any
from urllib.parse import quote

import numpy as np
import soundfile

from .. import plots
from ..io import Recording
from ..io.text import printable
from ..separation import Model, Overview
from .presentation import describe_components, describe_marks, describe_recording, describe_sources

PAGE = files(__package__) / "page"
SHOWN = 24  # components of a source; a dictionary has hundreds
PLAYED = 30  # seconds of each source that a notebook holds
SETTING_TITLES = {"k": "Sources asked for", "n_fft": "Window", "hop_length": "Hop", "max_iter": "Iterations at most"}
LOSS_TITLES = {"is": "Itakura-Saito", "kl": "Kullback-Leibler", "frobenius": "least squares"}


def report(
    model: Model, overview: Overview, audio_files: Sequence[str], recording: Recording, settings: dict[str, Any]
) -> str:
    """One page that needs only the `audio_files` and convergence.png beside it."""
    mixture = overview.mixture
    top = plots.ceiling(mixture, model.bands)
    low, high = plots.joint_hz_range(model.bands, overview.power)
    sources = [
        {
            **described,
            "file": printable(file),
            "url": quote(file, errors="surrogateescape"),
            "share": float(overview.shares[index]),
            "image": _uri("image/png", plots.thumbnail(overview.power[index], model.bands, top, (low, high))),
            **describe_components(model, index, overview.shares[index], overview.activations, SHOWN),
        }
        for index, (described, file) in enumerate(zip(describe_sources(model), audio_files, strict=True))
    ]
    data = {
        "recording": describe_recording(recording),
        "range": {"low": low, "high": high},
        "mixture": _uri("image/png", plots.thumbnail(mixture, model.bands, top, (low, high))),
        "sources": sources,
        "marks": describe_marks(model.marks.labelled),
        "settings": _in_words(settings),
    }
    return Template(_read("report.html")).substitute(
        styles=_read("shared/base.css") + _read("report.css"),
        modules=json.dumps({"imports": _modules()}, indent=1),
        data=json.dumps(data).replace("<", "\\u003c"),
    )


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


def _modules() -> dict[str, str]:
    """The page's scripts as data URIs, importing each other by file name. A page on disk may load no other kind."""
    scripts = [file for folder in (PAGE, PAGE / "shared") for file in folder.iterdir() if file.name.endswith(".js")]
    modules = {}
    for script in sorted(scripts, key=lambda script: script.name):
        code = re.sub(r'from "\./(shared/)?', 'from "', script.read_text(encoding="utf-8"))
        modules[script.name] = _uri("text/javascript", code.encode())
    return modules


def _in_words(settings: dict[str, Any]) -> dict[str, str]:
    """Those that were used, by their titles. Dictionaries are named, and digests are left out."""
    described = {}
    for name, value in settings.items():
        if value in (None, {}, []) or name in ("plots", "marks"):
            continue
        if isinstance(value, dict | list):
            value = ", ".join(map(str, value))
        elif isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, float):
            value = f"{value:g}"
        elif name == "loss":
            value = LOSS_TITLES.get(value, value)
        elif name in ("n_fft", "hop_length"):
            value = f"{value} samples"
        described[SETTING_TITLES.get(name, name.replace("_", " ").capitalize())] = printable(value)
    return described


def _read(path: str) -> str:
    return (PAGE / path).read_text(encoding="utf-8")


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
