"""How a result finds its input again, without telling those it is shared with who made it.

The result holds the input's name, and the way to it from the result's folder where that gives nobody away.
The absolute path goes only into a note in the user's own state folder.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io import Recording
from ..io.microphones import line_up
from ..io.recording import described_range

PARENTS_OF_HOMES = {"home", "homes", "users"}


def describe_input(recording: Recording, folder: Path) -> dict[str, Any]:
    """What a result in `folder` records of its input, `recording`."""
    way = discreet_path(recording.path, folder) if recording.path else None
    described = recording.describe() | {"path": way}
    if recording.microphones:
        described["microphones"] = [describe_input(microphone, folder) for microphone in recording.microphones]
    return described


def discreet_path(file: Path, folder: Path) -> str | None:
    """The way from `folder` to `file`, or None if it spells out an absolute path or may name a user."""
    file = file.parent.resolve() / file.name
    folder = folder.resolve()
    fork = next((place for place in (folder, *folder.parents) if place in file.parents), None)
    if fork is None or fork == fork.parent:  # they are on different drives, or meet only at the root
        return None
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path.home fails for a user who has none)
    way_down = file.relative_to(fork)
    named_folders = [part.casefold() for part in way_down.parent.parts]
    starts_above_homes = fork in home.parents or fork.name.casefold() in PARENTS_OF_HOMES
    enters_a_home = not PARENTS_OF_HOMES.isdisjoint(named_folders)
    names_this_user = any(home.name.casefold() in part for part in named_folders)
    if starts_above_homes or enters_a_home or names_this_user:
        return None
    return "../" * len(folder.relative_to(fork).parts) + way_down.as_posix()


def remember_input(described: dict[str, Any], files: Sequence[Path]) -> None:
    """Note for this user alone that the input that a result has `described` is in `files`."""
    for each, file in zip(described.get("microphones", [described]), files, strict=True):
        with suppress(OSError, RuntimeError):  # without the note, `regroup` may have to ask for --input
            note = _note(each)
            note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.write_bytes(os.fsencode(file.absolute()))


def find_input(described: dict[str, Any], folder: Path, given: Sequence[Path] = ()) -> Recording:
    """The recording that the result in `folder` has `described`.

    Its file, or each microphone's, is looked for at `given`, or else wherever it may be.
    """
    files = described.get("microphones", [described])
    if given and len(given) != len(files):
        wanted = "once" if len(files) == 1 else f"for each of its {len(files)} files, in order"
        raise InputError(f"the number of inputs does not fit {folder}: give --input {wanted}")
    places: list[Path | None] = [*given] or [None] * len(files)
    if "microphones" not in described:
        return _find_file(described, folder, places[0])
    microphones = [_find_file(each, folder, place, keep=0) for each, place in zip(files, places, strict=True)]
    recording = line_up(microphones, *described_range(described))
    if recording.digest != described["sha256"]:
        raise InputError(f"the timecodes of the inputs of {folder} have changed: separate them again, or use --input")
    return recording


def _find_file(described: dict[str, Any], folder: Path, given: Path | None, keep: float | None = None) -> Recording:
    places = [given] if given else _likely_places(described, folder)
    if not places:
        raise InputError(f"{folder} was saved from an array: name the mixture's file with --input")
    problems = []
    for place in filter(os.path.exists, places):
        try:
            recording = Recording.as_described(place, described, keep)
        except InputError as error:
            problems.append(str(error))
            continue
        if recording.digest == described["sha256"]:
            return recording
        problems.append(f"the input {place} has changed since it was separated: separate it again, or use --input")
    raise InputError(problems[0] if problems else f"the input {places[0]} is missing: say where it is now with --input")


def _likely_places(described: dict[str, Any], folder: Path) -> list[Path]:
    places = []
    if described["path"]:  # in results of the first version it is absolute
        places.append(Path(os.path.normpath(folder.resolve() / described["path"])))
    with suppress(OSError, RuntimeError):
        places.append(Path(os.fsdecode(_note(described).read_bytes())))
    if described.get("name"):
        places.append(Path(str(described["name"])))
    return list(dict.fromkeys(places))


def _note(described: dict[str, Any]) -> Path:
    from platformdirs import user_state_path

    key = hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:32]
    return user_state_path("audiosep", appauthor=False) / "inputs" / key
