"""The record of a run: its input, its settings, and the hash and size of every file that it wrote."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..io.names import with_ending

PROGRAM = "audiosep"


def record_of(path: Path) -> Path:
    """The hidden record of a result that is the one file `path`, and not a folder."""
    return path.with_name(with_ending(f".{path.name}", ".json"))


def read_record(path: Path) -> dict[str, Any]:
    """The record at `path`, with none but plain names among its files. Empty if it is not ours."""
    try:
        record = json.loads(path.read_bytes())
        if record["program"] != PROGRAM:
            return {}
        files = {name: digest for name, digest in record["files"].items() if is_plain(name)}
        sizes = {name: int(size) for name, size in record.get("sizes", {}).items()}
        return record | {"input": dict(record["input"]), "files": files, "sizes": sizes}
    except OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError:
        return {}


def is_plain(name: str) -> bool:
    """Whether `name` can only mean a file in the folder at hand."""
    return name == Path(name).name and name not in ("", "..") and "\0" not in name


def file_digest(path: Path) -> str | None:
    """The SHA-256 of the file at `path`. None for a link, or anything else that audiosep cannot have written."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
