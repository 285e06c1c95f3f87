"""The first pass with marks."""

from dataclasses import dataclass, replace
from functools import cached_property

from ...marks import Marks
from ...signal.bands import Bands
from ...spatial import Evidence, Nowhere, Panned, Places, find_places
from .. import refinement
from ..gate import Gate
from ..layer import Layer
from ..learner import Learned
from ..model import Model
from ..passages import Survey
from ..progress import Progress, part_of
from ..request import Request
from ..sampling import RECORDING_FRAMES, Sample, Sampler
from . import context
from .hearing import Hearing
from .learner import MarkedLearner
from .panning import owners_of_places, whole_layer
from .spotting import spot

SEARCH_SHARE = 0.7  # of the work, for showing progress


def learn_marked(survey: Survey, request: Request, progress: Progress) -> Model:
    marks = request.marks.within(survey.recording)
    heard: dict[range, Hearing] = {}
    if request.everywhere:
        marks, heard = spot(survey, marks, request.settings, part_of(progress, 0, SEARCH_SHARE))
        progress = part_of(progress, SEARCH_SHARE, 1)
    guide = _Guide(survey, request, marks)
    return guide.by_direction() or guide.by_timbre(heard, progress)


@dataclass(frozen=True, eq=False)
class _Guide:
    survey: Survey
    request: Request
    marks: Marks  # that the sources are held to

    def by_direction(self) -> Model | None:
        """None unless it is a panned mix with a direction for each label, and only the labels are asked for."""
        request = self.request
        sources = len(self._gates) + 1
        if request.k != sources or request.dictionaries or request.stems or request.settings.rank:
            return None
        panned = Panned.fit(self._evidence)
        if not panned or not panned.is_dry:
            return None
        samples = self._samples(panned)
        owners = owners_of_places(samples, list(self._gates.values()))
        if owners is None:
            return None
        layers = [
            whole_layer(place, self.survey.frames, sample, owner, sources, request.settings)
            for place, (sample, owner) in enumerate(zip(samples, owners, strict=True))
        ]
        return self._model(panned, Learned(layers, sources))

    def by_timbre(self, heard: dict[range, Hearing], progress: Progress) -> Model:
        """Any room then sharpens the sources."""
        request = self.request
        places = find_places(self._evidence, request.k, is_blind=False)
        (sample,) = self._samples(places)
        learner = MarkedLearner(request, self.survey, self._sampler(places), 0, sample, self._gates, heard, progress)
        rests = request.k and request.k - len(request.named)
        return self._model(places, learner.learn(rests))

    @cached_property
    def _evidence(self) -> Evidence:
        survey = self.survey
        return Evidence(survey.recording, survey.framing, survey.runs(survey.frames, RECORDING_FRAMES))

    @cached_property
    def _bands(self) -> Bands:
        return self._sampler(Nowhere()).bands

    @cached_property
    def _gates(self) -> dict[str, Gate]:
        """By the name of their source."""
        return {
            name: Gate.of(self.marks[label], self.survey.recording, self.survey.framing, self._bands)
            for label, name in self.request.label_names.items()
        }

    def _sampler(self, places: Places) -> Sampler:
        return Sampler(self.survey.recording, self.survey.framing, places)

    def _samples(self, places: Places) -> list[Sample]:
        frames = context.recording_frames(self.survey, list(self._gates.values()))
        return next(self._sampler(places).read([context.as_runs(frames)]))

    def _model(self, places: Places, learned: Learned) -> Model:
        layers = tuple(map(self._gated, learned.layers))
        names = self.request.names(learned.sources)
        return Model(
            self.survey.recording.sr, self.survey.framing, self._bands, places, layers, names, marks=self.marks
        )

    def _gated(self, layer: Layer) -> Layer:
        by_source = {self.request.named.index(name): gate for name, gate in self._gates.items()}
        gates = [by_source.get(source) for source in layer.routing.of_groups.tolist()]
        near = [None if gate is None else gate.during(layer.frames, refinement.MARGIN) for gate in gates]
        return replace(layer, gates=tuple(near) if any(gate is not None for gate in near) else ())
