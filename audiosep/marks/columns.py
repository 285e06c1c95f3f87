"""Which column of a table holds what: by its header, or else by its first row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from .cells import is_time

# The names of each role, the most telling first, without spaces, units or a word such as "time".
NAMES = {
    "start": "start begin onset from in tmin xmin beginning",
    "end": "end stop offset to out tmax xmax finish",
    "duration": "duration length delta dur",
    "low": "low min fmin flow lower lowest bottom",
    "high": "high max fmax fhigh upper highest top",
    "label": "label annotation species commonname speaker speakerid eventlabel sound class event name tag text source",
    "recording": "beginfile beginpath file filename recording audiofile uri",
    "file_offset": "fileoffset",
    "selection": "selection",
    "view": "view",
    "ignored": "channel endpath endfile begindate notes note comment comments id confidence",
}
ROLES = {name: role for role, names in NAMES.items() for name in names.split()}
FILLERS = {"time", "timecode", "freq", "frequency"}
TIME_UNITS = {"s", "sec", "secs", "second", "seconds", "ms", "milliseconds", "m", "h", "hh", "mm", "ss"}
FREQUENCY_UNITS = {"hz", "khz"}
UNITS = TIME_UNITS | FREQUENCY_UNITS
OTHER_UNITS = {"sample", "samples", "frame", "frames", "minutes", "mins", "hours", "beats"}


class Column(NamedTuple):
    position: int
    unit: str = ""


Columns = dict[str, Column]  # by role


def is_header(cells: Sequence[str]) -> bool:
    roles = {ROLES.get(_name_and_unit(cell)[0]) for cell in cells}
    return "start" in roles and not roles.isdisjoint({"end", "duration"})


def is_record(cells: Sequence[str]) -> bool:
    return sum(map(is_time, cells)) >= 2


def is_units(cells: Sequence[str]) -> bool:
    """Whether a row under a header gives the columns' units."""
    return not any(map(is_time, cells)) and any(cell.strip("()[]").casefold() in UNITS | OTHER_UNITS for cell in cells)


def named_columns(header: Sequence[str], records: Sequence[Sequence[str]], where: str) -> Columns:
    """Without a column that is named like a label, the one other column of text is taken for it."""
    by_name: dict[str, list[Column]] = {}
    for position, cell in enumerate(header):
        name, unit = _name_and_unit(cell)
        by_name.setdefault(name, []).append(Column(position, unit))

    columns: Columns = {}
    for name, role in ROLES.items():
        if name not in by_name or role in columns or role == "ignored":
            continue
        usable = [column for column in by_name[name] if _suits(role, column, records)]
        if len(usable) > 1:
            raise InputError(f"{where}: two columns are called {header[usable[1].position]!r}: remove one")
        if usable:
            columns[role] = usable[0]
    if "start" not in columns or not {"end", "duration"} & set(columns):
        raise InputError(f"{where}: the times are not in seconds: give seconds, milliseconds or m:ss")

    if "label" not in columns:
        unknown = [column for name, named in by_name.items() if name not in ROLES for column in named]
        texts = [column for column in unknown if _holds_text(column, records)]
        if len(texts) > 1:
            names = " and ".join(repr(header[column.position]) for column in texts[:2])
            raise InputError(f"{where}: both {names} could be the labels: call one of them label")
        if texts:
            columns["label"] = texts[0]
    return columns


def unnamed_columns(first: Sequence[str], is_tabbed: bool, where: str) -> Columns:
    """The two times are the start and the end. Audacity's tabs put the label third, even if it is a number."""
    filled = [position for position, cell in enumerate(first) if cell]
    times = [position for position in filled if is_time(first[position])]
    if is_tabbed and len(times) == 3:
        times.pop()
    others = [position for position in filled if position not in times]
    if len(times) != 2 or len(others) > 1:
        raise InputError(f"{where}: it is unclear which columns are start, end and label: name them in a header")
    unfilled = 0 if times[0] == 1 else times[1] + 1
    return {"start": Column(times[0]), "end": Column(times[1]), "label": Column(others[0] if others else unfilled)}


def _name_and_unit(cell: str) -> tuple[str, str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", cell).casefold())
    if words[1:] and words[-1] == "min" and words[0] not in FILLERS:
        words[-1] = "minutes"
    units = [word for word in words[1:] if word in UNITS | OTHER_UNITS]
    name = "".join(word for word in words if word not in FILLERS and word not in units)
    return name.removesuffix("time"), units[-1] if units else ""


def _suits(role: str, column: Column, records: Sequence[Sequence[str]]) -> bool:
    """Raven has a Delta Freq beside its Delta Time, and an Annotation that many leave empty."""
    if role == "label":
        return any(any(record[column.position : column.position + 1]) for record in records)
    is_frequency = column.unit in FREQUENCY_UNITS
    return column.unit not in OTHER_UNITS and (role in ("low", "high") or not is_frequency)


def _holds_text(column: Column, records: Sequence[Sequence[str]]) -> bool:
    cells = (cell for record in records for cell in record[column.position : column.position + 1])
    return any(cell and not is_time(cell) for cell in cells)
