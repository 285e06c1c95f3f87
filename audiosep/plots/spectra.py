"""Pictures of sound, on a logarithmic frequency axis."""

import io
from collections.abc import Iterable
from itertools import cycle, pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from PIL import Image

from ..io.names import folded
from ..marks import Mark
from ..separation import Model, Overview
from ..signal.bands import Bands
from .canvas import grid, literal

ROWS = 200
RANGE = 70  # dB
MOST_SOURCES = 12
MOST_COMPONENTS = 3  # drawn for each source
MOST_TICKS = 5
MARK_COLOURS = ("cyan", "lime", "white", "deepskyblue", "yellow", "hotpink")  # that show on the spectrograms' own

# A picture that suits a sound leaves out this share of its energy below, and above it what is this far down.
LEFT_BELOW = 0.02
FAINT = 1e-5
HEADROOM = 1.5  # as a ratio of frequencies, at each end
NARROWEST = 4

Hz = tuple[float, float]  # the lowest and the highest frequency in a picture


def plot_sources(model: Model, overview: Overview, *, title: str = "", axes: Any = None) -> Figure:
    """The mixture, then each source's spectrogram with its strongest templates and activations.

    Each is drawn over the frequencies that suit it. Any marks are outlined.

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
    ranges = [hz_range(bands, power) for power in overview.power]
    widest = joint_hz_range(bands, overview.power)
    _draw_spectrogram(rows[0, 0], overview.mixture, bands, seconds, top, "mixture", widest)
    for ax in rows[0, 1:]:
        ax.set_axis_off()

    strengths = model.membership * overview.component_energies
    for source, (spectrogram_panel, template_panel, activation_panel) in enumerate(rows[1:]):
        name = f"{model.titles[source]} ({overview.shares[source]:.0%})"
        components = _strongest(strengths[source])
        _draw_spectrogram(spectrogram_panel, overview.power[source], bands, seconds, top, name, ranges[source])
        _draw_templates(template_panel, on_log_rows(model.templates[:, components], bands, ranges[source]))
        _draw_activations(activation_panel, overview.activations, components, seconds)

    sources = {folded(name): source for source, name in enumerate(model.names[:count])}
    for (label, marks), colour in zip(model.marks.items(), cycle(MARK_COLOURS)):
        _draw_marks(rows[0, 0], marks, widest, colour)
        if (own := sources.get(folded(label))) is not None:
            _draw_marks(rows[own + 1, 0], marks, ranges[own], colour)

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
    hz = joint_hz_range(bands, power)
    for ax, values, name in zip(rows[:, 0], power, ("before", "after", "removed"), strict=True):
        _draw_spectrogram(ax, values, bands, seconds, top, name, hz)
    _label_last_row(rows, ("Time (s)",))
    return figure


def thumbnail(power: np.ndarray, bands: Bands, top: float, hz: Hz | None = None) -> bytes:
    """A bare spectrogram of `power` (bands, columns) in `bands`, as PNG. `top` gets the brightest shade.

    It shows the range `hz`, or all.
    """
    image = Image.fromarray(_shades(power, bands, top, hz)[::-1])
    image.putpalette(_palette().tobytes())
    file = io.BytesIO()
    image.save(file, "png", compress_level=1)
    return file.getvalue()


def ceiling(power: np.ndarray, bands: Bands) -> float:
    """The highest value that a picture of `power` in `bands` shows."""
    return float(on_log_rows(power, bands).max())


def on_log_rows(power: np.ndarray, bands: Bands, hz: Hz | None = None) -> np.ndarray:
    """`power` in `bands` as power per bin, (ROWS, columns), at evenly spaced log frequencies.

    They span the range `hz`, or all. A row shows the highest of its bands.
    """
    density = power / bands.widths[:, None].astype(power.dtype)
    row_edges_hz = np.geomspace(*(hz or hz_range(bands)), ROWS + 1)
    edges = np.searchsorted(bands.edges_hz, row_edges_hz) - 1
    edges[-1] += 1
    spans = pairwise([*edges[:-1].clip(0, len(bands) - 1).tolist(), int(edges[-1])])
    return np.array([density[first : max(stop, first + 1)].max(axis=0) for first, stop in spans])


def hz_range(bands: Bands, power: np.ndarray | None = None) -> Hz:
    """All that a picture in `bands` can show, or the part of that which suits `power` (bands, columns)."""
    bottom = min(2.5, bands.edges[-1] / 8) * bands.bin_hz
    top = float(bands.edges_hz[-1])
    if power is None or not power.any():
        return bottom, top
    energies = np.cumsum(power.sum(axis=1, dtype=float))
    peaks = power.max(axis=1) / bands.widths
    low = bands.edges_hz[np.searchsorted(energies, LEFT_BELOW * energies[-1])] / HEADROOM
    high = bands.edges_hz[np.flatnonzero(peaks >= FAINT * peaks.max())[-1] + 1] * HEADROOM
    high = min(max(high, NARROWEST * max(low, bottom)), top)
    return float(max(min(low, high / NARROWEST), bottom)), float(high)


def joint_hz_range(bands: Bands, powers: np.ndarray) -> Hz:
    """The range that suits all of `powers` (sounds, `bands`, columns), however quiet one is. Silence has no say."""
    ranges = [hz_range(bands, power) for power in powers if power.any()] or [hz_range(bands)]
    lows, highs = zip(*ranges, strict=True)
    return min(lows), max(highs)


def _frequency_ticks(hz: Hz) -> list[tuple[str, float]]:
    """Labels, and their heights from 0 to 1."""
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = [step * 10**decade for decade in range(7) for step in steps if hz[0] < step * 10**decade < hz[1]]
        if len(ticks) <= MOST_TICKS:
            break
    return [(f"{tick // 1000}k" if tick >= 1000 else str(tick), _height(tick, hz)) for tick in ticks]


def _height(frequency: float, hz: Hz) -> float:
    low, high = hz
    return float(np.log(np.clip(frequency, low, high) / low) / np.log(high / low))


def _decibels(power: np.ndarray, top: float) -> np.ndarray:
    return 10 * np.log10(np.clip(power / (top or 1), 10 ** (-RANGE / 10), 1))


def _shades(power: np.ndarray, bands: Bands, top: float, hz: Hz | None) -> np.ndarray:
    decibels = _decibels(on_log_rows(power, bands, hz), top)
    return (255 * (decibels / RANGE + 1)).astype(np.uint8)


def _palette() -> np.ndarray:
    return colormaps["magma"](np.arange(256), bytes=True)[:, :3]


def _strongest(strengths: np.ndarray) -> list[int]:
    order = np.argsort(-strengths)[:MOST_COMPONENTS]
    return [component for component in order if strengths[component] > 0]


def _draw_spectrogram(
    ax: Any, power: np.ndarray, bands: Bands, seconds: np.ndarray, top: float, name: str, hz: Hz
) -> None:
    colours = _palette()[_shades(power, bands, top, hz)]
    ax.imshow(colours, aspect="auto", origin="lower", extent=(seconds[0], seconds[-1], 0, 1), interpolation="nearest")
    ticks = _frequency_ticks(hz)
    ax.set_yticks([height for _, height in ticks], [label for label, _ in ticks])
    ax.set_ylabel("Hz")
    text, families = literal(name)
    box = {"facecolor": "black", "alpha": 0.55, "linewidth": 0, "pad": 2}
    ax.text(0.012, 0.94, text, family=families, color="white", va="top", transform=ax.transAxes, bbox=box)


def _draw_marks(ax: Any, marks: Iterable[Mark], hz: Hz, colour: str) -> None:
    boxes = []
    for mark in marks:
        bottom = max(_height(mark.low, hz), 0.015)  # clear of the frame
        top = min(_height(mark.high, hz), 0.985)
        boxes.append([(mark.start, bottom), (mark.end, bottom), (mark.end, top), (mark.start, top)])
    ax.add_collection(PolyCollection(boxes, facecolor="none", edgecolor=colour, linewidth=0.9), autolim=False)


def _draw_templates(ax: Any, templates: np.ndarray) -> None:
    """`templates` are (ROWS, components). They stand upright, level with the spectrogram."""
    for template in templates.T:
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
