"""New sources from a model's old ones and its components."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from ..errors import InputError
from ..io.names import check_names
from .model import Model
from .request import REST
from .routing import STAYS

Members = int | str | Iterable[int | str]


def regrouped(model: Model, groups: Mapping[str, Members]) -> Model:
    """`groups` lists old sources (3, or a name) and components ("c12"), both counted from one, under new names.

    A component that is listed leaves its source. What is not listed goes to "rest".
    """
    names = list(check_names(groups))
    new_sources, moves = _read_groups(model, groups)
    if REST not in names:
        names.append(REST)
    new_sources[new_sources == STAYS] = names.index(REST)

    result = model.renumbered(new_sources, tuple(names)).moved(moves)

    is_filled = dict(zip(names, result.is_filled, strict=True))
    if empty := [name for name in groups if name != REST and not is_filled[name]]:
        raise InputError(f"{empty[0]} would be empty: give it a source or a component")
    if REST in groups or is_filled[REST]:
        check_names(names)
        return result
    without_rest = np.minimum(np.arange(len(names)), len(groups) - 1)  # nothing that is heard leads to it
    return result.renumbered(without_rest, tuple(groups))


def _read_groups(model: Model, groups: Mapping[str, Members]) -> tuple[np.ndarray, np.ndarray]:
    """The new source of each old source, and of each component. Both hold STAYS where it is not listed."""
    listed = {"source": np.full(len(model.names), STAYS), "component": np.full(model.first_components[-1], STAYS)}
    for new_source, members in enumerate(groups.values()):
        listing = members if isinstance(members, Iterable) and not isinstance(members, str) else [members]
        for member in listing:
            kind, index = _identify(model, member)
            if listed[kind][index] != STAYS:
                raise InputError(f"{kind} {member} is listed twice: give it to one new source")
            listed[kind][index] = new_source
    return listed["source"], listed["component"]


def _identify(model: Model, member: object) -> tuple[str, int]:
    """Whether it is a source or a component, and which."""
    counts = {"source": len(model.names), "component": model.first_components[-1]}
    if match := re.fullmatch(r"(c?)([0-9]{1,9})", str(member)):
        kind = "component" if match[1] else "source"
        if 1 <= int(match[2]) <= counts[kind]:
            return kind, int(match[2]) - 1
    if member in model.names:
        return "source", model.names.index(str(member))
    raise InputError(
        f"there is no {member!r}: give a source from 1 to {counts['source']}, or c1 to c{counts['component']}"
    )
