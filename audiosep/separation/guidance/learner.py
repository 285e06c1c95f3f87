"""Learning the layers of one place, in which marked sounds are heard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...compute.threads import parallel_stream
from .. import refinement
from ..drafting import Draft
from ..fitting import blind, known
from ..gate import Gate
from ..grouping import Components, Grouping, Judgement, by_kind, by_timbre, judge
from ..grouping.counting import typical_count
from ..layer import Layer
from ..learner import USUAL_SOURCES, Learned, Learner, mean_level
from ..sampling import PASSAGE_FRAMES, Sample
from . import context
from .evidence import FEWEST_FRAMES, by_marks, log_odds

LEAST = 1e-6  # of each component stays with the rest, which takes what gates shut out


class _Judged(NamedTuple):
    draft: Draft
    judgement: Judgement
    marked: np.ndarray  # (labels + 1, components), from `by_marks`


@dataclass(frozen=True, eq=False)
class MarkedLearner(Learner):
    """Its sources are the request's named ones, and then the rests."""

    gates: Mapping[str, Gate]  # by the name of their source

    def learn(self, k: int | None) -> Learned:
        """With `k` rests, or as many as are found."""
        passages = context.passages(self.survey)
        if self.request.dictionaries or self.request.settings.rank:
            passages = [self.survey.frames]
        is_all_rest = k == 1 and not self.request.stems and not self.request.dictionaries
        idle = [passage for passage in passages if is_all_rest and not self._is_marked(passage)]
        busy = [passage for passage in passages if passage not in idle]

        judged = self._judged(busy, k)
        memberships = self._memberships(judged, k) if judged else []
        layers = [self._layer(each.draft, free) for each, free in zip(judged, memberships, strict=True)]
        layers += [self._unfitted(passage, source=len(self.request.named)) for passage in idle]
        layers.sort(key=lambda layer: layer.frames.start)
        sources = len(self.request.dictionaries) + len(memberships[0]) if judged else len(self.request.named) + 1
        return Learned(layers, sources)

    def learn_whole(self, name: str) -> Learned:
        """For a place that holds this label's sound and no other."""
        return Learned(
            [self._unfitted(self.survey.frames, self.request.named.index(name))], len(self.request.named) + 1
        )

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

    def _judged(self, passages: list[range], rests: int | None) -> list[_Judged]:
        if passages == [self.survey.frames]:
            return [self._judge(rests, passages[0], self.sample)]
        gates = list(self.gates.values())
        owns = [context.own_frames(self.survey, gates, passage, PASSAGE_FRAMES) for passage in passages]
        borrowed = list(map(partial(context.contrasting_frames, self.survey, gates), passages, owns))
        samples = context.read_samples(self.sampler, self.place, owns, borrowed)
        return list(parallel_stream(lambda pair: self._judge(rests, *pair), zip(passages, samples, strict=True)))

    def _judge(self, rests: int | None, passage: range, sample: Sample) -> _Judged:
        request = self.request
        settings = request.settings
        gates = [self.gates[name] for name in self._guided]
        is_heard = np.array([bool(gate.during(passage)) for gate in gates], bool)
        absent = int(np.count_nonzero(~is_heard))
        planned = len(request.named) - absent + (rests or USUAL_SOURCES)
        if request.dictionaries:
            dictionaries = list(request.dictionaries.values())
            bank, sizes = known.fit_known(sample, dictionaries, planned, settings.rank, settings.fitter)
            draft = Draft(passage, (bank,), mean_level(sample), dictionary_sizes=sizes, exponent=known.EXPONENT)
            components = Components.last_of(sample, bank, bank.rank - sum(sizes))
        else:
            banks = blind.fit_many(sample, max(planned, USUAL_SOURCES), settings.rank, settings.fitter)
            draft = Draft(passage, banks, mean_level(sample))
            components = Components.pooled(sample, banks)
        judgement = judge(components, None)
        odds = np.where(is_heard[:, None], log_odds(components, gates), -np.inf)
        return _Judged(replace(draft, judgement=judgement), judgement, by_marks(judgement, odds))

    def _memberships(self, judged: Sequence[_Judged], rests: int | None) -> list[np.ndarray]:
        """For each passage, (stems + labels + rests, components). What the marks leave is grouped as without them."""
        request = self.request
        stems = len(request.stems)
        unguided = [name for name in request.marked if name not in self._guided]
        leftovers = [np.maximum(each.marked[-1], LEAST) for each in judged]
        others = [
            replace(each.judgement, weights=each.judgement.weights * left)
            for each, left in zip(judged, leftovers, strict=True)
        ]
        rests = rests or max(typical_count(others) - stems - len(request.marked), 1)
        grouping: Grouping = partial(by_kind, request.stems) if stems else by_timbre
        splits = grouping(others, stems + len(unguided) + rests, np.random.default_rng(request.settings.seed))
        splits = [split * left for split, left in zip(splits, leftovers, strict=True)]

        # Nothing says which sound is meant by a label that is marked all over, so it gets the loudest.
        energies = np.sum([split @ other.energies for split, other in zip(splits, others, strict=True)], axis=0)
        loudest_first = stems + np.argsort(-energies[stems:], kind="stable")
        memberships = []
        for each, split in zip(judged, splits, strict=True):
            rows = dict(zip(self._guided, each.marked, strict=False))
            rows |= dict(zip(unguided, split[loudest_first], strict=False))
            labels = [rows[name] for name in request.marked]
            membership = np.array([*split[:stems], *labels, *split[loudest_first[len(unguided) :]]])
            if not membership[-rests:].any():
                membership[-rests] = LEAST
            memberships.append(membership)
        return memberships

    def _layer(self, draft: Draft, free: np.ndarray) -> Layer:
        groups = len(self.request.dictionaries) + int(free.any(axis=1).sum())
        return self._gated(draft.layer(self.place, free, self._is_refined(groups), self.request.stems))

    def _unfitted(self, passage: range, source: int) -> Layer:
        """All goes to one source, as far as its gate allows."""
        membership = np.zeros((len(self.request.named) + 1, blind.LONE_RANK), np.float32)
        membership[-1] = LEAST
        membership[source] = 1
        return self._gated(replace(self._lone_draft, frames=passage).layer(self.place, membership, is_refined=False))

    @cached_property
    def _lone_draft(self) -> Draft:
        return self._draft((blind.fit_lone(self.sample, self.request.settings.fitter),))

    def _gated(self, layer: Layer) -> Layer:
        by_source = {self.request.named.index(name): gate for name, gate in self.gates.items()}
        gates = [by_source.get(source) for source in layer.routing.of_groups.tolist()]
        near = [None if gate is None else gate.during(layer.frames, refinement.MARGIN) for gate in gates]
        return replace(layer, gates=tuple(near) if any(gate is not None for gate in near) else ())
