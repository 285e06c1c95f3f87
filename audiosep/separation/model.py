"""All that was learned from a recording: enough to make its sources, or others, with no new fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..nmf import History
from ..signal.bands import Bands
from ..signal.stft import Framing
from ..spatial import Panned, Places
from ..spatial.directions import Directions
from .layer import Layer
from .routing import Routing


@dataclass(frozen=True, eq=False)
class Model:
    """A layer for each place in each passage, in the order of time. Components are numbered through the layers."""

    sr: int
    framing: Framing
    bands: Bands
    places: Places
    layers: tuple[Layer, ...]
    names: tuple[str, ...]  # of the sources

    @property
    def passages(self) -> list[range]:
        """The frames of each."""
        return list(dict.fromkeys(layer.frames for layer in self.layers))

    @property
    def first_components(self) -> list[int]:
        """The number of each layer's first component, and last how many there are in all."""
        return np.cumsum([0, *(layer.components.rank for layer in self.layers)]).tolist()

    @property
    def templates(self) -> np.ndarray:
        """The components' power spectra, (bands, components)."""
        banks = [layer.components for layer in self.layers]
        return np.hstack([bank.domain.to_power(bank.spectra) for bank in banks])

    @property
    def membership(self) -> np.ndarray:
        """How much of each component goes to each source, (sources, components)."""
        sources = np.arange(len(self.names))[:, None, None]
        by_group = [np.where(layer.routing.table == sources, layer.component_membership, 0) for layer in self.layers]
        return np.hstack([weights.sum(axis=1) for weights in by_group])

    @property
    def fits(self) -> list[tuple[str, History]]:
        """Every fit that was run, with a label."""
        return [
            (", ".join(filter(None, [self.places.label(layer.place), stage])), history)
            for layer in self.layers
            for bank in layer.banks
            for stage, history in bank.stages
        ]

    @property
    def directions(self) -> Directions | None:
        """For users: the pans and delays that were found, if the recording is panned stereo."""
        return self.places.directions if isinstance(self.places, Panned) else None

    def rerouted(self, routings: Iterable[Routing], names: tuple[str, ...]) -> "Model":
        layers = (replace(layer, routing=routing) for layer, routing in zip(self.layers, routings, strict=True))
        return replace(self, layers=tuple(layers), names=names)

    def reordered(self, order: Sequence[int]) -> "Model":
        """The names stay, and the one at place i goes to the sound now at order[i]."""
        new_sources = np.argsort(order)
        return self.rerouted((layer.routing.renumbered(new_sources) for layer in self.layers), self.names)
