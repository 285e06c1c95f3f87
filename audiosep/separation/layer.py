"""A layer is the model of all the sound from one place, during one passage of a recording."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..signal.masks import shares
from .bank import Bank, pooled_power
from .gate import Gate, gated, openings
from .refinement import Refinement
from .routing import Routing
from .spectrogram import Spectrogram

Portions = list[dict[int, np.ndarray]]  # of each group, by source; they add up to one


class Split(NamedTuple):
    """What a layer makes of some frames, whatever its routing."""

    groups: np.ndarray  # those that are heard in them
    masks: np.ndarray  # (groups, bands, frames); they add up to one
    is_open: np.ndarray  # (groups, bands, frames): where each one's gate lets it sound
    activations: np.ndarray  # (components, frames)
    envelopes: np.ndarray  # (components, frames): each one's share of the power


@dataclass(frozen=True, eq=False)
class Layer:
    """Components, the groups that they fall into, and the sources that those go to.

    The fit decides the groups, and so the masks. Regrouping changes only the routing.
    """

    place: int
    frames: range
    components: Bank  # those that users see and move
    helpers: tuple[Bank, ...]  # other fits of the same sound, whose errors partly cancel those of the components
    membership: np.ndarray  # (groups, the templates of all `banks`), with columns that sum to one
    exponent: float  # of power, in the masks
    refinement: Refinement | None
    kinds: np.ndarray  # (groups, kinds): the chances, or zeros where there is no guess
    routing: Routing
    gates: tuple[Gate | None, ...] = ()  # one for each group, if any of them has marks

    @property
    def banks(self) -> tuple[Bank, ...]:
        return (self.components, *self.helpers)

    @cached_property
    def component_membership(self) -> np.ndarray:
        """(groups, components). A group that only the helpers fill is shared evenly, so that it can be split."""
        membership = self.membership[:, : self.components.rank]
        return np.where(membership.any(axis=1, keepdims=True), membership, np.float32(1e-6))

    def split(self, spectrogram: Spectrogram, frames: range) -> Split:
        """`frames` are the spectrogram's, in the recording."""
        power = spectrogram.power
        activations = [bank.activations(power) for bank in self.banks]
        group_power = pooled_power(self.banks, activations, self.membership)
        masks = shares(group_power, self.exponent)
        modelled = group_power.sum(axis=0) / len(self.banks)
        is_open = openings(self.gates or [None] * len(masks), frames, len(power))
        heard = np.flatnonzero(is_open.any(axis=(1, 2)))
        is_open = is_open[heard]
        masks = gated(masks[heard], is_open)
        if self.refinement and len(heard) > 1:
            refinement = replace(self.refinement, hints=self.refinement.hints[heard])
            masks = gated(refinement(spectrogram, modelled, masks), is_open)
        H, *_ = activations
        return Split(heard, masks, is_open, H, self.components.envelopes(power, H))

    def portions(self, H: np.ndarray, groups: np.ndarray) -> Portions:
        """These groups' division among the sources. A moved component takes its share of the group along."""
        portions = []
        for weights, routes in zip(self.component_membership[groups], self.routing.table[groups], strict=True):
            sources = np.unique(routes[weights > 0])
            if len(sources) > 1:
                pieces = shares(self.components.group_power(H, np.where(routes == sources[:, None], weights, 0)))
            else:
                pieces = np.ones((1, 1, H.shape[1]), np.float32)
            portions.append(dict(zip(sources.tolist(), pieces, strict=True)))
        return portions


def routed(masks: np.ndarray, portions: Portions) -> dict[int, np.ndarray]:
    """Each source's mask, from the groups'."""
    by_source: dict[int, np.ndarray] = {}
    for mask, own in zip(masks, portions, strict=True):
        for source, portion in own.items():
            by_source[source] = by_source.get(source, 0) + mask * portion
    return by_source
