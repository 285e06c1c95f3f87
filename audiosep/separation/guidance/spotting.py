"""Finding a sound wherever it is heard, from marks that are only examples of it.

Each passage is fitted together with the examples, so that they share templates and the grouper can compare their
components. The power of a label's components is then followed through all of the passage.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...compute.threads import parallel_stream
from ...errors import InputError
from ...marks import MAX_MARKS, Mark, Marks
from ...signal.blocks import Block, block_runs, read_blocks
from ...signal.masks import shares
from ...signal.odds import sigmoid, softmax
from ...spatial import Nowhere
from ..bank import Bank, pooled_power
from ..gate import Gate, seconds_at
from ..grouping import Judgement
from ..passages import RUN, Survey
from ..progress import Progress, part_of, reported
from ..rows import TINY, unit_rows
from ..sampling import PASSAGE_FRAMES, Sample, Sampler
from ..settings import Settings
from . import context
from .hearing import Hearing, Magnitudes

EXAMPLE_FRAMES = 256  # of all the labels together, that join each passage
SURROUNDINGS = 32  # frames on each side of an example

# Which components are a label's. Ratios are of a component's usual power, over that in the examples.
MOMENT = 21  # frames, over which its usual power is measured
USUAL = 0.7  # quantile
USUAL_IF_FREQUENT = 0.35  # a sound that fills half of the time would pass for background
CLEARER = 1.3  # by so much more the examples must then stand out
EVEN_ODDS = 0.1
CHANCE = 0.01
# These weigh the terms of the log odds.
CONTRAST = 3
KINSHIP = 0.75
IDENTITY = 7.5
RIVALRY = 1.5
BIAS = -6

# Where it is heard. Levels are of the power at the points that its components clearly hold.
CLARITY = 5  # the exponent of its mask
SMOOTHING = 13  # frames
PEAK = 0.8  # quantile, of the levels in an example
FAINT_EXAMPLE = 0.25  # quantile, of the examples
BEGINS = 0.1  # of the examples' level
LASTS = 0.005
OVER_QUIET = 8  # times its level in the quiet parts of a passage
QUIET = 0.2  # quantile
PAUSE = 0.3  # seconds; a shorter one does not end a mark


@dataclass(frozen=True, eq=False)
class _Detector:
    """For one passage."""

    banks: tuple[Bank, ...]
    membership: np.ndarray  # (labels + 1, components)
    ranges: np.ndarray  # (labels, bands, 1): whether the examples have each band
    example_levels: np.ndarray  # (labels,)

    @classmethod
    def of(cls, hearing: Hearing, sample: Sample, gates: Sequence[Gate]) -> _Detector:
        odds = [_log_odds(hearing.judgement, hearing.magnitudes, gate) for gate in gates]
        membership = softmax(np.array([*odds, np.zeros_like(odds[0])]))
        ranges = np.array([gate.bands(len(sample.bands)) for gate in gates])
        detector = cls(hearing.draft.banks, membership, ranges, np.full(len(gates), np.inf))
        for label, gate in enumerate(gates):
            if (is_marked := gate.nears(sample.frames)).any():
                levels = detector.levels(np.ascontiguousarray(sample.power[:, is_marked]))[label]
                detector.example_levels[label] = _example_level(levels, sample.frames[is_marked])
        return detector

    def levels(self, power: np.ndarray) -> np.ndarray:
        """Each label's, (labels, frames), in `power` (bands, frames)."""
        activations = [bank.activations(power) for bank in self.banks]
        masks = shares(pooled_power(self.banks, activations, self.membership))
        return np.sum(masks[:-1] ** CLARITY * power, axis=1, where=self.ranges)


class Spotted(NamedTuple):
    marks: Marks  # the examples, and a mark for every other time that each sound is heard
    hearings: dict[range, Hearing]  # of the passages that were fitted whole, which need no second fit


