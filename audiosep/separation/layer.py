"""A layer is the model of all the sound from one direction, or of a whole mono recording."""

from dataclasses import dataclass

import numpy as np

from ..signal.masks import shares
from .bank import Bank


@dataclass(frozen=True, eq=False)
class Layer:
    """Pooled banks, and how their components fall into groups.

    Each of `memberships` is (groups, that bank's rank) with columns that sum to one. The first bank's
    components are the ones that users see and move.
    """

    banks: tuple[Bank, ...]
    memberships: tuple[np.ndarray, ...]
    exponent: float  # of power, in the masks

    def masks(self, power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a block's power (bands, frames): the groups' masks, and the first bank's activations."""
        activations = [bank.activations(power) for bank in self.banks]
        pooled = zip(self.banks, activations, self.memberships, strict=True)
        parts = np.sum([bank.parts(H, membership) for bank, H, membership in pooled], axis=0)
        return shares(parts, self.exponent), activations[0]

    @property
    def makeup(self) -> np.ndarray:
        """The first bank's memberships, with no group left empty."""
        membership = self.memberships[0]
        return np.where(membership.any(axis=1, keepdims=True), membership, np.float32(1e-6))

    def routed(self, masks: np.ndarray, H: np.ndarray, routes: np.ndarray) -> dict[int, np.ndarray]:
        """Each source's mask, when routes[group, component] says where that piece of a group goes."""
        out: dict[int, np.ndarray] = {}
        for mask, weights, route in zip(masks, self.makeup, routes, strict=True):
            sources = np.unique(route[weights > 0])
            split = (
                [1.0] if len(sources) == 1 else shares(self.banks[0].parts(H, weights * (route == sources[:, None])))
            )
            for source, share in zip(sources.tolist(), split, strict=True):
                out[source] = out.get(source, 0) + mask * share
        return out
