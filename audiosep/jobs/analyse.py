"""The jobs that make no audio: learning a dictionary, and choosing a rank."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..dictionaries.dictionary import Dictionary, learn_from
from ..errors import InputError
from ..io import Recording, replacing
from ..nmf import RankSelection, select_rank
from ..output.claim import claiming
from ..output.records import record_of
from ..separation.bank import observed
from ..separation.passages import Survey
from ..separation.sampling import RECORDING_FRAMES, Sampler
from ..signal.stft import Framing
from ..spatial import Nowhere
from .job import Excerpt


def learn_files(
    files: Sequence[Path],
    output: Path,
    *,
    excerpt: Excerpt,
    rank: int,
    seed: int,
    overwrite: bool,
    on_file: Callable[[str | None], object],
) -> Dictionary:
    """Learn a dictionary from the same `excerpt` of each of `files`, and save it as `output`.

    `rank` and `seed` are as in `learn`, and `overwrite` lets it replace a file.
    `on_file` hears of each example once it is read, with its warning if there is one.
    """
    if output.exists() and any(file.exists() and output.samefile(file) for file in files):
        raise InputError(f"{output} is an input, and would be overwritten: choose another output")
    if output.exists() and not overwrite:
        raise InputError(f"{output} is in the way: use --overwrite, or choose another output")

    def recordings() -> Iterator[Recording]:
        for recording in map(excerpt.of, files):
            yield recording
            on_file(recording.warning)

    with replacing(output) as partial:
        dictionary = learn_from(recordings(), rank, seed)
        dictionary.save(partial)
    return dictionary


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
