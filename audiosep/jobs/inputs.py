"""Finding the recordings in files and folders, and giving each an output of its own."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..io.names import folded, with_ending
from ..output.claim import recover_all
from ..output.folder import RECORD
from ..output.records import read_record

AUDIO = "aac ac3 aif aifc aiff amr ape au bwf caf flac m4a m4b mka mp2 mp3 oga ogg opus rf64 sph w64 wav wave wma wv"
VIDEO = "3gp avi m4v mkv mov mp4 mts webm wmv"
EXTENSIONS = frozenset(f"{AUDIO} {VIDEO}".split())


def find_recordings(inputs: Sequence[Path], besides: Iterable[Path] = ()) -> list[Path]:
    """The files among `inputs` as they are, and the audio and video in its folders, each once.

    In folders, hidden files, audiosep's own outputs and the paths in `besides` are passed over.
    """
    skipped = {path.resolve() for path in besides}
    found: dict[Path, Path] = {}
    for path in inputs:
        files = _walk(path, skipped) if path.is_dir() else [path]
        for file in files:
            found.setdefault(_absolute(file), file)
    if not found:
        raise InputError(f"there are no recordings in {', '.join(map(str, inputs))}: name the files themselves")
    return list(found.values())


def mirrored(files: Sequence[Path], inputs: Sequence[Path], folder: Path, endings: Sequence[str]) -> list[Path]:
    """An output under `folder` for each of `files`, laid out as they are under `inputs`.

    `endings` is as in `Job`. No name made with any of them is used twice, even where case does not count.
    """
    root = _common_folder(inputs)
    places = [_absolute(file).relative_to(root) for file in files]
    uses_of_stem = Counter(_folded_stem(place) for place in places)
    taken: set[str] = set()
    outputs = []
    for place in places:
        stem = _output_stem(place, endings[0], is_shared=uses_of_stem[_folded_stem(place)] > 1)
        while True:
            paths = [folder / place.parent / with_ending(stem, ending) for ending in endings]
            keys = {folded(str(path)) for path in paths}
            if taken.isdisjoint(keys):
                break
            stem += "_"
        taken |= keys
        outputs.append(paths[0])
    return outputs


def _output_stem(place: Path, ending: str, is_shared: bool) -> str:
    """The extension stays only where the name would clash, or could not be written, without it."""
    only_dots = not place.stem.strip(".")
    stem = place.name if only_dots else place.stem
    refused_by_windows = (stem + ending).endswith((".", " "))
    if is_shared or refused_by_windows:
        return f"{stem}_{place.suffix[1:]}"
    return stem


def _folded_stem(place: Path) -> str:
    return folded(str(place.parent / place.stem))


def _common_folder(inputs: Sequence[Path]) -> Path:
    folders = [_absolute(path) if path.is_dir() else _absolute(path).parent for path in inputs]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        raise InputError("the inputs are on different drives: give one drive's at a time") from None


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (it drops "..", and does not follow links)


def _walk(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    with suppress(InputError):  # a folder that cannot be written can still be read
        recover_all(folder)  # or half of a result would pass for recordings
    try:
        entries = sorted(folder.iterdir())
    except OSError:  # it then fails as one input, and the rest go on
        yield folder
        return
    records = [path for path in entries if path.name == RECORD or path.match(".*.json")]
    ours = {name for record in records for name in read_record(record).get("files", ())}
    for path in entries:
        if path.name.startswith(".") or path.name in ours:
            continue
        if path.is_dir():
            if not path.is_symlink() and path.resolve() not in skipped:
                yield from _walk(path, skipped)
        elif path.suffix[1:].lower() in EXTENSIONS and path.resolve() not in skipped:
            yield path
