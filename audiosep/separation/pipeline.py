"""The first pass, from a recording to its model: find the places, and learn the layers of each."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..io import Recording
from ..signal.blocks import thinned
from ..spatial import Evidence, Nowhere, Places, find_places
from .grouping.grouper import KINDS, MOST_COUNTED
from .guidance import learn_marked
from .learner import Learned, Learner
from .model import Model
from .passages import Survey
from .progress import Progress
from .request import Request
from .sampling import RECORDING_FRAMES, Sample, Sampler

MAX_FRAME = 1 << 22  # samples in one, over all channels
PREVIEW_FRAMES = 1024
PLAYED = 0.3  # the chance of being an instrument, over which a source is no talker
LEAKAGE = 0.15  # of the energy in a place: a fainter sound there is taken for one from another place


def learn_model(recording: Recording, request: Request, progress: Progress = None) -> Model:
    """`progress` is told of the work on marks, which may be long."""
    framing = request.settings.framing(recording.sr)
    if recording.channels * framing.n_fft > MAX_FRAME:
        most = MAX_FRAME // recording.channels
        raise InputError(f"n_fft is {framing.n_fft}, with {recording.channels} channels: give at most {most}")
    survey = Survey(recording, framing)
    if request.marks:
        return learn_marked(survey, request, progress)
    runs = survey.runs(survey.frames, RECORDING_FRAMES)

    if request.k == 1 or request.settings.rank:
        return _learn_layers(survey, request, Nowhere(), runs)
    places = find_places(Evidence(recording, framing, runs), request.k, request.is_blind)
    model = _learn_layers(survey, request, places, runs)
    if (ensemble := places.for_instruments()) and _is_music(model):
        return _learn_layers(survey, request, ensemble, runs)
    return model


def _is_music(model: Model) -> bool:
    """Whether timbre can tell the sources apart. Drums come and go as speech does, so a room can mistake them."""
    chances = model.kind_chances[:, [KINDS.index(kind) for kind in ("drums", "bass", "instrument")]]
    played = chances.sum(axis=1)
    talkers = np.count_nonzero(played < PLAYED)
    return bool(talkers <= 1 and played.mean() > PLAYED)


def _learn_layers(survey: Survey, request: Request, places: Places, runs: list[range]) -> Model:
    recording = survey.recording
    framing = survey.framing
    k = request.k or places.sources
    if k and 1 < k <= len(places):  # timbre has nothing left to separate
        runs = thinned(runs, PREVIEW_FRAMES)
    sampler = Sampler(recording, framing, places)
    (samples,) = sampler.read([runs])

    learners = [Learner(request, survey, sampler, place, sample) for place, sample in enumerate(samples)]
    if k:
        allotted = _allot(samples, places.nearness(framing), k)
        learned = [learner.learn(len(sources)) for learner, sources in zip(learners, allotted, strict=True)]
    else:
        learned = _counted(learners)
        ends = np.cumsum([place.sources for place in learned])
        allotted = [list(range(end - place.sources, end)) for place, end in zip(learned, ends, strict=True)]

    layers = [
        replace(layer, routing=layer.routing.renumbered(np.array(sources)))
        for place, sources in zip(learned, allotted, strict=True)
        for layer in place.layers
    ]
    names = request.names(max(map(max, allotted)) + 1)
    return Model(recording.sr, framing, sampler.bands, places, tuple(layers), names)


def _allot(samples: list[Sample], nearness: np.ndarray, k: int) -> list[list[int]]:
    """Each place's sources. Spare ones go to the strongest; if they run out, weak places join a neighbour."""
    strength = np.array([np.sum(sample.power**0.8, dtype=float) for sample in samples])  # energy overrates the bass
    leaders = np.argsort(-strength)[:k]
    nearness = nearness[:, leaders]
    nearness[leaders, np.arange(len(leaders))] = np.inf
    allotted = [[source] for source in nearness.argmax(axis=1).tolist()]
    for source in range(len(leaders), k):
        strength_a_source = strength / [len(sources) for sources in allotted]
        allotted[strength_a_source.argmax()].append(source)
    return allotted


def _counted(learners: list[Learner]) -> list[Learned]:
    """Each place with as many sources as it seems to hold, as far as the limit on their number allows."""
    learned = []
    spare = MOST_COUNTED - len(learners)
    for learner in learners:
        found = learner.learn(None)
        if len(learners) > 1 and found.shares is not None:
            substantial = int(np.count_nonzero(found.shares > LEAKAGE))
            count = max(min(substantial, spare + 1), 1)
            if count < found.sources or count == 1:
                found = learner.learn(count)
        spare -= found.sources - 1
        learned.append(found)
    return learned
