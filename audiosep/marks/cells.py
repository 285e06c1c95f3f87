"""Times and frequencies as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import InputError

NUMBER = r"[-+]?(?:\d{1,3}(?:[ '’.,]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,3})?"
TIME = re.compile(rf"(?:(?:(\d{{1,6}}):)?(\d{{1,6}}):(?=[0-5]?\d(?!\d)))?({NUMBER}) ?(s|sec|secs|seconds|ms)?", re.I)
FREQUENCY = re.compile(rf"({NUMBER}) ?(hz|khz)?", re.I)
EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # as in 2,500: a fraction, or thousands
UNITS = {"ms": 1e-3, "milliseconds": 1e-3, "khz": 1e3}
LOWEST_HZ = 20


def is_time(cell: str) -> bool:
    return TIME.fullmatch(cell) is not None


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers."""

    decimal_marks: frozenset[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> Notation:
        """From those of the cells that can be read only one way."""
        plain = (cell for cell in cells if not EITHER_WAY.search(cell) or not EITHER_WAY.fullmatch(cell.split()[0]))
        return cls(frozenset(filter(None, map(_decimal_mark, plain))))

    def seconds(self, cell: str, where: str, unit: str = "") -> float:
        """`unit` is the column's."""
        match = TIME.fullmatch(cell)
        if not match:
            raise InputError(f"{where}: {cell!r} is not a time: give seconds, or m:ss")
        hours, minutes, number, own_unit = match.groups()
        if minutes:
            return 3600 * int(hours or 0) + 60 * int(minutes) + float(Notation(frozenset(".,"))._number(number))
        unit = (own_unit or unit).lower()
        if unit in UNITS:
            self._check_not_thousands(number, where)
        return self._number(number) * UNITS.get(unit, 1)

    def hertz(self, cell: str, where: str, unit: str = "") -> float:
        """`unit` is the column's."""
        match = FREQUENCY.fullmatch(cell)
        if not match:
            raise InputError(f"{where}: {cell!r} is not a frequency: give Hz")
        number, own_unit = match.groups()
        hertz = self._number(number) * UNITS.get((own_unit or unit).lower(), 1)
        if hertz < LOWEST_HZ:
            self._check_not_thousands(number, where)
        return hertz

    def _check_not_thousands(self, number: str, where: str) -> None:
        if EITHER_WAY.fullmatch(number) and len(self.decimal_marks) != 1:
            raise InputError(f"{where}: {number!r} may be thousands or a fraction: write it without the separator")

    def _number(self, text: str) -> float:
        mark = _decimal_mark(text)
        if EITHER_WAY.fullmatch(text) and self.decimal_marks and mark not in self.decimal_marks:
            mark = ""
        whole, _, fraction = text.rpartition(mark) if mark else (text, "", "")
        return float(re.sub(r"[ '’.,]", "", whole) + ("." if mark else "") + fraction)


def _decimal_mark(text: str) -> str:
    """The last point or comma, unless it is one of several that part thousands."""
    separators = re.findall(r"[.,]", text)
    return separators[-1] if separators and separators.count(separators[-1]) == 1 else ""
