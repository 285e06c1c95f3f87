"""All that was learned from a recording: enough to make its sources, or others, with no new fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ..marks import Marks
from ..nmf import History
from ..signal.bands import Bands
from ..signal.stft import Framing
from ..spatial import Panned, Places
from ..spatial.directions import Directions
from .grouping import KINDS
from .layer import Layer

SURE = 0.75  # the least chance at which a kind is stated


@dataclass(frozen=True, eq=False)
class Model:
    """Each place has layers that follow each other through the recording. Components are numbered through them."""

    sr: int
    framing: Framing
    bands: Bands
    places: Places
    layers: tuple[Layer, ...]
    names: tuple[str, ...]  # of the sources
    is_steadied: bool = True  # whether it works on `Block.steadied`; the first release did not
    marks: Marks = field(default_factory=Marks)  # as given or found, to show; the layers have their gates

    @property
    def passages(self) -> list[range]:
        """The spans of frames in which no layer begins or ends."""
        cuts = sorted({cut for layer in self.layers for cut in (layer.frames.start, layer.frames.stop)})
        return [range(*span) for span in pairwise(cuts)]

    @property
    def kind_chances(self) -> np.ndarray:
        """That each source is of each kind, (sources, kinds). They are zero where there is no guess."""
        chances = np.zeros((len(self.names), len(KINDS)))
        durations = np.zeros((len(self.names), 1))
        for layer in self.layers:
            np.add.at(chances, layer.routing.of_groups, layer.kinds * len(layer.frames))
            np.add.at(durations, layer.routing.of_groups, len(layer.frames))
        return chances / np.maximum(durations, 1)

    @property
    def kinds(self) -> list[str | None]:
        """A guess at what each source is, or None where there is no sure one."""
        chances = self.kind_chances
        is_sure = chances.max(axis=1) > SURE
        guesses = [KINDS[kind] for kind in chances.argmax(axis=1)]
        return [guess if sure and guess != "other" else None for guess, sure in zip(guesses, is_sure, strict=True)]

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
    def is_filled(self) -> list[bool]:
        """Whether anything goes to each source."""
        return [bool(weights.any()) for weights in self.membership]

    @property
    def fits(self) -> list[tuple[str, History]]:
        """Every fit that was run, with a label."""
        return self._fits_of(self.layers)

    @property
    def typical_fits(self) -> list[tuple[str, History]]:
        """Those of each place's longest passage: few enough to draw."""
        by_length = sorted(self.layers, key=lambda layer: (layer.place, len(layer.frames)))
        return self._fits_of({layer.place: layer for layer in by_length}.values())

    @property
    def titles(self) -> list[str]:
        """The sources' names, with the guess at each one's kind where that tells more."""
        pairs = zip(self.names, self.kinds, strict=True)
        return [name if kind in (None, name) else f"{name}, {kind}?" for name, kind in pairs]

    @property
    def directions(self) -> Directions | None:
        """For users: the pans and delays that were found, if the recording is panned stereo."""
        return self.places.directions if isinstance(self.places, Panned) else None

    def _fits_of(self, layers: Iterable[Layer]) -> list[tuple[str, History]]:
        return [
            (", ".join(filter(None, [self.places.label(layer.place), self._when(layer), stage])), history)
            for layer in layers
            for bank in layer.banks
            for stage, history in bank.stages
        ]

    def _when(self, layer: Layer) -> str:
        """Empty for a layer that lasts all through the recording."""
        if layer.frames == range(self.layers[-1].frames.stop):
            return ""
        return f"from {layer.frames.start * self.framing.hop_length / self.sr:.0f} s"

    def renumbered(self, new_sources: np.ndarray, names: tuple[str, ...]) -> Model:
        """What went to source s goes to new_sources[s], of the sources with these `names`."""
        layers = (replace(layer, routing=layer.routing.renumbered(new_sources)) for layer in self.layers)
        return replace(self, layers=tuple(layers), names=names)

    def moved(self, moves: np.ndarray) -> Model:
        """`moves` gives each component a source, or STAYS to leave it where it is now."""
        pairs = zip(self.layers, np.split(moves, self.first_components[1:-1]), strict=True)
        return replace(self, layers=tuple(replace(layer, routing=layer.routing.moved(own)) for layer, own in pairs))

    def reordered(self, order: Sequence[int]) -> Model:
        """The names stay, and the one at place i goes to the sound now at order[i]."""
        return self.renumbered(np.argsort(order), self.names)
