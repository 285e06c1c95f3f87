"""A draft is a layer whose fits are done, and whose components are yet to be grouped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .bank import Bank
from .grouping import KINDS, Judgement
from .layer import Layer
from .refinement import Refinement, hints
from .routing import Routing


@dataclass(frozen=True, eq=False)
class Draft:
    """The banks' templates begin with those of any dictionaries. The others are free."""

    frames: range
    banks: tuple[Bank, ...]
    level: float  # the mean power of its sample
    judgement: Judgement | None = None  # of the free components
    dictionary_sizes: Sequence[int] = ()
    exponent: float = 1

    def layer(self, place: int, free: np.ndarray, is_refined: bool, stems: Sequence[str] = ()) -> Layer:
        """`free` is the free components' membership. Its sources follow the dictionaries', and begin with `stems`."""
        known = len(self.dictionary_sizes)
        dictionaries = np.repeat(np.eye(known), self.dictionary_sizes, axis=1)
        membership = np.zeros((known + len(free), dictionaries.shape[1] + free.shape[1]), np.float32)
        membership[:known, : dictionaries.shape[1]] = dictionaries
        membership[known:, dictionaries.shape[1] :] = free

        kinds = np.zeros((len(membership), len(KINDS)), np.float32)
        if self.judgement:
            kinds[known:] = self.judgement.kinds_of(free)
        is_stem = np.zeros(len(membership), bool)
        for source, stem in enumerate(stems, known):
            kinds[source] = np.equal(KINDS, stem)
            is_stem[source] = True

        heard = np.flatnonzero(membership.any(axis=1))
        components, *helpers = self.banks
        refinement = None
        if is_refined and len(heard) > 1:
            refinement = Refinement(self.level, hints(kinds, is_stem, has_dictionary=known > 0)[heard])
        return Layer(
            place=place,
            frames=self.frames,
            components=components,
            helpers=tuple(helpers) if len(heard) > 1 else (),
            membership=membership[heard] if len(heard) > 1 else np.ones((1, components.rank), np.float32),
            exponent=self.exponent,
            refinement=refinement,
            kinds=kinds[heard],
            routing=Routing.unmoved(heard, components.rank),
        )
