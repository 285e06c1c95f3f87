"""Learning the places in a room, and who is at each."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...io import Recording
from .clustering import best_covariances, recognise
from .model import Room, Talkers
from .seating import Seating, Talk, find_seating, log_spectra
from .subspace import Subspace
from .survey import Candidates, survey_framing
from .visit import Visit, read_spans

FAINT = 0.05  # the novelty of a place that counts if it is asked for
UNMISTAKABLE = 0.5  # and of one that counts even if fewer are asked for
EVENNESS = 3  # of the places' shares in a random start
MOST_FRAMES = 768
MOST_BYTES = 160 << 20  # of the arrays that places are learned in
TIME_TO_MOVE = 15  # seconds: in less, nobody has talked enough from two places to be known in both
LISTENING_FRAMES = 32  # at a time, in the search for changes of seat
MOMENT = 2  # frames


def learn_talkers(visit: Visit, count: int | None) -> Talkers | None:
    """The talkers in `visit`: at most `count`, or with None as many as there are. None if they share one place."""
    places = _places(visit.candidates, count)
    if places < 2:
        return None
    room = visit.room
    centres, spectra = _sample(visit, places)
    subspace = Subspace.fit(spectra, room.axes(places))
    vectors = subspace.project(spectra)
    del spectra
    starts = [_activity(visit, places, centres)]
    if visit.candidates.novelties[places - 1] < UNMISTAKABLE:  # a mixture of two others may have passed for it
        starts.append(np.random.default_rng(0).dirichlet([EVENNESS] * places, len(centres)).astype(np.float32))
    covariances = best_covariances(vectors, starts, room.neighbourhoods)
    del vectors
    talkers = Talkers(room, subspace, covariances, Seating.fixed(places))
    has_spare_places = count is not None and places > count
    if has_spare_places or visit.recording.duration > TIME_TO_MOVE:
        return replace(talkers, seating=find_seating(*_listen(visit.recording, talkers), count))
    return talkers


def _places(candidates: Candidates, talkers: int | None) -> int:
    if talkers is None:
        return candidates.count
    faint = np.count_nonzero(candidates.novelties[:talkers] > FAINT)
    return int(max(faint, np.count_nonzero(candidates.novelties > UNMISTAKABLE)))


def _sample(visit: Visit, places: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres and the spectra of as many frames as memory allows, evenly through the spans."""
    room = visit.room
    n_fft = room.framing.n_fft
    floats = 4 * len(room.microphones.channels) + 2 * room.axes(places) + 6 * places  # for each point
    frames = min(MOST_BYTES // (4 * floats * room.framing.bins), MOST_FRAMES)
    hop = max(room.framing.hop_length, sum(stop - start for start, stop in visit.spans) // frames)
    centres = [np.arange(start + hop // 2, stop + hop // 2, hop) for start, stop in visit.spans]
    spans = [(span[0] - n_fft // 2, span[-1] + n_fft // 2) for span in centres]
    spectra = read_spans(visit.recording, spans, lambda audio: _spectra(room, audio, hop))
    return np.concatenate(centres), np.concatenate(list(spectra), axis=1)


def _spectra(room: Room, audio: np.ndarray, hop: int) -> np.ndarray:
    """The microphones' spectra under the room's window, every `hop` samples."""
    windows = sliding_window_view(room.microphones.levelled(audio), room.framing.n_fft, axis=1)
    return room.framing.analyse(windows[:, ::hop])[:, :, 0]


def _activity(visit: Visit, places: int, centres: np.ndarray) -> np.ndarray:
    """Each place's rough share, (frames, places), of the long frames around `centres`."""
    sr = visit.room.sr
    framing = survey_framing(sr)
    surveyed = [np.arange(start, stop - framing.n_fft + 1, framing.hop_length) for start, stop in visit.spans]
    onsets = np.concatenate(surveyed)[visit.candidates.frames] + framing.n_fft // 2
    lags = (centres[:, None] - onsets) / sr - 0.05  # a sound goes on after its onset
    activity = np.exp(-0.5 * (lags / 0.08) ** 2) @ visit.candidates.activity(places)
    activity += 0.05 * activity.mean() + 1e-9
    return (activity / activity.sum(axis=1, keepdims=True)).astype(np.float32)


def _listen(recording: Recording, talkers: Talkers) -> tuple[Talk, np.ndarray]:
    """The voice at each place through the whole recording, and the sample at which each moment starts."""
    room = talkers.room
    n_fft = room.framing.n_fft
    frame_seconds = n_fft / room.sr
    starts = np.arange(0, recording.length, MOMENT * n_fft)

    def listen(audio: np.ndarray) -> Talk:
        spectra = _spectra(room, audio, hop=n_fft)
        vectors = talkers.subspace.project(spectra)
        posteriors, _ = recognise(vectors, talkers.covariances, room.neighbourhoods)
        seconds = talkers.talking(vectors, posteriors) * frame_seconds
        power = np.sum(np.abs(spectra) ** 2, axis=0)[:, None] * posteriors[:, :, : room.framing.bins] ** 2
        voices = log_spectra(power, room.bin_hz) * seconds[:, :, None]
        return Talk(*(values.reshape(-1, MOMENT, *values.shape[1:]).sum(axis=1) for values in (seconds, voices)))

    edges = [*starts[:: LISTENING_FRAMES // MOMENT], starts[-1] + MOMENT * n_fft]
    heard = read_spans(recording, list(pairwise(edges)), listen)
    return Talk(*map(np.concatenate, zip(*heard, strict=True))), starts
