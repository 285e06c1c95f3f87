"""A layer is the model of all the sound from one place, during one passage of a recording."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..signal.masks import shares
from .bank import Bank
from .refinement import Refinement
from .routing import Routing
from .spectrogram import Spectrogram


class Split(NamedTuple):
    """What a layer makes of some frames."""

    masks: dict[int, np.ndarray]  # by source, (bands, frames); they add up to one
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

    @property
    def banks(self) -> tuple[Bank, ...]:
        return (self.components, *self.helpers)

    @cached_property
    def component_membership(self) -> np.ndarray:
        """(groups, components). A group that only the helpers fill is shared evenly, so that it can be split."""
        membership = self.membership[:, : self.components.rank]
        return np.where(membership.any(axis=1, keepdims=True), membership, np.float32(1e-6))

    def split(self, spectrogram: Spectrogram) -> Split:
        power = spectrogram.power
        activations = [bank.activations(power) for bank in self.banks]
        group_power = self._group_power(activations)
        masks = shares(group_power, self.exponent)
        if self.refinement:
            masks = self.refinement(spectrogram, group_power.sum(axis=0) / len(self.banks), masks)
        H, *_ = activations
        return Split(self._routed(masks, H), self.components.envelopes(power, H))

    def _group_power(self, activations: list[np.ndarray]) -> np.ndarray:
        ends = np.cumsum([bank.rank for bank in self.banks])
        memberships = np.split(self.membership, ends[:-1], axis=1)
        return np.sum(list(map(Bank.group_power, self.banks, activations, memberships)), axis=0)

    def _routed(self, masks: np.ndarray, H: np.ndarray) -> dict[int, np.ndarray]:
        """Each source's mask, from the groups'. A moved component takes its share of each group's mask along."""
        routed: dict[int, np.ndarray] = {}
        for mask, weights, routes in zip(masks, self.component_membership, self.routing.table, strict=True):
            sources = np.unique(routes[weights > 0])
            pieces = mask[None]
            if len(sources) > 1:
                weights_by_source = np.where(routes == sources[:, None], weights, 0)
                pieces = mask * shares(self.components.group_power(H, weights_by_source))
            for source, piece in zip(sources.tolist(), pieces, strict=True):
                routed[source] = routed[source] + piece if source in routed else piece
        return routed
