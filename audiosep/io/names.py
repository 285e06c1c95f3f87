"""Sources' names, and file names that Linux, macOS and Windows can all write."""

import hashlib
import os
import re
import sys
import unicodedata
from collections.abc import Iterable

from ..errors import InputError

MAX_SOURCES = 64
MAX_FILE_NAME = 255  # as `_length` counts
MAX_STEM = 200  # bytes, with any number that makes it distinct

SOURCE_NAME = re.compile(r"[^/\\:\x00-\x1f]{1,200}")
# What Windows forbids, bytes that are not text, and a leading dot, which would hide the file.
UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^\.')
# Windows takes these for devices, whatever extension follows.
DEVICE = re.compile(r"^(con|conin\$|conout\$|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)


def check_names(names: Iterable[str]) -> tuple[str, ...]:
    """The sources' `names`, if each is short, is no path, and differs from the others by more than case.

    Stored models are held to these rules too, so they must never get stricter. `file_stems` does the rest.
    """
    names = tuple(names)
    if not 1 <= len(names) <= MAX_SOURCES:
        raise InputError(f"there are {len(names)} names: give 1 to {MAX_SOURCES}")
    seen = set()
    for name in names:
        if not isinstance(name, str) or not SOURCE_NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a file: give a short name without slashes or colons")
        if name.casefold() in seen:
            raise InputError(f"two sources would be called {name!r}: rename one")
        seen.add(name.casefold())
    return names


def file_stems(labels: Iterable[str]) -> list[str]:
    """For each of any `labels`, a distinct name that every system can write once an extension follows it.

    A label that is such a name already stays as it is. The names also pass `check_names`.

    >>> file_stems(["bass?", "bass_", "AC/DC", "aux", "Robin", "robin", ""])
    ['bass__2', 'bass_', 'AC_DC', 'aux_', 'Robin', 'robin_2', '_']
    """
    labels = list(labels)
    stems = [_safe(label) for label in labels]
    unchanged_first = sorted(range(len(labels)), key=lambda index: stems[index] != labels[index])
    taken = set()
    for index in unchanged_first:
        wanted = stems[index]
        number = 1
        while folded(stems[index]) in taken:
            number += 1
            ending = f"_{number}"
            stems[index] = _cut(wanted, MAX_STEM - len(ending)) + ending
        taken.add(folded(stems[index]))
    return stems


def folded(name: str) -> str:
    """A form of `name` that is equal for all names that some file system takes for the same."""
    return unicodedata.normalize("NFD", name).casefold()


def with_ending(stem: str, ending: str) -> str:
    """The file name `stem + ending`. If that is too long, the stem is cut, and a hash of it keeps it distinct."""
    if _length(stem + ending) <= MAX_FILE_NAME:
        return stem + ending
    ending = f"~{hashlib.sha256(os.fsencode(stem)).hexdigest()[:8]}{ending}"
    return _cut(stem, MAX_FILE_NAME - len(os.fsencode(ending))) + ending


def _length(name: str) -> int:
    if sys.platform in ("win32", "darwin"):
        return len(name.encode("utf-16-le", errors="replace")) // 2
    return len(os.fsencode(name))


def _safe(label: str) -> str:
    stem = UNSAFE.sub("_", label) or "_"
    stem = DEVICE.sub(r"\1_", stem)
    return _cut(stem, MAX_STEM)


def _cut(text: str, size: int) -> str:
    """The whole characters among the first `size` bytes."""
    return text.encode(errors="replace")[:size].decode(errors="ignore")
