"""Replacing several files as one.

New files are made in a hidden folder. A journal there lists what is about to move. Then the old files move into
the hidden folder, and only after them the new ones move out, so the two are never seen together. The last move
completes the swap. Until then it can be undone from the journal, by this run or, after a kill, by the next.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..io.names import with_ending
from .records import file_digest, is_plain


class Staging:
    """The hidden folder `path`, which lies among the files that it serves. Only the holder of its lock may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path / "journal"
        self._folder = path.parent

    def new(self, name: str) -> Path:
        """Where to write the file that will be called `name`."""
        return self.path / with_ending(name, ".partial")

    def swap(self, outgoing: Sequence[str], incoming: Mapping[str, str | None]) -> None:
        """Take away the files named in `outgoing`, then bring in the new ones. `incoming` has their hashes by name.

        Whether or not it succeeds, `clear` must follow.
        """
        draft = self.journal.with_suffix(".draft")
        draft.write_text(json.dumps({"outgoing": outgoing, "incoming": incoming}), encoding="utf-8")
        draft.replace(self.journal)
        for name in outgoing:
            _move(self._folder / name, self._old(name), subject=self._folder / name)
        for name in incoming:
            _move(self.new(name), self._folder / name, subject=self._folder / name)

    def clear(self) -> None:
        """Undo a swap that is unfinished, and remove the hidden folder. This too can be interrupted and repeated."""
        if self.journal.exists():
            self._undo()
            self.journal.unlink()  # first, since it is true only while the other files are there
        shutil.rmtree(self.path, ignore_errors=True)

    def _undo(self) -> None:
        outgoing, incoming = self._read_journal()
        arrived = [name for name in incoming if not self.new(name).exists()]
        if len(arrived) == len(incoming):
            return
        # A file that the user has saved since a kill stays where it is, in both loops.
        for name in arrived:
            if file_digest(self._folder / name) == incoming[name]:
                _move(self._folder / name, self.new(name), subject=self._folder / name)
        for name in reversed(outgoing):
            if os.path.lexists(self._old(name)) and not os.path.lexists(self._folder / name):
                _move(self._old(name), self._folder / name, subject=self._folder / name)

    def _read_journal(self) -> tuple[list[str], dict[str, str]]:
        try:
            journal = json.loads(self.journal.read_bytes())
            outgoing = [name for name in journal["outgoing"] if is_plain(name)]
            incoming = {name: str(digest) for name, digest in journal["incoming"].items() if is_plain(name)}
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            remedy = f"save any .old files that you need from {self.path}, then remove that folder"
            raise InputError(f"an interrupted run left a damaged journal: {remedy}") from None
        return outgoing, incoming

    def _old(self, name: str) -> Path:
        return self.path / with_ending(name, ".old")


def _move(source: Path, destination: Path, subject: Path) -> None:
    """`subject` is whichever of the two the user knows."""
    try:
        source.replace(destination)
    except PermissionError as error:
        remedy = "close any program that has it open, or check its permissions"
        raise InputError(f"cannot replace {subject} ({error.strerror or error}): {remedy}") from error
