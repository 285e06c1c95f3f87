"""From sketches to what the page draws of a span of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..separation import Model
from ..separation.layer import routed
from ..signal.bands import Bands
from .sketches import Sketch

RANGE = 75  # dB from the darkest shade to the brightest


@dataclass(frozen=True, eq=False)
class Canvas:
    """Some frames in even columns, and the sketches that lie in them."""

    edges: np.ndarray  # of the columns, in frames
    sketches: Sequence[Sketch]

    @classmethod
    def of(cls, frames: range, most_columns: int, sketches: Sequence[Sketch]) -> Canvas:
        step = math.ceil(len(frames) / most_columns)
        return cls(np.arange(frames.start, frames.stop + step, step), sketches)

    def mixture(self, bands: Bands) -> np.ndarray:
        """Its power, (1, bands, columns)."""
        picture = self._zeros(1, len(bands))
        for sketch in self.sketches:
            self._paint(picture[0], sketch, sketch.mixture)
        return picture

    def sources(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """Their power, (sources, bands, columns), and their shares of the energy."""
        picture = self._zeros(len(model.names), len(model.bands))
        energies = np.zeros(len(model.names))
        for sketch in self.sketches:
            frames_inside = np.diff(sketch.edges.clip(self.edges[0], self.edges[-1]))
            for part in sketch.layers:
                portions = model.layers[part.layer].portions(part.activations, part.groups)
                for source, magnitude in routed(part.magnitudes, portions).items():
                    power = magnitude**2
                    self._paint(picture[source], sketch, power)
                    energies[source] += power.sum(axis=0) @ frames_inside
        return picture, energies / (energies.sum() or 1)

    def components(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """Their energy in each column, (components, columns), and the frame at which each is loudest."""
        firsts = model.first_components
        energies = self._zeros(firsts[-1])
        peaks = np.zeros(firsts[-1])
        loudest = np.zeros(firsts[-1])
        for sketch in self.sketches:
            shared_frames = np.diff(sketch.edges[:, None].clip(self.edges[:-1], self.edges[1:]), axis=0)
            for part in sketch.layers:
                own = slice(firsts[part.layer], firsts[part.layer + 1])
                energies[own] += part.envelopes @ shared_frames
                inside = part.envelopes * shared_frames.any(axis=1)
                is_louder = inside.max(axis=1) > peaks[own]
                loudest[own] = np.where(is_louder, sketch.edges[inside.argmax(axis=1)], loudest[own])
                peaks[own] = np.maximum(peaks[own], inside.max(axis=1))
        return energies, loudest

    @property
    def has_sources(self) -> np.ndarray:
        """Whether each column's sources have been sketched yet."""
        is_sketched = self._zeros(1)
        for sketch in self.sketches:
            self._paint(is_sketched, sketch, np.full((1, len(sketch.edges) - 1), bool(sketch.layers)))
        return is_sketched[0] > 0

    def _zeros(self, *shape: int) -> np.ndarray:
        return np.zeros((*shape, len(self.edges) - 1), np.float32)

    def _paint(self, picture: np.ndarray, sketch: Sketch, values: np.ndarray) -> None:
        """A column shows the highest of the `values` in it, so that a brief sound stands out in an hour."""
        first = max(np.searchsorted(self.edges, sketch.edges[0], "right") - 1, 0)
        stop = min(np.searchsorted(self.edges, sketch.edges[-1]), len(self.edges) - 1)
        starts = (np.searchsorted(sketch.edges, self.edges[first:stop], "right") - 1).clip(0)
        inside = values[:, : np.searchsorted(sketch.edges, self.edges[stop])]
        columns = picture[:, first:stop]
        np.maximum(columns, np.maximum.reduceat(inside, starts, axis=1), out=columns)


def shades(power: np.ndarray, bands: Bands, peak: float) -> np.ndarray:
    """From 0 to 255, for `power` (..., bands, columns). `peak` in one bin is the brightest."""
    density = power / (bands.widths[:, None] * (peak or 1)).astype(np.float32)
    decibels = 10 * np.log10(density.clip(10 ** (-RANGE / 10), 1))
    return (255 * (1 + decibels / RANGE)).round().astype(np.uint8)
