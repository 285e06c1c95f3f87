"""Learning the layers of one place: which fits to run, on which passages, and how to group their components."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compute.threads import parallel_stream
from .bank import Bank
from .drafting import Draft
from .fitting import blind, known
from .grouping import Components, Grouping, by_kind, by_timbre, judge
from .layer import Layer
from .passages import Survey
from .refinement import suits_refiner
from .request import Request
from .sampling import PASSAGE_FRAMES, Sample, Sampler

USUAL_SOURCES = 3  # that fits are planned for, while the number is not known
NAMING_RANK = 24  # components are enough to tell a lone sound's kind
NAMING_FRAMES = 384


class Learned(NamedTuple):
    layers: list[Layer]
    sources: int  # they are numbered from zero
    shares: np.ndarray | None = None  # of the energy, for those that were grouped


@dataclass(frozen=True, eq=False)
class Learner:
    request: Request
    survey: Survey
    sampler: Sampler
    place: int
    sample: Sample  # of the whole recording

    def learn(self, k: int | None) -> Learned:
        """With `k` sources, or as many as are found."""
        request = self.request
        settings = request.settings
        if request.dictionaries:
            return self._around_dictionaries(k)
        if k and request.is_blind:
            if k == 1 and not settings.rank:
                return self._alone()
            if bank := self._one_component_each(k):
                return Learned([self._draft((bank,)).layer(self.place, np.eye(k), is_refined=False)], k)
        return self._grouped(self._blind_drafts(k), k)

    def _alone(self) -> Learned:
        """One source needs no masks, only a guess at its kind."""
        fitter = self.request.settings.fitter
        layer = self._draft((blind.fit_lone(self.sample, fitter),)).layer(self.place, np.ones((1, 1)), is_refined=False)
        excerpt = self.sample.loudest(NAMING_FRAMES)
        judgement = judge(Components.pooled(excerpt, blind.fit_many(excerpt, 1, NAMING_RANK, fitter)), k=None)
        return Learned([replace(layer, kinds=judgement.kinds_of(np.ones((1, NAMING_RANK))))], 1)

    def _one_component_each(self, k: int) -> Bank | None:
        """The classic method, where it is asked for or is enough."""
        settings = self.request.settings
        if settings.rank not in (None, k):
            return None
        bank = blind.fit_one_each(self.sample, k, settings.fitter)
        if bank is None and settings.rank:
            (bank,) = blind.fit_many(self.sample, k, k, settings.fitter)
        return bank

    def _blind_drafts(self, k: int | None) -> list[Draft]:
        settings = self.request.settings

        def draft(passage: range, sample: Sample, told: int | None) -> Draft:
            banks = blind.fit_many(sample, k or USUAL_SOURCES, settings.rank, settings.fitter)
            return Draft(passage, banks, mean_level(sample), judge(Components.pooled(sample, banks), told))

        passages = [self.survey.frames] if settings.rank else self.survey.passages()
        if len(passages) == 1:
            return [draft(passages[0], self.sample, told=k if self.request.is_blind else None)]
        choices = [self.survey.runs(passage, PASSAGE_FRAMES) for passage in passages]
        samples = (by_place[self.place] for by_place in self.sampler.read(choices))
        # Not every sound need be in every passage.
        return list(parallel_stream(lambda pair: draft(*pair, told=None), zip(passages, samples, strict=True)))

    def _around_dictionaries(self, k: int | None) -> Learned:
        settings = self.request.settings
        dictionaries = list(self.request.dictionaries.values())
        unknown = k - len(dictionaries) if k else None
        planned = k or len(dictionaries) + USUAL_SOURCES
        bank, sizes = known.fit_known(self.sample, dictionaries, planned, settings.rank, settings.fitter)
        draft = replace(self._draft((bank,)), dictionary_sizes=sizes, exponent=known.EXPONENT)
        free_rank = bank.rank - sum(sizes)
        if unknown in (0, 1, free_rank) and not self.request.stems:  # there is nothing to decide
            free = np.ones((1, free_rank)) if unknown == 1 else np.eye(free_rank)
            return Learned([draft.layer(self.place, free, self._is_refined(planned))], planned)
        judgement = judge(Components.last_of(self.sample, bank, free_rank), unknown)
        return self._grouped([replace(draft, judgement=judgement)], unknown)

    def _grouped(self, drafts: list[Draft], k: int | None) -> Learned:
        """`k` counts the sources that the free components make."""
        stems = self.request.stems
        grouping: Grouping = partial(by_kind, stems) if stems else by_timbre
        judgements = [draft.judgement for draft in drafts if draft.judgement]
        memberships = grouping(judgements, k, np.random.default_rng(self.request.settings.seed))
        sources = len(self.request.dictionaries) + len(memberships[0])
        pairs = zip(drafts, memberships, strict=True)
        layers = [draft.layer(self.place, free, self._is_refined(sources), stems) for draft, free in pairs]
        shares = [free @ judgement.energies for free, judgement in zip(memberships, judgements, strict=True)]
        return Learned(layers, sources, np.mean(shares, axis=0))

    def _draft(self, banks: tuple[Bank, ...]) -> Draft:
        return Draft(self.survey.frames, banks, mean_level(self.sample))

    def _is_refined(self, sources: int) -> bool:
        return suits_refiner(self.survey.framing, self.survey.recording.sr, sources)


def mean_level(sample: Sample) -> float:
    return max(float(sample.power.mean(dtype=float)), 1e-20)
