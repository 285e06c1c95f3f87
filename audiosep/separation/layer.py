"""A layer is the model of all the sound from one place, during one passage of a recording."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..signal.masks import shares
from .bank import Bank
from .gate import Gate, gated, openings
from .refinement import Refinement
from .routing import Routing
from .spectrogram import Spectrogram


class Split(NamedTuple):
    """What a layer makes of some frames."""

    masks: dict[int, np.ndarray]  # by source, (bands, frames); they add up to one
    envelopes: np.ndarray  # (components, frames): each one's share of the power
    group_masks: np.ndarray  # (groups, bands, frames)
    portions: list[dict[int, np.ndarray]]  # of each group, by source; they add up to one
    is_open: np.ndarray  # (groups, bands, frames): where each one's gate lets it sound

    def within_gate(self, group: int) -> dict[int, np.ndarray]:
        """The masks, by source, for an image of one group alone. Where its gate is shut, the open ones share it."""
        is_open = self.is_open[group]
        portions = self.portions[group]
        if is_open.all():
            return portions
        return {source: np.where(is_open, portions.get(source, 0), mask) for source, mask in self.masks.items()}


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
        group_power = self._group_power(activations)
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
        portions = self._portions(H, heard)
        return Split(_routed(masks, portions), self.components.envelopes(power, H), masks, portions, is_open)

    def _group_power(self, activations: list[np.ndarray]) -> np.ndarray:
        ends = np.cumsum([bank.rank for bank in self.banks])
        memberships = np.split(self.membership, ends[:-1], axis=1)
        return np.sum(list(map(Bank.group_power, self.banks, activations, memberships)), axis=0)

    def _portions(self, H: np.ndarray, groups: np.ndarray) -> list[dict[int, np.ndarray]]:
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


def _routed(masks: np.ndarray, portions: list[dict[int, np.ndarray]]) -> dict[int, np.ndarray]:
    """Each source's mask, from the groups'."""
    routed: dict[int, np.ndarray] = {}
    for mask, by_source in zip(masks, portions, strict=True):
        for source, portion in by_source.items():
            routed[source] = routed.get(source, 0) + mask * portion
    return routed
