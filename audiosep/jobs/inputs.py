"""Finding the recordings in files and folders, and giving each an output of its own."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..output.folder import RECORD
from ..output.records import read_record

AUDIO = "aac ac3 aif aifc aiff amr ape au bwf caf flac m4a m4b mka mp2 mp3 oga ogg opus rf64 sph w64 wav wave wma wv"
VIDEO = "3gp avi m4v mkv mov mp4 mts webm wmv"
EXTENSIONS = frozenset(f"{AUDIO} {VIDEO}".split())


def find_recordings(inputs: Sequence[Path], besides: Iterable[Path] = ()) -> list[Path]:
    """Named files as they are. In folders: audio and video, but not hidden files or audiosep's own."""
    found, skipped = dict[Path, Path](), {path.resolve() for path in besides}
    for path in inputs:
        for file in _walk(path, skipped) if path.is_dir() else [path]:
            found.setdefault(_absolute(file), file)
    if not found:
        raise InputError(f"there are no recordings in {', '.join(map(str, inputs))}: name the files themselves")
    return list(found.values())


def mirrored(files: Sequence[Path], inputs: Sequence[Path], folder: Path, endings: Sequence[str]) -> list[Path]:
    """Outputs under `folder`, laid out as the inputs are. Extensions stay only where names would clash."""
    roots = [_absolute(path) if path.is_dir() else _absolute(path).parent for path in inputs]
    try:
        root = Path(os.path.commonpath(roots))
    except ValueError:
        raise InputError("the inputs are on different drives: give one drive's at a time") from None
    places = [_absolute(file).relative_to(root) for file in files]
    stems = [place.with_name(place.stem) if place.stem.strip(".") else place for place in places]
    counts, taken, outputs = Counter(str(stem).casefold() for stem in stems), set[str](), []
    for place, stem in zip(places, stems, strict=True):
        name = str(stem) if counts[str(stem).casefold()] == 1 else f"{stem}_{place.suffix[1:]}"
        while not taken.isdisjoint(claimed := [(name + ending).casefold() for ending in endings]):
            name += "_"
        taken.update(claimed)
        outputs.append(folder / (name + endings[0]))
    return outputs


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (it drops "..", and does not follow links)


def _walk(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError:  # it then fails as one input, and the rest go on
        yield folder
        return
    records = (path for path in entries if path.name == RECORD or path.match(".*.json"))
    ours = {name for record in records for name in read_record(record).get("files", ())}
    for path in entries:
        if path.name.startswith(".") or path.name in ours:
            continue
        if path.is_dir():
            if not path.is_symlink() and path.resolve() not in skipped:
                yield from _walk(path, skipped)
        elif path.suffix[1:].lower() in EXTENSIONS and path.resolve() not in skipped:
            yield path
