"""Marks from the text of a file: Audacity's labels, Raven's selection tables, RTTM, and any CSV or TSV."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import NamedTuple

from ..errors import InputError
from .cells import Notation, is_time
from .columns import Column, Columns, is_header, is_record, is_units, named_columns, unnamed_columns
from .marks import Mark

DELIMITERS = "\t;,| "  # of those that fit, the first is taken
MOST_TITLES = 50  # rows above a table
SPECTRAL = "\\"  # begins the row in which Audacity gives the frequencies of the label above
MISSING = {"", "na", "n/a", "<na>", "nan", "null", "none", "-"}
RTTM_COLUMNS = {"recording": Column(1), "start": Column(3), "duration": Column(4), "label": Column(7)}
NUMERIC = ("start", "end", "duration", "low", "high")


class Row(NamedTuple):
    where: str
    cells: list[str]


class Entry(NamedTuple):
    label: str
    mark: Mark
    recording: str  # the name of its file, if the table gives one


def read_entries(text: str, name: str) -> list[Entry]:
    """Messages call the file `name`."""
    if segments := _speaker_segments(text, name):
        return _Table.of(segments, RTTM_COLUMNS).entries()

    delimiter = min(DELIMITERS, key=lambda delimiter: _first_of_table(_rows(text, delimiter, name)))
    rows = list(_rows(text, delimiter, name))
    first = _first_of_table(iter(rows))
    if first == MOST_TITLES:
        where = rows[0].where if rows else name
        raise InputError(f"{where}: no marks were found: give rows of start, end and label, in seconds")
    if is_header(rows[first].cells):
        header = rows[first]
        records = [row for row in rows[first:] if row.cells != header.cells]
        if is_units(records[0].cells):
            pairs = zip_longest(header.cells, records.pop(0).cells, fillvalue="")
            header = header._replace(cells=[f"{title} {unit}" for title, unit in pairs])
        _check_widths(records, len(header.cells))
        return _Table.of(records, named_columns(header.cells, [row.cells for row in records], header.where)).entries()

    columns = unnamed_columns(rows[first].cells, delimiter == "\t", rows[first].where)
    # A row with a time in it is no title, but a mark with a mistake.
    records = [row for row in rows[:first] if delimiter != " " and any(map(is_time, row.cells))] + rows[first:]
    if delimiter == " ":
        records = [_with_label_whole(row) for row in records]
    _check_widths(records, max(column.position for column in columns.values()) + 1)
    return _Table.of(records, columns).entries()


def _speaker_segments(text: str, name: str) -> list[Row]:
    """The rows of an RTTM file that say who speaks when. Any other kind of file has none."""
    rows = [Row(f"{name}, line {number}", line.split()) for number, line in enumerate(text.split("\n"), 1)]
    segments = [row for row in rows if row.cells and row.cells[0].upper() == "SPEAKER"]
    if not any(
        len(row.cells) >= 8 and is_record(row.cells[3:5]) and "<NA>" in row.cells[5].upper() for row in segments
    ):
        return []
    for row in segments:
        if not 8 <= len(row.cells) <= 10:
            raise InputError(f"{row.where}: it has {len(row.cells)} fields: give RTTM's ten, with no spaces in names")
    return segments


def _rows(text: str, delimiter: str, name: str) -> Iterator[Row]:
    """Without empty rows, comments, and the spaces around cells."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            row = Row(f"{name}, line {line}", [_with_plain_digits(cell) for cell in cells])
            line = reader.line_num + 1
            is_comment = cells and cells[0].startswith("#") and not any(map(is_time, cells)) and not is_header(cells)
            if any(map(str.strip, cells)) and not is_comment:
                yield row._replace(cells=[_without_odd_spaces(cell) for cell in row.cells])
    except csv.Error:
        raise InputError(f"{name}, line {line}: it cannot be read as a table: give a file of labels") from None


def _with_plain_digits(cell: str) -> str:
    """Some keyboards type wide digits and typographic signs. A label keeps its own."""
    plain = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    return plain if is_time(plain.strip()) else cell


def _without_odd_spaces(cell: str) -> str:
    """Line breaks stay, since they tell of a quote that was never closed."""
    return "\n".join(" ".join(line.split()) for line in cell.strip().split("\n"))


