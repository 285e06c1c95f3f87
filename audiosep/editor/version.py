"""One state of a result that is being edited, and the edits that lead from it to the next."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..io.names import check_names, folded
from ..marks import Mark, Marks
from ..separation import Model
from ..separation.routing import STAYS

Labelled = tuple[tuple[str, Mark], ...]

LIKENESS = 0.9  # the least cosine between the magnitudes of two templates that are taken for one sound


@dataclass(frozen=True, eq=False)
class Version:
    """Sources are known by keys, which stay the same while others come and go."""

    fit: Model  # as it was learned or opened
    model: Model  # the same, with the edits
    settings: dict[str, Any]
    keys: tuple[int, ...]
    marks: Labelled  # as drawn; the model has those that it was learned from

    @classmethod
    def of(cls, model: Model, settings: dict[str, Any]) -> Version:
        return cls(model, model, settings, tuple(range(len(model.names))), model.marks.labelled)

    @property
    def has_unused_marks(self) -> bool:
        """Whether any were drawn or changed since the fit. Save does not write those."""
        return not set(self.marks) <= set(self.model.marks.labelled)

    def source(self, key: int) -> int:
        if key not in self.keys:
            raise InputError("that source is gone: choose another")
        return self.keys.index(key)

    def renamed(self, key: int, name: str) -> Version:
        """Its marks are renamed with it."""
        names = list(self.model.names)
        old = names[self.source(key)]
        names[self.source(key)] = name

        def relabelled(marks: Labelled) -> Labelled:
            return tuple((name if label == old else label, mark) for label, mark in marks)

        learned_from = Marks.gathered(relabelled(self.model.marks.labelled))
        model = replace(self.model, names=check_names(names), marks=learned_from)
        return replace(self, model=model, marks=relabelled(self.marks))

    def with_new_source(self) -> Version:
        """It comes last, and is empty."""
        taken = set(map(folded, self.model.names))
        number = 1
        while (name := f"new_{number}") in taken:
            number += 1
        model = replace(self.model, names=check_names([*self.model.names, name]))
        return replace(self, model=model, keys=(*self.keys, max(*self.keys, len(self.fit.names) - 1) + 1))

    def moved(self, components: Collection[int], key: int) -> Version:
        return replace(self, model=self.model.moved(_moves(self.model, components, self.source(key))))

    def merged(self, key: int, into: int) -> Version:
        if key == into:
            raise InputError("a source cannot be merged into itself: choose another")
        keys = tuple(other for other in self.keys if other != key)
        targets = list(self.keys)
        targets[self.source(key)] = self.keys[self.source(into)]
        new_sources = np.array([keys.index(target) for target in targets])
        names = tuple(self.model.names[self.source(other)] for other in keys)
        return replace(self, model=self.model.renumbered(new_sources, names), keys=keys)

    def without_empty_sources(self) -> Version:
        """A fit's own empty source stays: a silent drums.wav says that there are no drums."""
        fitted_empty = [key for key, is_filled in enumerate(self.fit.is_filled) if not is_filled]
        is_filled = dict(zip(self.keys, self.model.is_filled, strict=True))
        filled = next(key for key in self.keys if is_filled[key])
        version = self
        for key in self.keys:
            if not is_filled[key] and key not in fitted_empty:
                version = version.merged(key, into=filled)
        return version


def isolated(model: Model, sources: Iterable[int], components: Collection[int]) -> Model:
    """With these `sources` and `components` as its first source, and all else as its second."""
    new_sources = np.ones(len(model.names), int)
    new_sources[list(sources)] = 0
    return model.renumbered(new_sources, ("chosen", "others")).moved(_moves(model, components, 0))


def similar_components(model: Model, components: Collection[int]) -> list[int]:
    """These, and in each other layer those that are most like them. A long sound has components in every passage."""
    chosen = _moves(model, components, 0) != STAYS
    magnitudes = np.sqrt(model.templates)
    magnitudes /= np.linalg.norm(magnitudes, axis=0) + np.finfo(np.float32).tiny
    likeness = magnitudes[:, chosen].T @ magnitudes
    found = set(components)
    for first, own in zip(model.first_components, np.hsplit(likeness, model.first_components[1:-1]), strict=False):
        found.update((first + own.argmax(axis=1)[own.max(axis=1) > LIKENESS]).tolist())
    return sorted(found)


def _moves(model: Model, components: Collection[int], source: int) -> np.ndarray:
    moves = np.full(model.first_components[-1], STAYS)
    if not all(0 <= component < len(moves) for component in components):
        raise InputError(f"there is no such component: give c1 to c{len(moves)}")
    moves[list(components)] = source
    return moves
