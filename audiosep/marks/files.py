"""Finding a recording's marks file, reading it, and writing one."""

import json
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from ..errors import InputError, file_errors
from ..io.names import folded
from .marks import MAX_MARKS, Marks
from .tables import Entry, read_entries

MAX_BYTES = 16 << 20
MAX_LINES = 5 * MAX_MARKS  # a mark may take several
ENDING = r"(\.labels|(\.table\.\d+)?\.selections)?\.(txt|csv|tsv|rttm|lab)"  # Raven adds .Table.1.selections


def given_marks(marks: Any) -> Marks:
    """From the `marks` of a call: a file's path, or spans by label. None gives none."""
    if marks is None:
        return Marks()
    if isinstance(marks, str | os.PathLike):
        return read_marks(Path(marks))
    if not isinstance(marks, Mapping):
        raise InputError("marks must be a file's path, or map labels to spans, as in {'robin': [(3, 5)]}")
    return Marks.from_numbers(marks)


def read_marks(path: Path, recording: Path | None = None) -> Marks:
    """The marks in the file at `path`. If it has those of several recordings, only those of `recording`."""
    return decode_marks(_read(path), str(path), recording)


def decode_marks(content: bytes, name: str, recording: Path | None = None) -> Marks:
    """As `read_marks`, from the `content` of a file that messages call `name`."""
    entries = read_entries(_decode(content, name), name)
    if len(_recordings_of(entries)) > 1:
        entries = _entries_of(recording, entries)
    return Marks.gathered((entry.label, entry.mark) for entry in entries)


def check_marks_path(given: Path) -> None:
    """Refuse a marks file that no recording could use. A folder's files are read as they are needed."""
    if not given.is_dir():
        _entries_in(given)


def find_marks_file(given: Path, recording: Path) -> Path:
    """`given`, or if that is a folder, its file with the name of `recording`. Subfolders mirror the recordings'."""
    if not given.is_dir():
        return given
    pattern = re.compile(f"({re.escape(folded(recording.stem))}|{re.escape(folded(recording.name))}){ENDING}")
    parents = recording.absolute().parent.parts[1:]
    for first in range(len(parents) + 1):  # the longest likeness first
        folder = given.joinpath(*parents[first:])
        with file_errors("read", folder):
            files = sorted(folder.iterdir()) if folder.is_dir() and ".." not in parents[first:] else []
        found = [file for file in files if pattern.fullmatch(folded(file.name))]
        if len(found) > 1:
            raise InputError(f"both {found[0]} and {found[1].name} could be the marks of {recording}: remove one")
        if found:
            return found[0]
    raise InputError(f"{given} has no marks for {recording}: add {recording.stem}.txt, .csv, .tsv or .rttm")


def check_shared_marks(given: Path, recordings: int) -> None:
    """One file serves several recordings only if it says whose each mark is."""
    if recordings > 1 and not given.is_dir() and len(_recordings_of(_entries_in(given))) < 2:
        raise InputError(f"{given} marks one recording, but there are {recordings}: give a folder with a file for each")


def as_audacity_labels(marks: Marks) -> str:
    """The text of a label file. The first mark of each label comes first, which keeps the labels' order."""
    firsts = [(own[0], label) for label, own in marks.items() if own]
    others = sorted((mark, label) for label, own in marks.items() for mark in own[1:])
    lines = []
    for mark, label in firsts + others:
        lines.append(f"{mark.start:.6f}\t{mark.end:.6f}\t{_quoted(label)}\n")
        if mark.is_box:
            high = mark.high if math.isfinite(mark.high) else -1
            lines.append(f"\\\t{mark.low:.6f}\t{high:.6f}\n")
    return "".join(lines)


def _quoted(label: str) -> str:
    """Only a quote at its start would be misread."""
    return '"{}"'.format(label.replace('"', '""')) if label.startswith('"') else label


def _read(path: Path) -> bytes:
    with file_errors("read", path), path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def _decode(content: bytes, name: str) -> str:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES >> 20} MB: give a file of labels, with at most {MAX_MARKS} marks")
    try:
        text = content.decode(json.detect_encoding(content))  # any form of Unicode
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: it is not Unicode text: save the labels as UTF-8") from None
    text = re.sub(r"\r+\n?", "\n", text)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{name} has over {MAX_LINES} lines: give at most {MAX_MARKS} marks")
    return text


def _entries_of(recording: Path | None, entries: list[Entry]) -> list[Entry]:
    names = {folded(recording.name), folded(recording.stem)} if recording else set()
    own = [entry for entry in entries if folded(PureWindowsPath(entry.recording).name) in names]
    if not own:
        other = next(entry for entry in entries if entry.recording != entries[0].recording)
        missing = f", and none of {recording.name}" if recording else ""
        raise InputError(f"{other.mark.where}: the file has several recordings' marks{missing}: keep one recording's")
    return own


def _entries_in(path: Path) -> list[Entry]:
    return read_entries(_decode(_read(path), str(path)), str(path))


def _recordings_of(entries: list[Entry]) -> set[str]:
    return {folded(entry.recording) for entry in entries} - {""}
