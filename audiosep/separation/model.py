"""All that was learned from a recording: enough to make its sources, or others, with no new fit."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..io.names import check_names
from ..nmf import History
from ..signal.bands import Bands
from ..signal.stft import Framing
from ..spatial.directions import Directions
from .layer import Layer

REST = "rest"
UNLISTED = -1

Members = int | str | Iterable[int | str]


@dataclass(frozen=True, eq=False)
class Model:
    """One layer a direction, or just one. routes[layer][group, component] is an index into `names`."""

    sr: int
    framing: Framing
    bands: Bands
    directions: Directions | None
    layers: tuple[Layer, ...]
    routes: tuple[np.ndarray, ...]
    names: tuple[str, ...]

    @property
    def templates(self) -> np.ndarray:
        """The components' power spectra, (bands, components)."""
        banks = [layer.banks[0] for layer in self.layers]
        return np.hstack([bank.spectra ** (1 if bank.loss == "is" else 2) for bank in banks])

    @property
    def membership(self) -> np.ndarray:
        """How much of each component goes to each source, (sources, components)."""
        sources = np.arange(len(self.names))[:, None, None]
        pairs = zip(self.layers, self.routes, strict=True)
        return np.hstack([(layer.makeup * (routes == sources)).sum(axis=1) for layer, routes in pairs])

    @property
    def fits(self) -> list[tuple[str, History]]:
        """Every fit that was run, with a label."""
        return [
            (f"direction {index}, {label}" if self.directions else label, history)
            for index, layer in enumerate(self.layers, 1)
            for bank in layer.banks
            for label, history in bank.stages
        ]

    def reordered(self, order: Sequence[int]) -> "Model":
        """The names stay, and the one at place i goes to the sound now at order[i]."""
        return replace(self, routes=tuple(np.argsort(order)[routes] for routes in self.routes))

    def regrouped(self, groups: Mapping[str, Members]) -> "Model":
        """New sources from old ones (3, or a name) and from components ("c12"). Both count from one.

        A component that is listed leaves its source. What is not listed goes to "rest".
        """
        names = list(check_names(groups))
        sizes = [routes.shape[1] for routes in self.routes]
        claims = {"source": np.full(len(self.names), UNLISTED), "component": np.full(sum(sizes), UNLISTED)}
        for index, members in enumerate(groups.values()):
            for member in members if isinstance(members, Iterable) and not isinstance(members, str) else [members]:
                kind, number = self._identify(member, sum(sizes))
                if claims[kind][number] != UNLISTED:
                    raise InputError(f"{kind} {member} is listed twice: give it to one new source")
                claims[kind][number] = index
        moves = np.split(claims["component"], np.cumsum(sizes)[:-1])
        routes = [
            np.where(move == UNLISTED, claims["source"][old], move)
            for move, old in zip(moves, self.routes, strict=True)
        ]
        used = {
            index
            for layer, route in zip(self.layers, routes, strict=True)
            for index in route[layer.makeup > 0].tolist()
        }
        if UNLISTED in used and REST not in names:
            names.append(REST)
        if empty := [name for index, name in enumerate(names) if index not in used and name != REST]:
            raise InputError(f"{empty[0]} would be empty: give it a source or a component")
        rest = names.index(REST) if REST in names else 0
        return replace(
            self, routes=tuple(np.where(route == UNLISTED, rest, route) for route in routes), names=check_names(names)
        )

    def _identify(self, member: int | str, components: int) -> tuple[str, int]:
        if match := re.fullmatch(r"(c?)([0-9]{1,9})", str(member)):
            kind, count = ("component", components) if match[1] else ("source", len(self.names))
            if 1 <= int(match[2]) <= count:
                return kind, int(match[2]) - 1
        if member in self.names:
            return "source", self.names.index(str(member))
        raise InputError(f"there is no {member!r}: give a source from 1 to {len(self.names)}, or c1 to c{components}")
