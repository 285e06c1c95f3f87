"""The frames to learn a marked passage from. A mark tells something only beside time in which its sound is absent.

Frames are arrays of their numbers here, in rising order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ..gate import Gate
from ..passages import RUN, Survey
from ..sampling import PASSAGE_FRAMES, RECORDING_FRAMES, Sample, Sampler, limiter
from ..spectrogram import Spectrogram

PIECE = 32  # frames in a row, of a marked sound
GUARD = 2  # frames beside a mark, which count neither as inside it nor as outside
BESIDE = 20  # frames on each side of a mark, which show what was going on anyway
CONTRAST = 128  # frames that a sample should have outside each label's marks
NONE = np.zeros(0, int)


def passages(survey: Survey) -> list[range]:
    """A recording that one sample can hold is not cut, since its cuts would fall where the marks begin and end."""
    return [survey.frames] if len(survey.frames) <= PASSAGE_FRAMES else survey.passages()


def recording_frames(survey: Survey, gates: Sequence[Gate]) -> np.ndarray:
    """A sample of the whole recording, in which each label is both heard and absent."""
    own = own_frames(survey, gates, survey.frames, RECORDING_FRAMES)
    return union([own, contrasting_frames(survey, gates, survey.frames, own)])


def own_frames(survey: Survey, gates: Sequence[Gate], passage: range, most: int) -> np.ndarray:
    """About `most` frames of the passage. In a longer one, half of them are in and around the marks."""
    usual = np.concatenate(survey.runs(passage, most))
    heard = [gate for gate in gates if gate.during(passage)]
    if len(passage) <= most + RUN or not heard:
        return usual
    frames = np.array(passage)
    marked = [evenly(frames[gate.nears(frames, PIECE // 4)], most // 2 // len(heard)) for gate in heard]
    return union([np.concatenate(survey.runs(passage, most // 2)), *marked])


def contrasting_frames(survey: Survey, gates: Sequence[Gate], passage: range, own: np.ndarray) -> np.ndarray:
    """What `own` lacks: the nearest time without each label that is heard, and more of a mark that it only touches."""
    frames = np.array(survey.frames)
    distances = np.maximum(passage.start - frames, frames - passage.stop).clip(0)
    wanted = []
    for gate in (gate for gate in gates if gate.during(passage)):
        if np.count_nonzero(~gate.nears(own, GUARD)) < CONTRAST:
            unmarked = frames[~gate.nears(frames, GUARD)]
            wanted.append(unmarked[np.argsort(distances[unmarked], kind="stable")[:CONTRAST]])
        if np.count_nonzero(gate.nears(own)) < PIECE:
            beside = frames[(distances > 0) & (distances <= PIECE)]
            wanted.append(beside[gate.nears(beside)])
    return np.setdiff1d(union(wanted), own)


def read_samples(
    sampler: Sampler, place: int, owns: Sequence[np.ndarray], borrowed: Sequence[np.ndarray]
) -> Iterator[Sample]:
    """For passages that follow each other, a sample of their own frames with those that they borrow from elsewhere."""
    pool = union(borrowed)
    lender = next(sampler.read([as_runs(pool)]))[place] if len(pool) else None
    for by_place, frames in zip(sampler.read(list(map(as_runs, owns))), borrowed, strict=True):
        sample = by_place[place]
        yield _joined(sample, lender, np.setdiff1d(frames, sample.frames)) if lender else sample


def evenly(frames: np.ndarray, most: int) -> np.ndarray:
    """About `most` of the frames, in pieces that are spread over them."""
    pieces = np.array_split(frames, max(len(frames) // PIECE, 1))
    chosen = np.linspace(0, len(pieces) - 1, max(most // PIECE, 1)).round().astype(int)
    return union([pieces[index] for index in chosen])


def union(parts: Sequence[np.ndarray]) -> np.ndarray:
    return reduce(np.union1d, parts, NONE)


def as_runs(frames: np.ndarray) -> list[range]:
    stretches = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    spans = [range(stretch[0], stretch[-1] + 1) for stretch in stretches]
    return [span[first : first + RUN] for span in spans for first in range(0, len(span), RUN)]


def _joined(sample: Sample, lender: Sample, borrowed: np.ndarray) -> Sample:
    if not len(borrowed):
        return sample
    frames = np.concatenate([sample.frames, borrowed])
    lent = _columns(lender.spectrogram, np.searchsorted(lender.frames, borrowed))
    spectrogram = _columns(Spectrogram.joined([sample.spectrogram, lent]), np.argsort(frames))
    return replace(sample, spectrogram=spectrogram.scaled(limiter(spectrogram.power)), frames=np.sort(frames))


def _columns(spectrogram: Spectrogram, columns: np.ndarray) -> Spectrogram:
    return Spectrogram(spectrogram.channels.take(columns, axis=-1), spectrogram.side.take(columns, axis=-1))
