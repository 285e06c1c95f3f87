"""Marks by label, checked by themselves and against their recording."""

import hashlib
import json
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from ..errors import InputError
from ..io import Recording
from ..io.names import MAX_SOURCES, folded

MAX_MARKS = 20_000
MAX_LABELS = MAX_SOURCES - 1
UNLABELLED = "marked"
OVERSHOOT = 0.5  # seconds by which a mark may reach past either end of the recording
DECIMALS = 6  # as Audacity writes them


@dataclass(frozen=True, order=True)
class Mark:
    """A span in seconds, and a range in Hz."""

    start: float
    end: float
    low: float = 0
    high: float = math.inf
    where: str = field(default="", compare=False)  # it was given, for messages only: it may hold a path

    @property
    def is_box(self) -> bool:
        return self.low > 0 or self.high < math.inf

    @property
    def numbers(self) -> tuple[float, ...]:
        """As `separate` takes them."""
        return (self.start, self.end, self.low, self.high) if self.is_box else (self.start, self.end)

    def checked(self) -> Mark:
        """With its numbers rounded, so that every spelling of a time is the same time."""
        start, end, low, high = (round(float(x), DECIMALS) for x in (self.start, self.end, self.low, self.high))
        if not math.isfinite(start + end + low) or math.isnan(high):
            raise self.error("is not finite: give seconds and Hz")
        if end < start:
            raise self.error(f"ends at {end:g} s, before its start at {start:g} s: swap them")
        if end == start:
            raise self.error(f"is a point at {start:g} s: give it a length, or remove it")
        if not 0 <= low < high:
            raise self.error(f"runs from {low:g} to {high:g} Hz: give a low frequency from 0, then a higher one")
        return Mark(start, end, low, high, self.where)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: the mark {problem}")


class Marks(Mapping[str, tuple[Mark, ...]]):
    """Each label's marks, in order of time."""

    def __init__(self, by_label: Mapping[str, Iterable[Mark]] | None = None) -> None:
        self._by_label = {label: tuple(sorted(set(marks))) for label, marks in (by_label or {}).items()}

    def __getitem__(self, label: str) -> tuple[Mark, ...]:
        return self._by_label[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_label)

    def __len__(self) -> int:
        return len(self._by_label)

    @classmethod
    def gathered(cls, labelled: Iterable[tuple[str, Mark]]) -> Marks:
        """Labels that differ only in spaces or letter case are one, spelled as it first was."""
        spellings: dict[str, str] = {}
        by_label: dict[str, list[Mark]] = {}
        for count, (given, mark) in enumerate(labelled, 1):
            label = _tidied(given)
            label = spellings.setdefault(folded(label), label)
            if count > MAX_MARKS:
                raise InputError(f"{mark.where}: there are over {MAX_MARKS} marks: separate a part at a time")
            if len(spellings) > MAX_LABELS:
                raise InputError(f"{mark.where}: there are over {MAX_LABELS} labels: give one sound's marks one label")
            by_label.setdefault(label, []).append(mark.checked())
        return cls(by_label)

    @classmethod
    def from_numbers(cls, by_label: Mapping[Any, Any]) -> Marks:
        """From what `to_numbers` returns, or a caller writes."""
        if not by_label:
            raise InputError("marks is empty: give at least one, as in {'robin': [(3, 5)]}")
        return cls.gathered(pair for label, listed in by_label.items() for pair in _listed(label, listed))

    @property
    def labelled(self) -> tuple[tuple[str, Mark], ...]:
        """As `gathered` takes them."""
        return tuple((label, mark) for label, marks in self.items() for mark in marks)

    def spelling(self, given: str) -> str:
        """The label under which marks that were `given` this one were gathered."""
        return next(label for label in self if folded(label) == folded(_tidied(given)))

    def to_numbers(self) -> dict[str, list[tuple[float, ...]]]:
        return {label: [mark.numbers for mark in marks] for label, marks in self.items()}

    @property
    def digest(self) -> str:
        """Identifies the content, whatever file it came from."""
        return hashlib.sha256(json.dumps(self.to_numbers()).encode()).hexdigest()

    def within(self, recording: Recording) -> Marks:
        """Cut to the part of its file that `recording` is. Marks that the file cannot have are refused."""
        for marks in self.values():
            for mark in marks:
                _check_fits(mark, recording)
        return self.cut_to(recording)

    def cut_to(self, recording: Recording) -> Marks:
        first = recording.offset / recording.sr
        last = first + recording.duration
        by_label = {label: list(_cut(marks, first, last, recording.sr / 2)) for label, marks in self.items()}
        if not any(by_label.values()):
            raise InputError(f"no mark lies between {first:g} and {last:g} s: marks count from the start of the file")
        return Marks(by_label)


def _tidied(label: str) -> str:
    return unicodedata.normalize("NFC", " ".join(label.split())) or UNLABELLED


def _listed(label: Any, listed: Any) -> Iterator[tuple[str, Mark]]:
    if not isinstance(label, str):
        raise InputError(f"marks has the label {label!r}: give text")
    index = -1
    for index, given in enumerate(listed if isinstance(listed, Iterable) else ()):
        where = f"marks[{label!r}][{index}]"
        numbers = list(given) if isinstance(given, Iterable) else []
        if len(numbers) not in (2, 4) or not all(isinstance(number, Real) for number in numbers):
            raise InputError(f"{where} is {given!r}: give (start, end) in seconds, or (start, end, low, high) with Hz")
        yield label, replace(Mark(*numbers), where=where)
    if index < 0:
        raise InputError(f"marks[{label!r}] is {listed!r}: give a list of spans, as in [(3, 5)]")


def _check_fits(mark: Mark, recording: Recording) -> None:
    last = (recording.offset + recording.length) / recording.sr
    if mark.start < -OVERSHOOT or mark.end <= 0:
        raise mark.error(f"starts at {mark.start:g} s, before the recording: count from the start of the file")
    if not recording.goes_on and (mark.start >= last or mark.end > last + OVERSHOOT):
        raise mark.error(f"ends at {mark.end:g} s, but the recording at {last:g} s: give this recording's marks")
    if mark.low >= recording.sr / 2:
        raise mark.error(f"lies above {mark.low:g} Hz, but the recording ends at {recording.sr / 2:g} Hz: lower it")


def _cut(marks: Iterable[Mark], first: float, last: float, top: float) -> Iterator[Mark]:
    for mark in marks:
        start = round(max(mark.start, first), DECIMALS)
        end = round(min(mark.end, last), DECIMALS)
        is_full_range = mark.low == 0 and mark.high >= top
        if start < end:
            yield replace(mark, start=start, end=end, high=math.inf if is_full_range else min(mark.high, top))
