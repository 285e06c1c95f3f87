"""The first pass with marks."""

from ...spatial import Evidence, find_places
from ..gate import Gate
from ..model import Model
from ..passages import Survey
from ..progress import Progress, part_of
from ..request import Request
from ..sampling import RECORDING_FRAMES, Sampler
from . import context
from .hearing import Hearing
from .learner import MarkedLearner
from .spotting import spot

SEARCH_SHARE = 0.7  # of the work, for showing progress


def learn_marked(survey: Survey, request: Request, progress: Progress) -> Model:
    recording = survey.recording
    framing = survey.framing
    marks = request.marks.within(recording)
    heard: dict[range, Hearing] = {}
    if request.everywhere:
        marks, heard = spot(survey, marks, request.settings, part_of(progress, 0, SEARCH_SHARE))
        progress = part_of(progress, SEARCH_SHARE, 1)

    evidence = Evidence(recording, framing, survey.runs(survey.frames, RECORDING_FRAMES))
    places = find_places(evidence, request.k, is_blind=False)
    sampler = Sampler(recording, framing, places)
    gates = {
        name: Gate.of(marks[label], recording, framing, sampler.bands) for label, name in request.label_names.items()
    }
    (samples,) = sampler.read([context.as_runs(context.recording_frames(survey, list(gates.values())))])
    rests = request.k and request.k - len(request.named)
    learned = MarkedLearner(request, survey, sampler, 0, samples[0], gates, heard, progress).learn(rests)
    names = request.names(learned.sources)
    return Model(recording.sr, framing, sampler.bands, places, tuple(learned.layers), names, marks=marks)
