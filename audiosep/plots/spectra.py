"""Pictures of sound, on a logarithmic frequency axis."""

import io
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image

from ..separation import Model, Overview
from ..signal.bands import Bands
from .canvas import grid, literal

ROWS = 200
RANGE = 70  # dB
MOST_SOURCES = 12
MOST_COMPONENTS = 3  # drawn for each source
TICKS = {1: "1", 10: "10", 100: "100", 1000: "1k", 10_000: "10k", 100_000: "100k"}


def plot_sources(model: Model, overview: Overview, *, title: str = "", axes: Any = None) -> Figure:
    """The mixture, then each source's spectrogram with its strongest templates and activations.

    Takes (sources + 1) by 3 axes. At most twelve sources are drawn.
    """
    count, bands, seconds = min(len(model.names), MOST_SOURCES), model.bands, overview.seconds
    if count < len(model.names):
        title += f" ({count} of {len(model.names)} sources)"
    spacing = {"width_ratios": (5, 1.3, 4), "wspace": 0.06, "hspace": 0.12, "right": 0.965}
    figure, rows = grid(axes, (count + 1, 3), (13, 1.25 + 1.45 * (count + 1)), title, **spacing)
    top, strengths = ceiling(overview.mixture, bands), model.membership * overview.energies
    spectra = on_log_rows(model.templates, bands)
    _spectrogram(rows[0, 0], overview.mixture, bands, seconds, top, "mixture")
    rows[0, 0].set_title(f"Spectrogram, over {RANGE} dB", y=1, fontsize="medium")
    for ax in rows[0, 1:]:
        ax.set_axis_off()
    for source, (picture, templates, activations) in enumerate(rows[1:]):
        name = f"{model.names[source]} ({overview.shares[source]:.0%})"
        _spectrogram(picture, overview.power[source], bands, seconds, top, name)
        chosen = [c for c in np.argsort(-strengths[source])[:MOST_COMPONENTS] if strengths[source, c] > 0]
        for place, c in enumerate(chosen):
            templates.plot(_decibels(spectra[:, c], spectra[:, c].max()), np.linspace(0, 1, ROWS), linewidth=0.8)
            curve, base = (
                np.sqrt(overview.activations[c] / (overview.activations[c].max() or 1)),
                len(chosen) - place - 1,
            )
            activations.plot((seconds[:-1] + seconds[1:]) / 2, base + 0.9 * curve, linewidth=0.8)
            activations.text(1.01, (base + 0.4) / len(chosen), f"c{c + 1}", transform=activations.transAxes, size=8)
        templates.set(xlim=(-RANGE, 3), ylim=(0, 1), yticks=[], xticks=[-60, -30, 0])
        activations.set(xlim=picture.get_xlim(), ylim=(0, len(chosen) or 1), yticks=[])
    rows[1, 1].set_title("Templates", y=1, fontsize="medium")
    rows[1, 2].set_title("Activations", y=1, fontsize="medium")
    _label_last_row(rows, ("Time (s)", "dB", "Time (s)"))
    return figure


def plot_before_after(
    power: np.ndarray, bands: Bands, seconds: np.ndarray, *, title: str = "", axes: Any = None
) -> Figure:
    """Spectrograms of the input, the output and what was removed, from power (3, bands, columns)."""
    figure, rows = grid(axes, (3, 1), (11, 7), title, hspace=0.08)
    for (ax,), values, name in zip(rows, power, ("before", "after", "removed"), strict=True):
        _spectrogram(ax, values, bands, seconds, ceiling(power[0], bands), name)
    _label_last_row(rows, ("Time (s)",))
    return figure


def thumbnail(power: np.ndarray, bands: Bands, top: float) -> bytes:
    """A bare spectrogram, as PNG."""
    image = Image.fromarray(_shades(power, bands, top)[::-1])
    image.putpalette(_palette().tobytes())
    image.save(file := io.BytesIO(), "png", compress_level=1)
    return file.getvalue()


def ceiling(power: np.ndarray, bands: Bands) -> float:
    return float(on_log_rows(power, bands).max())


def on_log_rows(power: np.ndarray, bands: Bands) -> np.ndarray:
    """Power per bin, (ROWS, …), at evenly spaced log frequencies. A row shows the highest of its bands."""
    starts = np.searchsorted(bands.edges_hz, np.geomspace(*_hz_range(bands), ROWS + 1)[:-1]) - 1
    density, starts = power / bands.widths[:, None].astype(power.dtype), starts.clip(0, len(bands) - 1).tolist()
    return np.array(
        [density[first : max(last, first + 1)].max(axis=0) for first, last in pairwise([*starts, len(bands)])]
    )


def frequency_ticks(bands: Bands) -> list[tuple[str, float]]:
    """Labels, and their heights from 0 to 1."""
    low, high = _hz_range(bands)
    return [(label, float(np.log(hz / low) / np.log(high / low))) for hz, label in TICKS.items() if low < hz < high]


def _hz_range(bands: Bands) -> tuple[float, float]:
    return min(2.5, bands.edges[-1] / 8) * bands.bin_hz, float(bands.edges_hz[-1])


def _decibels(power: np.ndarray, top: float) -> np.ndarray:
    return 10 * np.log10(np.clip(power / (top or 1), 10 ** (-RANGE / 10), 1))


def _shades(power: np.ndarray, bands: Bands, top: float) -> np.ndarray:
    return (255 * (_decibels(on_log_rows(power, bands), top) / RANGE + 1)).astype(np.uint8)


def _palette() -> np.ndarray:
    return colormaps["magma"](np.arange(256), bytes=True)[:, :3]


def _spectrogram(ax: Any, power: np.ndarray, bands: Bands, seconds: np.ndarray, top: float, name: str) -> None:
    extent = (seconds[0], seconds[-1], 0, 1)
    ax.imshow(
        _palette()[_shades(power, bands, top)], aspect="auto", origin="lower", extent=extent, interpolation="nearest"
    )
    ticks, (text, families) = frequency_ticks(bands), literal(name)
    ax.set_yticks([height for _, height in ticks], [label for label, _ in ticks])
    ax.set_ylabel("Hz")
    box = {"facecolor": "black", "alpha": 0.55, "linewidth": 0, "pad": 2}
    ax.text(0.012, 0.94, text, family=families, color="white", va="top", transform=ax.transAxes, bbox=box)


def _label_last_row(rows: Any, labels: tuple[str, ...]) -> None:
    for ax in rows[:-1].flat:
        ax.set_xticks([])
    for ax, label in zip(rows[-1], labels, strict=True):
        ax.set_xlabel(label)