def spot(survey: Survey, examples: Marks, settings: Settings, progress: Progress) -> Spotted:
    recording = survey.recording
    for label, marks in examples.items():
        if not marks:
            raise InputError(f"{label!r} has no mark in this part of the recording: take a part that has an example")
    sampler = Sampler(recording, survey.framing, Nowhere())
    gates = [Gate.of(marks, recording, survey.framing, sampler.bands) for marks in examples.values()]
    passages = context.passages(survey)

    owns = [context.own_frames(survey, gates, passage, PASSAGE_FRAMES) for passage in passages]
    borrowed = _example_frames(survey, gates) if len(passages) > 1 else context.NONE
    samples = context.read_samples(sampler, 0, owns, [borrowed] * len(passages))

    def listen(passage: range, sample: Sample) -> tuple[Hearing, _Detector]:
        hearing = Hearing.blind(passage, sample, len(gates) + 1, settings)
        return hearing, _Detector.of(hearing, sample, gates)

    hearings = {}
    detectors = []
    listened = parallel_stream(lambda pair: listen(*pair), zip(passages, samples, strict=True))
    for hearing, detector in reported(listened, len(passages), part_of(progress, 0, 0.5)):
        detectors.append(detector)
        if len(hearing.draft.frames) <= PASSAGE_FRAMES + RUN:
            hearings[hearing.draft.frames] = hearing

    scanned = reported(_scan(sampler, passages, detectors), len(passages), part_of(progress, 0.5, 1))
    strengths = map(_strengths, scanned, [detector.example_levels for detector in detectors], strict=True)
    lasts, begins = np.concatenate(list(strengths), axis=-1)
    found = {}
    for (label, marks), *course in zip(examples.items(), lasts, begins, strict=True):
        spans = [[seconds_at(frame, recording, survey.framing) for frame in span] for span in _spans(*course)]
        found[label] = _as_marks(spans, marks, MAX_MARKS // len(examples))
    return Spotted(Marks(found).cut_to(recording), hearings)


def _example_frames(survey: Survey, gates: Sequence[Gate]) -> np.ndarray:
    frames = np.array(survey.frames)
    chosen = []
    for gate in gates:
        marked = context.evenly(frames[gate.nears(frames)], EXAMPLE_FRAMES // len(gates))
        edges = np.flatnonzero(np.diff(gate.nears(frames)))
        for edge in edges[np.argsort(np.abs(edges - marked[0]))[:2]]:
            chosen.append(frames[max(edge - SURROUNDINGS, 0) : edge + SURROUNDINGS])
        chosen.append(marked)
    return context.union(chosen)


def _example_level(levels: np.ndarray, frames: np.ndarray) -> float:
    """That of a faint one among the examples, whose `frames` have these `levels`."""
    examples = np.split(levels, np.flatnonzero(np.diff(frames) > 1) + 1)
    peaks = [np.quantile(_smoothed(example, SMOOTHING), PEAK) for example in examples]
    return float(np.quantile(peaks, FAINT_EXAMPLE, method="lower"))


def _log_odds(judgement: Judgement, magnitudes: Magnitudes, gate: Gate) -> np.ndarray:
    """That each component is the label's. The sound is taken for a rare one, unless the examples say otherwise."""
    is_marked = gate.nears(magnitudes.frames)
    is_unmarked = ~gate.nears(magnitudes.frames, context.GUARD)
    if not is_marked.any() or not is_unmarked.any():
        return np.zeros(len(judgement.weights))
    courses = magnitudes.within(gate.bands(magnitudes.bands))
    is_beside = is_unmarked & gate.nears(magnitudes.frames, context.BESIDE)
    beside = courses[:, is_beside] if is_beside.any() else np.zeros((len(courses), 1))
    inside = courses[:, is_marked].mean(axis=1) + TINY
    presence = np.minimum(inside / (np.quantile(_smoothed(magnitudes.whole, MOMENT), 0.97, axis=1) + TINY), 1)

    usual = np.quantile(_smoothed(courses, MOMENT)[:, is_unmarked], [USUAL, USUAL_IF_FREQUENT], axis=1)
    usual = np.maximum(usual, np.quantile(beside, USUAL, axis=1))
    rare, frequent = (_weighed(judgement, levels / inside, presence) for levels in usual)
    rises = np.mean(courses[:, is_marked] ** 2, axis=1) - np.mean(beside**2, axis=1)
    rare_rise, frequent_rise = sigmoid(np.array([rare, frequent])) ** 2 @ rises
    return frequent if frequent_rise > CLEARER * max(rare_rise, 0) else rare


def _weighed(judgement: Judgement, ratios: np.ndarray, presence: np.ndarray) -> np.ndarray:
    """Log odds, from each component's usual magnitude over that in the examples, and how fully it is heard in them.

    Those that rise in the examples are the label's, and those that go on through are not. The grouper says which of
    the two each other component is like.
    """
    contrast = np.log(EVEN_ODDS / (np.minimum(ratios, 1) ** 2 + CHANCE))
    rises = sigmoid(contrast)
    seeds = _normalised(rises**4 * presence * judgement.weights)
    rivals = _normalised((1 - rises) ** 4 * presence * judgement.weights)
    return (
        CONTRAST * contrast * presence
        + KINSHIP * seeds @ judgement.affinities
        + IDENTITY * unit_rows(judgement.identities) @ unit_rows(seeds @ judgement.identities)
        - RIVALRY * np.maximum(rivals @ judgement.affinities, 0)
        + BIAS
    )


def _scan(sampler: Sampler, passages: Sequence[range], detectors: Sequence[_Detector]) -> Iterator[np.ndarray]:
    """The labels' levels through each passage, (labels, frames)."""
    bands = sampler.bands
    runs = [block_runs(sampler.recording, sampler.framing, frames=passage) for passage in passages]
    starts = [passage.start for passage in passages]

    def measure(block: Block) -> tuple[int, np.ndarray]:
        passage = int(np.searchsorted(starts, block.frames.start, "right")) - 1
        return passage, detectors[passage].levels(bands.power(block.steadied().spectra()))[:, block.own]

    measured = parallel_stream(measure, read_blocks(sampler.recording, sampler.framing, list(chain(*runs))))
    for _, pieces in groupby(measured, key=lambda piece: piece[0]):
        yield np.hstack([levels for _, levels in pieces])


def _strengths(levels: np.ndarray, example_levels: np.ndarray) -> np.ndarray:
    """Whether each label is loud enough to last, and to begin, (2, labels, frames)."""
    smoothed = _smoothed(levels, SMOOTHING)
    example = example_levels[:, None]
    quiet = OVER_QUIET * np.quantile(smoothed, QUIET, axis=1, keepdims=True)
    to_last = np.minimum(np.maximum(LASTS * example, quiet), example / 2)
    to_begin = np.minimum(np.maximum(BEGINS * example, 2 * quiet), example)
    return np.array([smoothed > to_last, (smoothed > to_begin) & (levels > to_last)])


def _spans(lasts: np.ndarray, begins: np.ndarray) -> list[tuple[int, int]]:
    """Hysteresis: the first and last frames of each stretch that `lasts`, if it `begins` anywhere."""
    edges = np.flatnonzero(np.diff(lasts, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(first, stop - 1) for first, stop in edges if begins[first:stop].any()]


def _as_marks(spans: Sequence[Sequence[float]], examples: Sequence[Mark], most: int) -> list[Mark]:
    """The spans and the examples together, over the examples' frequencies. The shortest pauses are bridged."""
    starts, ends = np.array(sorted([*map(tuple, spans), *((mark.start, mark.end) for mark in examples)])).T
    ends = np.maximum.accumulate(ends)
    pauses = starts[1:] - ends[:-1]
    longest = np.argsort(-pauses, kind="stable")[: most - 1]
    cuts = np.sort(longest[pauses[longest] >= PAUSE])
    low = min(mark.low for mark in examples)
    high = max(mark.high for mark in examples)
    kept = zip(starts[[0, *cuts + 1]].tolist(), ends[[*cuts, -1]].tolist(), strict=True)
    return [Mark(start, end, low, high) for start, end in kept]


def _smoothed(values: np.ndarray, frames: int) -> np.ndarray:
    """The running mean along the last axis, over an odd number of frames."""
    if not values.size:
        return values
    padding = [(0, 0)] * (values.ndim - 1) + [(frames // 2, frames // 2)]
    return sliding_window_view(np.pad(values, padding, "symmetric"), frames, axis=-1).mean(axis=-1)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() + 1e-30)
