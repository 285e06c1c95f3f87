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

    Parameters
    ----------
    model, overview : Those of a separation. At most twelve sources are drawn.
    title : The figure's heading.
    axes : (sources + 1) by 3 matplotlib axes to draw on, in place of a new figure.
    """
    count = min(len(model.names), MOST_SOURCES)
    if count < len(model.names):
        title += f" ({count} of {len(model.names)} sources)"
    size = (13, 1.25 + 1.45 * (count + 1))
    spacing = {"width_ratios": (5, 1.3, 4), "wspace": 0.06, "hspace": 0.12, "right": 0.965}
    figure, rows = grid(axes, (count + 1, 3), size, title, **spacing)

    bands = model.bands
    seconds = overview.seconds
    top = ceiling(overview.mixture, bands)
    _draw_spectrogram(rows[0, 0], overview.mixture, bands, seconds, top, "mixture")
    for ax in rows[0, 1:]:
        ax.set_axis_off()

    templates = on_log_rows(model.templates, bands)
    strengths = model.membership * overview.component_energies
    for source, (spectrogram_panel, template_panel, activation_panel) in enumerate(rows[1:]):
        name = f"{model.titles[source]} ({overview.shares[source]:.0%})"
        components = _strongest(strengths[source])
        _draw_spectrogram(spectrogram_panel, overview.power[source], bands, seconds, top, name)
        _draw_templates(template_panel, templates, components)
        _draw_activations(activation_panel, overview.activations, components, seconds)

    rows[0, 0].set_title(f"Spectrogram, over {RANGE} dB", y=1, fontsize="medium")
    rows[1, 1].set_title("Templates", y=1, fontsize="medium")
    rows[1, 2].set_title("Activations", y=1, fontsize="medium")
    _label_last_row(rows, ("Time (s)", "dB", "Time (s)"))
    return figure


def plot_before_after(
    power: np.ndarray, bands: Bands, seconds: np.ndarray, *, title: str = "", axes: Any = None
) -> Figure:
    """Spectrograms of the input, the output and what was removed.

    Parameters
    ----------
    power : (3, bands, columns), in that order.
    bands : The bands of `power`.
    seconds : The times of the columns' edges.
    title : The figure's heading.
    axes : Three matplotlib axes to draw on, in place of a new figure.
    """
    figure, rows = grid(axes, (3, 1), (11, 7), title, hspace=0.08)
    top = ceiling(power[0], bands)
    for ax, values, name in zip(rows[:, 0], power, ("before", "after", "removed"), strict=True):
        _draw_spectrogram(ax, values, bands, seconds, top, name)
    _label_last_row(rows, ("Time (s)",))
    return figure


def thumbnail(power: np.ndarray, bands: Bands, top: float) -> bytes:
    """A bare spectrogram of `power` (bands, columns) in `bands`, as PNG. `top` gets the brightest shade."""
    image = Image.fromarray(_shades(power, bands, top)[::-1])
    image.putpalette(_palette().tobytes())
    file = io.BytesIO()
    image.save(file, "png", compress_level=1)
    return file.getvalue()


def ceiling(power: np.ndarray, bands: Bands) -> float:
    """The highest value that a picture of `power` in `bands` shows."""
    return float(on_log_rows(power, bands).max())


def on_log_rows(power: np.ndarray, bands: Bands) -> np.ndarray:
    """`power` in `bands` as power per bin, (ROWS, columns), at evenly spaced log frequencies.

    A row shows the highest of its bands.
    """
    density = power / bands.widths[:, None].astype(power.dtype)
    row_bottoms_hz = np.geomspace(*hz_range(bands), ROWS + 1)[:-1]
    first_bands = np.searchsorted(bands.edges_hz, row_bottoms_hz) - 1
    edges = [*first_bands.clip(0, len(bands) - 1).tolist(), len(bands)]
    return np.array([density[first : max(stop, first + 1)].max(axis=0) for first, stop in pairwise(edges)])


def frequency_ticks(bands: Bands) -> list[tuple[str, float]]:
    """Labels for a picture in `bands`, and their heights from 0 to 1."""
    low, high = hz_range(bands)
    return [(label, float(np.log(hz / low) / np.log(high / low))) for hz, label in TICKS.items() if low < hz < high]


def hz_range(bands: Bands) -> tuple[float, float]:
    """The frequencies at the bottom and the top of a picture in `bands`."""
    lowest_bin = min(2.5, bands.edges[-1] / 8)
    return lowest_bin * bands.bin_hz, float(bands.edges_hz[-1])


def _decibels(power: np.ndarray, top: float) -> np.ndarray:
    return 10 * np.log10(np.clip(power / (top or 1), 10 ** (-RANGE / 10), 1))


def _shades(power: np.ndarray, bands: Bands, top: float) -> np.ndarray:
    decibels = _decibels(on_log_rows(power, bands), top)
    return (255 * (decibels / RANGE + 1)).astype(np.uint8)


def _palette() -> np.ndarray:
    return colormaps["magma"](np.arange(256), bytes=True)[:, :3]


def _strongest(strengths: np.ndarray) -> list[int]:
    order = np.argsort(-strengths)[:MOST_COMPONENTS]
    return [component for component in order if strengths[component] > 0]


def _draw_spectrogram(ax: Any, power: np.ndarray, bands: Bands, seconds: np.ndarray, top: float, name: str) -> None:
    colours = _palette()[_shades(power, bands, top)]
    ax.imshow(colours, aspect="auto", origin="lower", extent=(seconds[0], seconds[-1], 0, 1), interpolation="nearest")
    ticks = frequency_ticks(bands)
    ax.set_yticks([height for _, height in ticks], [label for label, _ in ticks])
    ax.set_ylabel("Hz")
    text, families = literal(name)
    box = {"facecolor": "black", "alpha": 0.55, "linewidth": 0, "pad": 2}
    ax.text(0.012, 0.94, text, family=families, color="white", va="top", transform=ax.transAxes, bbox=box)


def _draw_templates(ax: Any, templates: np.ndarray, components: list[int]) -> None:
    """`templates` are (ROWS, rank). They stand upright, level with the spectrogram."""
    for component in components:
        template = templates[:, component]
        ax.plot(_decibels(template, template.max()), np.linspace(0, 1, ROWS), linewidth=0.8)
    ax.set(xlim=(-RANGE, 3), ylim=(0, 1), yticks=[], xticks=[-60, -30, 0])


def _draw_activations(ax: Any, activations: np.ndarray, components: list[int], seconds: np.ndarray) -> None:
    """`activations` are (rank, columns) of power. Each is drawn as magnitude, the first on top."""
    centres = (seconds[:-1] + seconds[1:]) / 2
    for place, component in enumerate(components):
        activation = activations[component]
        curve = np.sqrt(activation / (activation.max() or 1))
        base = len(components) - place - 1
        ax.plot(centres, base + 0.9 * curve, linewidth=0.8)
        ax.text(1.01, (base + 0.4) / len(components), f"c{component + 1}", transform=ax.transAxes, size=8)
    ax.set(xlim=(seconds[0], seconds[-1]), ylim=(0, len(components) or 1), yticks=[])


def _label_last_row(rows: Any, labels: tuple[str, ...]) -> None:
    for ax in rows[:-1].flat:
        ax.set_xticks([])
    for ax, label in zip(rows[-1], labels, strict=True):
        ax.set_xlabel(label)
