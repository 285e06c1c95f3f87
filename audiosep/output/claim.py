"""Writing into a folder that may hold an earlier result, the user's own files, or another run.

A run's record lists its input and the hash of every file it wrote. New files are made in a hidden
folder and moved into place only when all are complete.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..compute.threads import parallel_map
from ..errors import InputError, file_errors
from ..version import __version__

IDENTITY = ("sha256", "offset", "length")  # of an input: its content and time range, not its name


class Claim:
    """The sole right, for now, to write the result that `record` describes."""

    def __init__(self, record: Path, source: dict[str, Any], inputs: Sequence[Path], staging: Path) -> None:
        self.record, self.folder, self._source, self._staging = record, record.parent, source, staging
        self._inputs = [path for path in inputs if path.exists()]
        self._sealed: dict[str, str] = {}
        self.earlier = read_record(record)
        self._listed: dict[str, str] = self.earlier.get("files", {})
        self._same_input = all(self.earlier.get("input", {}).get(key) == source[key] for key in IDENTITY)

    def is_done(self, settings: dict[str, Any]) -> bool:
        """Whether the earlier result is this one, and all its files are there."""
        same = self._same_input and self.earlier.get("settings") == settings
        return same and all((self.folder / name).is_file() for name in self._listed)

    def disown(self, names: Sequence[str]) -> None:
        """Treat these files of the earlier result as the user's own."""
        self._listed = {name: digest for name, digest in self._listed.items() if name not in names}

    def check(self, names: Sequence[str], overwrite: bool) -> None:
        """Refuse if writing these files would lose anything that the user has not agreed to lose."""
        targets = [path for path in (*(self.folder / name for name in names), self.record) if _is_there(path)]
        for path in targets:
            if self._is_input(path):
                raise InputError(f"{path} is an input, and would be overwritten: choose another output")
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is in the way, and is not a regular file: move it or choose another output")
        if overwrite:
            return
        remedy = "use --overwrite, or choose another output"
        present = [name for name in self._listed if _is_there(self.folder / name)]
        if present and not self._same_input:
            raise InputError(f"{self.folder / present[0]} comes from another recording or time range: {remedy}")
        if edited := sorted(set(present) - set(self._unedited())):
            raise InputError(f"{self.folder / edited[0]} has been edited since audiosep wrote it: {remedy}")
        for path in targets:
            if path.name not in self._listed and not (path == self.record and self.earlier):
                raise InputError(f"{path} is in the way: {remedy}")

    def staged(self, name: str) -> Path:
        """Where to write the file that will be called `name`."""
        return self._staging / f"{name}.partial"

    def seal(self, name: str) -> None:
        """Note the hash of a finished file. `commit` does it for any that are left."""
        if name not in self._sealed:
            self._sealed[name] = _digest(self.staged(name))

    def commit(self, names: Sequence[str], details: dict[str, Any], overwrite: bool) -> None:
        parallel_map(self.seal, names)
        files = {name: self._sealed[name] for name in names}
        record = {"program": "audiosep", "version": __version__, "input": self._source, **details, "files": files}
        self.staged(self.record.name).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        self.check(names, overwrite)  # again: the user may have been at work meanwhile
        for name in self._unedited(set(names)):
            if not self._is_input(self.folder / name):
                (self.folder / name).unlink()
        for name in (*names, self.record.name):
            self.staged(name).replace(self.folder / name)

    def _unedited(self, besides: set[str] | frozenset[str] = frozenset()) -> list[str]:
        paths = [self.folder / name for name in self._listed if name not in besides]
        paths = [path for path in paths if path.is_file() and not path.is_symlink()]
        digests = parallel_map(_digest, paths)
        return [path.name for path, digest in zip(paths, digests, strict=True) if digest == self._listed[path.name]]

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(path.samefile(other) for other in self._inputs)


@contextmanager
def claiming(record: Path, source: dict[str, Any], inputs: Sequence[Path]) -> Iterator[Claim]:
    """Wait for any other run on this result, and prove that its folder can be written."""
    from filelock import FileLock

    folder, tag = record.parent, hashlib.sha256(record.name.encode(errors="replace")).hexdigest()[:8]
    lock, staging = folder / f".audiosep-{tag}.lock", folder / f".audiosep-{tag}"
    with file_errors("write to", folder):
        made = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(lock):
                try:
                    shutil.rmtree(staging, ignore_errors=True)  # of a run that was killed
                    staging.mkdir()
                    yield Claim(record, source, inputs, staging)
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
                    with suppress(OSError):  # Windows will not remove an open file
                        lock.unlink()
        finally:
            if made:
                with suppress(OSError):  # it is empty only if the run failed
                    folder.rmdir()


def record_of(path: Path) -> Path:
    """The hidden record of a result that is one file, and not a folder."""
    return path.with_name(f".{path.name}.json")


def read_record(path: Path) -> dict[str, Any]:
    """An earlier run's record, with none but plain names among its files. Empty if it is not ours."""
    try:
        record = json.loads(path.read_bytes())
        files = {name: digest for name, digest in record["files"].items() if _is_plain(name)}
        return {**record, "input": dict(record["input"]), "files": files} if record["program"] == "audiosep" else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _is_plain(name: str) -> bool:
    return name == Path(name).name and name not in ("", "..") and "\0" not in name


def _is_there(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
