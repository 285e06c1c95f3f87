"""A first look at stretches of a recording: was it made in a room, and are its sounds steady?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...compute.threads import parallel_stream
from ...io import Recording
from ...signal.stft import Framing
from .microphones import Microphones, spread
from .model import Room
from .survey import Candidates, survey, survey_framing, survey_spectra

Span = tuple[int, int]  # of samples

SURVEYED_MICROPHONES = 8
OUT_OF_PHASE = 0.15  # of the onsets: more than pan pots and a reverb make
STEADY = 0.3  # the correlation of a spectrum's fine structure with that 1.5 windows later: less in speech
LAG = 3  # half windows
PARTIALS_HZ = (40, 2000)
ENVELOPE_HZ = 120  # what is smoother than this is no fine structure


@dataclass(frozen=True, eq=False)
class Visit:
    """A recording, the `spans` of it that were looked at, and what they showed."""

    recording: Recording
    spans: Sequence[Span]
    room: Room
    candidates: Candidates
    in_phase: bool  # as pan pots leave the channels
    steady: bool  # as the notes of instruments are. Too few frames then differ for the bins to be aligned.


def visit_room(recording: Recording, spans: Sequence[Span]) -> Visit | None:
    """The room that `recording` was made in, judged by `spans` of it. None if its channels show no room."""
    sr = recording.sr
    spans = [(start, stop) for start, stop in spans if stop - start >= survey_framing(sr).n_fft]
    if recording.channels < 2 or not spans:
        return None
    microphones = Microphones.find(read_spans(recording, spans, lambda audio: audio))
    if microphones is None:
        return None
    surveyed = spread(microphones.distinct, SURVEYED_MICROPHONES)
    pieces = read_spans(recording, spans, lambda audio: survey_spectra(microphones.levelled(audio)[surveyed], sr))
    candidates = survey(list(pieces))
    if candidates is None:
        return None
    in_phase = candidates.out_of_phase < OUT_OF_PHASE
    if in_phase and candidates.count < 2:
        return None
    room = Room(sr, microphones)
    steady = _steadiness(recording, spans, room) > STEADY
    if in_phase and steady:  # a music production
        return None
    return Visit(recording, spans, room, candidates, in_phase, steady)


def read_spans[Result](
    recording: Recording, spans: Sequence[Span], use: Callable[[np.ndarray], Result]
) -> Iterator[Result]:
    """What `use` makes of each of the `spans` of `recording`, as if that peaked at one."""
    return parallel_stream(lambda audio: use(audio * recording.gain), recording.windows(spans))


def _steadiness(recording: Recording, spans: Sequence[Span], room: Room) -> float:
    from scipy.ndimage import uniform_filter1d

    n_fft = room.framing.n_fft
    framing = Framing(n_fft, n_fft // 2)
    partials = room.bins(*PARTIALS_HZ)

    def products(audio: np.ndarray) -> tuple[float, float]:
        spectra = framing.analyse(room.microphones.levelled(audio)[:2])[..., partials]
        power = np.sum(np.abs(spectra) ** 2, axis=0)
        levels = np.log(power + 1e-4 * power.mean() + np.finfo(np.float32).tiny)
        fine = levels - uniform_filter1d(levels, round(ENVELOPE_HZ / room.bin_hz), axis=1)
        return np.sum(fine[LAG:] * fine[:-LAG]), np.sum(fine[LAG:] ** 2)

    widened = [(start - n_fft // 2, stop + n_fft // 2) for start, stop in spans]
    lasting, total = np.sum(list(read_spans(recording, widened, products)), axis=0)
    return float(lasting / (total + 1e-9))
