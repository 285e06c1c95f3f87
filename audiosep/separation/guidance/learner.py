"""Learning the layers of one place, in which marked sounds are heard."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...compute.threads import parallel_stream
from ..drafting import Draft
from ..gate import Gate
from ..grouping import Grouping, Judgement, by_kind, by_timbre
from ..grouping.counting import typical_count
from ..layer import Layer
from ..learner import USUAL_SOURCES, Learned, Learner
from ..progress import Progress, reported
from ..sampling import PASSAGE_FRAMES, Sample
from . import context
from .evidence import FEWEST_FRAMES, LEAST, by_marks, log_odds
from .hearing import Hearing
from .panning import whole_layer
from .talkers import among_talkers, find_talkers


@dataclass(frozen=True, eq=False)
class MarkedLearner(Learner):
    """Its sources are the request's named ones, and then the rests."""

    gates: Mapping[str, Gate]  # by the name of their source
    heard: Mapping[range, Hearing]  # passages that have been fitted already
    progress: Progress

    def learn(self, k: int | None) -> Learned:
        """With `k` rests, or as many as are found."""
        request = self.request
        is_one_fit = request.dictionaries or request.settings.rank
        passages = [self.survey.frames] if is_one_fit else context.passages(self.survey)
        is_all_rest = k == 1 and not request.stems and not request.dictionaries
        idle = [passage for passage in passages if is_all_rest and not self._is_marked(passage)]
        busy = [passage for passage in passages if passage not in idle]

        hearings = list(reported(self._hearings(busy, k), len(busy), self.progress))
        judgements = [hearing.judgement for hearing in hearings]
        memberships = self._memberships(judgements, self._by_marks(hearings), k)
        layers = [self._layer(hearing.draft, free) for hearing, free in zip(hearings, memberships, strict=True)]
        if idle:
            rest = len(request.named)
            all_rest = whole_layer(self.place, idle[0], self.sample, rest, rest + 1, request.settings)
            layers += [replace(all_rest, frames=passage) for passage in idle]
        layers.sort(key=lambda layer: layer.frames.start)
        return Learned(layers, len(request.dictionaries) + len(memberships[0]))

    def _is_marked(self, passage: range) -> bool:
        return any(gate.during(passage) for gate in self.gates.values())

    @cached_property
    def _guided(self) -> list[str]:
        """The labels whose marks tell them from the rest. Any others are marked all over."""
        frames = self.sample.frames
        bands = len(self.sample.bands)
        is_told = {
            name: np.count_nonzero(~self.gates[name].nears(frames, context.GUARD)) >= FEWEST_FRAMES
            or not self.gates[name].at(frames, bands).any(axis=1).all()
            for name in self.request.marked
        }
        return [name for name in self.request.marked if is_told[name]]

    def _hearings(self, passages: list[range], rests: int | None) -> Iterator[Hearing]:
        gates = list(self.gates.values())
        if passages == [self.survey.frames]:
            known = self._known(passages[0], self.sample.frames)
            yield known or self._hear(rests, passages[0], self.sample)
            return
        owns = {passage: context.own_frames(self.survey, gates, passage, PASSAGE_FRAMES) for passage in passages}
        new = [passage for passage in passages if not self._known(passage, owns[passage])]
        borrowed = [context.contrasting_frames(self.survey, gates, passage, owns[passage]) for passage in new]
        samples = context.read_samples(self.sampler, self.place, [owns[passage] for passage in new], borrowed)
        fitted = parallel_stream(lambda pair: self._hear(rests, *pair), zip(new, samples, strict=True))
        for passage in passages:
            yield next(fitted) if passage in new else self.heard[passage]

    def _known(self, passage: range, frames: np.ndarray) -> Hearing | None:
        hearing = self.heard.get(passage)
        return hearing if hearing and hearing.covers(frames) and not self.request.dictionaries else None

    def _hear(self, rests: int | None, passage: range, sample: Sample) -> Hearing:
        absent = sum(not self.gates[name].during(passage) for name in self._guided)
        sources = len(self.request.named) - absent + (rests or USUAL_SOURCES)
        if self.request.dictionaries:
            return Hearing.around_dictionaries(passage, sample, sources, self.request)
        return Hearing.blind(passage, sample, sources, self.request.settings)

    def _by_marks(self, hearings: Sequence[Hearing]) -> list[np.ndarray]:
        """For each passage, (guided labels + 1, components)."""
        gates = [self.gates[name] for name in self._guided]
        memberships = [by_marks(hearing.judgement, log_odds(hearing.magnitudes, gates)) for hearing in hearings]
        if talkers := find_talkers(hearings, memberships, gates):
            return [among_talkers(*pair, gates, talkers) for pair in zip(hearings, memberships, strict=True)]
        return memberships

    def _memberships(
        self, judgements: Sequence[Judgement], marked: Sequence[np.ndarray], rests: int | None
    ) -> list[np.ndarray]:
        """For each passage, (stems + labels + rests, components). What the marks leave is grouped as without them."""
        request = self.request
        stems = len(request.stems)
        unguided = [name for name in request.marked if name not in self._guided]
        leftovers = [np.maximum(membership[-1], LEAST) for membership in marked]
        others = [
            replace(judgement, weights=judgement.weights * left)
            for judgement, left in zip(judgements, leftovers, strict=True)
        ]
        rests = rests or max(typical_count(others) - stems - len(request.marked), 1)
        grouping: Grouping = partial(by_kind, request.stems) if stems else by_timbre
        splits = grouping(others, stems + len(unguided) + rests, np.random.default_rng(request.settings.seed))
        splits = [split * left for split, left in zip(splits, leftovers, strict=True)]

        # Nothing says which sound is meant by a label that is marked all over, so it gets the loudest.
        energies = np.sum([split @ other.energies for split, other in zip(splits, others, strict=True)], axis=0)
        loudest_first = stems + np.argsort(-energies[stems:], kind="stable")
        memberships = []
        for guided, split in zip(marked, splits, strict=True):
            rows = dict(zip(self._guided, guided, strict=False))
            rows |= dict(zip(unguided, split[loudest_first], strict=False))
            labels = [rows[name] for name in request.marked]
            membership = np.array([*split[:stems], *labels, *split[loudest_first[len(unguided) :]]])
            if not membership[-rests:].any():
                membership[-rests] = LEAST
            memberships.append(membership)
        return memberships

    def _layer(self, draft: Draft, free: np.ndarray) -> Layer:
        groups = len(self.request.dictionaries) + int(free.any(axis=1).sum())
        return draft.layer(self.place, free, self._is_refined(groups), self.request.stems)
