"""The first pass with marks."""

from ...spatial import Nowhere
from ..gate import Gate
from ..model import Model
from ..passages import Survey
from ..request import Request
from ..sampling import RECORDING_FRAMES, Sampler
from . import context
from .learner import MarkedLearner
from .spotting import spot


def learn_marked(survey: Survey, request: Request) -> Model:
    recording = survey.recording
    framing = survey.framing
    marks = request.marks.within(recording)
    if request.everywhere:
        marks = spot(survey, marks, request.settings)

    places = Nowhere()
    sampler = Sampler(recording, framing, places)
    bands = sampler.bands
    gates = {name: Gate.of(marks[label], recording, framing, bands) for label, name in request.label_names.items()}
    own = context.own_frames(survey, list(gates.values()), survey.frames, RECORDING_FRAMES)
    contrast = context.contrasting_frames(survey, list(gates.values()), survey.frames, own)
    (samples,) = sampler.read([context.as_runs(context.union([own, contrast]))])
    rests = request.k and request.k - len(request.named)
    learned = MarkedLearner(request, survey, sampler, 0, samples[0], gates).learn(rests)
    return Model(
        recording.sr, framing, bands, places, tuple(learned.layers), request.names(learned.sources), marks=marks
    )
