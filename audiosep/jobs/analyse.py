"""The jobs that make no audio: learning a dictionary, and choosing a rank."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..dictionaries.dictionary import Dictionary, learn_from
from ..errors import InputError
from ..io import Recording, replacing
from ..io.names import folded
from ..marks import Marks, check_shared_marks, find_marks_file, read_marks
from ..nmf import RankSelection, select_rank
from ..output.claim import claiming
from ..output.records import record_of
from ..separation.bank import observed
from ..separation.passages import Survey
from ..separation.sampling import RECORDING_FRAMES, Sampler
from ..signal.stft import Framing
from ..spatial import Nowhere
from .examples import chosen_label, marked_sound
from .job import Excerpt


def learn_files(
    files: Sequence[Path],
    output: Path,
    *,
    excerpt: Excerpt,
    marks: Path | None = None,
    rank: int,
    seed: int,
    overwrite: bool,
    on_file: Callable[[str | None], object],
) -> Dictionary:
    """Learn a dictionary from the same `excerpt` of each of `files`, and save it as `output`.

    `marks` is a marks file, or a folder with one for each. Of several labels, it learns the one named like `output`.
    `rank` and `seed` are as in `learn`, and `overwrite` lets it replace a file.
    `on_file` hears of each example once it is read, with its warning if there is one.
    """
    if marks:
        check_shared_marks(marks, len(files))
    marks_files = {file: find_marks_file(marks, file) for file in files} if marks else {}
    if output.exists() and any(file.exists() and output.samefile(file) for file in (*files, *marks_files.values())):
        raise InputError(f"{output} is an input, and would be overwritten: choose another output")
    if output.exists() and not overwrite:
        raise InputError(f"{output} is in the way: use --overwrite, or choose another output")

    marked = {file: read_marks(path, file) for file, path in marks_files.items()}
    labels = _labels_to_learn(marked, output.stem)

    def recordings() -> Iterator[Recording]:
        for file in files:
            recording = excerpt.of(file)
            if not marks:
                yield recording
            elif file in labels:
                yield marked_sound(recording, marked[file], labels[file], seed)
            on_file(recording.warning)

    with replacing(output) as partial:
        dictionary = learn_from(recordings(), rank, seed)
        dictionary.save(partial)
    return dictionary


def _labels_to_learn(marked: Mapping[Path, Marks], name: str) -> dict[Path, str]:
    """One label, as each file that has it spells it."""
    if not marked:
        return {}
    spellings = {folded(label): label for marks in marked.values() for label in marks}
    wanted = chosen_label(list(spellings.values()), name, "name the dictionary after the one to learn")
    return {file: label for file, marks in marked.items() for label in marks if folded(label) == folded(wanted)}


def rank_recording(
    recording: Recording,
    source: Path,
    picture: Path,
    *,
    ranks: range,
    loss: str,
    restarts: int,
    seed: int,
    overwrite: bool,
) -> RankSelection:
    """Choose a rank for `recording`, which was read from `source`, and draw the curves as `picture`.

    `ranks`, `loss`, `restarts` and `seed` are as in `select_rank`. `overwrite` lets it replace a file that is not ours.
    """
    from ..plots import plot_rank_selection, write_png

    framing = Framing.choose(recording.sr)
    with claiming(record_of(picture), recording.describe(), [source], recording.was_once) as claim:
        claim.check([picture.name], overwrite)
        survey = Survey(recording, framing)
        [[sample]] = Sampler(recording, framing, Nowhere()).read([survey.runs(survey.frames, RECORDING_FRAMES)])
        selection = select_rank(observed(sample.power, loss), ranks, loss, restarts=restarts, seed=seed, floor=1e-3)
        write_png(plot_rank_selection(selection, title=source.name), claim.staged(picture.name))
        curves = {name: np.ravel(curve).tolist() for name, curve in vars(selection).items()}
        claim.commit([picture.name], curves, overwrite)
    return selection