def _first_of_table(rows: Iterator[Row]) -> int:
    """The place of the header, or else of the first record, or else MOST_TITLES."""
    top = [row.cells for row in islice(rows, MOST_TITLES)]
    records = [place for place, cells in enumerate(top) if is_record(cells)]
    units = [place for place, cells in enumerate(top) if is_units(cells) and place + 1 in records]
    headers = [place for place, cells in enumerate(top) if is_header(cells) and place + 1 in records + units]
    return next(iter(headers[:1] + records), MOST_TITLES)


def _with_label_whole(row: Row) -> Row:
    """Where spaces part the cells, all that follows the times is the label."""
    if len(row.cells) > 3 and is_record(row.cells[:2]):
        return row._replace(cells=[*row.cells[:2], " ".join(row.cells[2:])])
    return row


def _check_widths(records: Sequence[Row], width: int) -> None:
    for row in records:
        if any(row.cells[width:]):
            raise InputError(f"{row.where}: it has more than {width} cells: put quotes around any with a comma")


@dataclass(frozen=True)
class _Table:
    records: Sequence[Row]
    columns: Columns
    notation: Notation

    @classmethod
    def of(cls, records: Sequence[Row], columns: Columns) -> _Table:
        positions = [columns[role].position for role in NUMERIC if role in columns]
        numbers = (cell for row in records for position in positions for cell in row.cells[position : position + 1])
        return cls(records, columns, Notation.of(numbers))

    def entries(self) -> list[Entry]:
        entries: list[Entry] = []
        for row in self._one_view_each():
            if row.cells[0] == SPECTRAL and entries:
                entries[-1] = entries[-1]._replace(mark=self._with_spectral_selection(entries[-1].mark, row))
            else:
                entries.append(Entry(self._label(row), self._mark(row), self._cell(row, "recording")))
        return entries

    def _one_view_each(self) -> list[Row]:
        """Raven lists a selection once for each view, and only a spectrogram's has its frequencies for sure."""
        boxed = {self._selection(row) for row in self.records if "spectrogram" in self._cell(row, "view").lower()}
        return [
            row
            for row in self.records
            if "waveform" not in self._cell(row, "view").lower() or self._selection(row) not in boxed
        ]

    def _selection(self, row: Row) -> tuple[str, str]:
        return self._cell(row, "selection"), self._cell(row, "start")

    def _label(self, row: Row) -> str:
        label = self._cell(row, "label")
        if any(is_record(line.replace(",", " ").replace(";", " ").split()) for line in label.split("\n")[1:]):
            raise InputError(f"{row.where}: a quote is opened and not closed: close or remove it")
        return "" if label.upper() == "<NA>" else label

    def _mark(self, row: Row) -> Mark:
        start = self._seconds(row, "start")
        has_end = "end" in self.columns
        end = self._seconds(row, "end") if has_end else start + self._seconds(row, "duration")
        if "file_offset" in self.columns:  # Raven's other times run on through all the files that were open
            shift = self._seconds(row, "file_offset") - start
            start += shift
            end += shift
        return Mark(start, end, self._hertz(row, "low", 0), self._hertz(row, "high", math.inf), row.where)

    def _with_spectral_selection(self, mark: Mark, row: Row) -> Mark:
        """Audacity writes -1 for an edge that is not set."""
        low, high = (self.notation.hertz(cell, row.where) for cell in [*row.cells, "", ""][1:3])
        boxed = replace(mark, low=max(low, 0), high=high if high >= 0 else math.inf)
        Mark(0, 1, boxed.low, boxed.high, row.where).checked()
        return boxed

    def _seconds(self, row: Row, role: str) -> float:
        return self.notation.seconds(self._cell(row, role), row.where, self.columns[role].unit)

    def _hertz(self, row: Row, role: str, default: float) -> float:
        cell = self._cell(row, role)
        if cell.lower() in MISSING:
            return default
        return self.notation.hertz(cell, row.where, self.columns[role].unit)

    def _cell(self, row: Row, role: str) -> str:
        is_there = role in self.columns and self.columns[role].position < len(row.cells)
        return row.cells[self.columns[role].position] if is_there else ""
