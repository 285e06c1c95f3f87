"""Writing into a folder that may hold an earlier result, the user's own files, or another run.

This module decides what may be replaced, from the earlier run's record. `staging` does the replacing.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..compute.threads import parallel_map
from ..errors import InputError, file_errors
from ..io.names import folded
from ..version import __version__
from .records import PROGRAM, file_digest, read_record
from .staging import Staging

IDENTITY = ("sha256", "offset", "length")  # of an input: its content and time range, not its name
HIDDEN = ".audiosep-"
REMEDY = "use --overwrite, or choose another output"
CHUNK = 1 << 20  # bytes

Recogniser = Callable[[dict[str, Any]], bool]


class Claim:
    """The sole right, for now, to write a result. `claiming` makes it, and explains the arguments."""

    def __init__(
        self,
        record: Path,
        source: dict[str, Any],
        inputs: Sequence[Path],
        staging: Staging,
        was_once: Recogniser | None,
    ) -> None:
        self.record = record
        self.folder = record.parent
        self.source = source
        self.earlier = read_record(record)
        self._staging = staging
        self._inputs = [path for path in inputs if path.exists()]
        self._same_input = all(self.earlier.get("input", {}).get(key) == source[key] for key in IDENTITY)
        self._was_once = was_once
        self._listed: dict[str, str] = self.earlier.get("files", {})  # the earlier files' hashes, by name
        self._kept: Collection[str] = ()
        self._sealed: dict[str, str | None] = {}  # the new files' hashes, by name
        self._all_are_made = False

    def is_done(self, settings: dict[str, Any]) -> bool:
        """Whether the earlier result has this input and these `settings`, and every file as it was written."""
        if not self._same_input or self.earlier.get("settings") != settings:
            return False
        return len(self._unedited(self._listed)) == len(self._listed)

    def disown(self, names: Collection[str]) -> None:
        """Treat the earlier result's files with these `names` as the user's own."""
        self._listed = {name: digest for name, digest in self._listed.items() if name not in names}

    def keep(self, names: Collection[str]) -> None:
        """As `disown`, but a file with one of these `names` may be written again with the same content."""
        self.disown(names)
        self._kept = names

    def check(self, names: Sequence[str], overwrite: bool) -> None:
        """Refuse if writing files with these `names` would lose anything. With `overwrite`, only inputs count."""
        targets = [self.folder / name for name in (*names, self.record.name) if os.path.lexists(self.folder / name)]
        for path in targets:
            if self.is_input(path):
                raise InputError(f"{path} is an input, and would be overwritten: choose another output")
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is in the way, and is not a regular file: move it or choose another output")
        if overwrite:
            return
        self._check_earlier_result()
        for path in targets:
            is_our_record = path == self.record and bool(self.earlier)
            is_same_again = path.name in self._kept and self._may_be_repeated(path.name)
            if not (is_our_record or is_same_again or self._is_listed(path)):
                raise InputError(f"{path} is in the way: {REMEDY}")

    def staged(self, name: str) -> Path:
        """Where to write the file that will be called `name`."""
        return self._staging.new(name)

    def seal(self, name: str) -> None:
        """Note the hash of the finished file `name`. `commit` does it for any that are left."""
        if name not in self._sealed:
            self._sealed[name] = file_digest(self.staged(name))

    def commit(self, names: Sequence[str], details: dict[str, Any], overwrite: bool) -> None:
        """Put the staged files with these `names` in place of the earlier result: all of them, or none.

        `details` go into the record, and `overwrite` is as in `check`.
        """
        parallel_map(self.seal, names)
        self._stage_record(names, details)
        self._all_are_made = True
        self.check(names, overwrite)  # again: the user may have been at work meanwhile
        # The record leaves first and arrives last, so it is never beside files that it does not describe.
        replaced = [name for name in (self.record.name, *names) if os.path.lexists(self.folder / name)]
        others = [name for name in self._listed if not any(self._is_same_entry(name, taken) for taken in replaced)]
        stale = [name for name in self._unedited(others) if not self.is_input(self.folder / name)]
        incoming = {name: self._sealed[name] for name in (*names, self.record.name)}
        self._staging.swap([*replaced, *stale], incoming)

    def _stage_record(self, names: Sequence[str], details: dict[str, Any]) -> None:
        record = {
            "program": PROGRAM,
            "version": __version__,
            "input": self.source,
            **details,
            "files": {name: self._sealed[name] for name in names},
            "sizes": {name: self.staged(name).stat().st_size for name in names},
        }
        self.staged(self.record.name).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        self.seal(self.record.name)

    def _check_earlier_result(self) -> None:
        present = [name for name in self._listed if os.path.lexists(self.folder / name)]
        if present and not self._same_input and not self._same_input_read_otherwise:
            raise InputError(f"{self.folder / present[0]} comes from another recording or time range: {REMEDY}")
        unedited = self._unedited(present)
        for name in sorted(set(present) - set(unedited)):
            only_cut_short = self._has_shrunk(name) and self._may_be_repeated(name)
            if not only_cut_short:
                raise InputError(f"{self.folder / name} has been edited since audiosep wrote it: {REMEDY}")

    @cached_property
    def _same_input_read_otherwise(self) -> bool:
        return self._was_once is not None and self._was_once(self.earlier["input"])

    def _has_shrunk(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and path.stat().st_size < self.earlier["sizes"].get(name, 0)

    def _may_be_repeated(self, name: str) -> bool:
        """Whether a new file begins with every byte of the one it replaces. Until they are all made, it may."""
        if not self._all_are_made:
            return True
        if name not in self._sealed:
            return False
        with (self.folder / name).open("rb") as old, self.staged(name).open("rb") as new:
            while chunk := old.read(CHUNK):
                if chunk != new.read(len(chunk)):
                    return False
        return True

    def _unedited(self, names: Collection[str]) -> list[str]:
        digests = parallel_map(file_digest, [self.folder / name for name in names])
        return [name for name, digest in zip(names, digests, strict=True) if digest and digest == self._listed[name]]

    def _is_listed(self, path: Path) -> bool:
        return any(self._is_same_entry(path.name, name) for name in self._listed)

    def _is_same_entry(self, name: str, other: str) -> bool:
        """Whether two names mean one file, as Drums.wav and drums.wav do on Windows and macOS."""
        if name == other:
            return True
        return folded(name) == folded(other) and _is_same_file(self.folder / name, self.folder / other)

    def is_input(self, path: Path) -> bool:
        return any(_is_same_file(path, other) for other in self._inputs)


@contextmanager
def claiming(
    record: Path, source: dict[str, Any], inputs: Sequence[Path], was_once: Recogniser | None = None
) -> Iterator[Claim]:
    """Wait for any other run on a result, and prove that its folder can be written.

    `record` is the path of the result's record, and `source` is what that will say of the input.
    `inputs` are the files that the run reads, which are never replaced. `was_once` tells whether an earlier record's
    input is this one, as a release with other decoders read it.
    """
    folder = record.parent
    with file_errors("write to", folder):
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with _locked(_staging_of(record)) as staging:
                staging.clear()  # after a run that was killed
                try:
                    staging.path.mkdir()
                    yield Claim(record, source, inputs, staging, was_once)
                finally:
                    staging.clear()
        finally:
            if is_new:
                with suppress(OSError):  # it is empty only if the run failed
                    folder.rmdir()


def recover(record: Path) -> None:
    """Make the result with this `record` whole, if a run was killed while replacing it. Call it before reading one."""
    _recover(_staging_of(record))


def recover_all(folder: Path) -> None:
    """As `recover`, for every result in `folder`."""
    for path in folder.glob(f"{HIDDEN}*/"):
        _recover(Staging(path))


def _recover(staging: Staging) -> None:
    with file_errors("write to", staging.path.parent):
        if os.path.lexists(staging.journal):
            with _locked(staging):
                staging.clear()


def _staging_of(record: Path) -> Staging:
    tag = hashlib.sha256(folded(record.name).encode(errors="replace")).hexdigest()[:8]
    return Staging(record.with_name(HIDDEN + tag))


@contextmanager
def _locked(staging: Staging) -> Iterator[Staging]:
    from filelock import FileLock

    lock = staging.path.with_name(f"{staging.path.name}.lock")
    with FileLock(lock):
        try:
            yield staging
        finally:
            with suppress(OSError):  # Windows will not remove an open file
                lock.unlink()


def _is_same_file(path: Path, other: Path) -> bool:
    return path.exists() and other.exists() and path.samefile(other)
