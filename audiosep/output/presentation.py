"""A separation in the terms that its pages show: the report and the editor. Times count from the start of the file."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import plots
from ..io import Recording
from ..io.text import printable
from ..marks import Mark
from ..separation import Model

CURVE_POINTS = 80


def describe_recording(recording: Recording) -> dict[str, Any]:
    return {
        "title": printable(recording.path.name if recording.path else "mixture"),
        "start": recording.offset / recording.sr,
        "end": (recording.offset + recording.length) / recording.sr,
        "isExcerpt": recording.offset > 0 or recording.goes_on,
        "channels": recording.channels,
        "sampleRate": recording.sr,
    }


def describe_sources(model: Model) -> list[dict[str, Any]]:
    """Their names, and their kinds where those tell more."""
    pairs = zip(model.names, model.kinds, strict=True)
    return [{"name": printable(name), "kind": None if kind == name else kind} for name, kind in pairs]


def describe_marks(labelled: Iterable[tuple[str, Mark]]) -> list[dict[str, Any]]:
    return [
        {
            "label": printable(label),
            "start": mark.start,
            "end": mark.end,
            "low": mark.low,
            "high": mark.high if math.isfinite(mark.high) else None,
        }
        for label, mark in labelled
    ]


def describe_components(
    model: Model, source: int, source_share: float, activations: np.ndarray, most: int
) -> dict[str, Any]:
    """The strongest components that go mainly to a `source`, and how many do. `activations` are (components, columns).

    The source's share of the energy is divided among its components, so theirs never add up to more.
    """
    membership = model.membership
    energies = activations.sum(axis=1, dtype=float)
    parts = membership[source] * energies
    shares = source_share * parts / (parts.sum() or 1)
    members = np.flatnonzero((membership.argmax(axis=0) == source) & (energies > 0))
    listed = sorted(members.tolist(), key=lambda index: -shares[index])[:most]
    spectra = plots.on_log_rows(model.templates[:, listed], model.bands)
    components = [
        {
            "number": index + 1,
            "share": float(shares[index]),
            "spectrum": _curve(spectrum**0.25),
            "activity": _curve(activations[index] ** 0.5),
        }
        for index, spectrum in zip(listed, spectra.T, strict=True)
    ]
    return {"components": components, "componentCount": len(members)}


def _curve(values: np.ndarray) -> list[int]:
    peaks = np.maximum.reduceat(values, np.arange(CURVE_POINTS) * len(values) // CURVE_POINTS)
    return (peaks / (peaks.max() or 1) * 99).astype(int).tolist()
