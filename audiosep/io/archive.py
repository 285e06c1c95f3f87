"""Versioned NumPy archives, for dictionaries and models. Opening one never runs code."""

import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, file_errors

MAX_BYTES = 1 << 30


def write_archive(path: Path, kind: str, version: int, arrays: Mapping[str, Any]) -> None:
    """Store `arrays` at `path`, marked as this `kind` of file in this `version` of its format."""
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, format=f"audiosep {kind}", version=version, **arrays)


@contextmanager
def reading_archive(path: str | os.PathLike[str], kind: str, version: int) -> Iterator[dict[str, np.ndarray]]:
    """The arrays at `path`, which must be this `kind` of file, in this `version` or an earlier one.

    Whatever goes wrong in making sense of them is reported as damage.
    """
    damaged = InputError(f"{path} is damaged, or is not an audiosep {kind}: make it again")
    with file_errors("read", path), Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES or archive.testzip():
                    raise damaged
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
            stored_kind = str(arrays["format"])
            stored_version = int(arrays["version"])
        except Exception as error:  # zipfile, zlib and NumPy's header parser each have their own
            raise damaged from error
    if stored_kind != f"audiosep {kind}":
        raise InputError(f"{path} holds {stored_kind!r}, not an audiosep {kind}: give the right file")
    if stored_version > version:
        raise InputError(
            f"{path} has format version {stored_version}, and this release reads up to {version}: upgrade audiosep"
        )
    try:
        yield arrays
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise damaged from error
