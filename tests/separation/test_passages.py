"""Long recordings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

import audiosep
from audiosep import separate
from audiosep.io import Recording
from audiosep.separation.passages import LONGEST, STEP, Survey
from audiosep.signal.stft import Framing

from support import duet, sample

SR = 8000


def test_a_long_recording_has_no_seams_and_keeps_its_sources():
    truth = duet(seconds=240)
    sources = separate(truth.sum(axis=0), SR).sources
    errors = (sources[audiosep.score(truth, sources).order] - truth).reshape(2, 48, -1)
    assert (errors**2).mean(axis=-1).max() < 0.05 * (truth**2).mean(axis=1).min()
    assert np.abs(errors).max(axis=-1).max() < 2 * np.median(np.abs(errors).max(axis=-1))


def test_a_sound_that_comes_once_late_in_an_hour_is_not_lost():
    sr = 4000
    truth = np.pad(duet(3600, sr), ((0, 1), (0, 0)))
    call = slice(3563 * sr, 3567 * sr)
    truth[2, call] = 0.3 * np.sin(2 * np.pi * 1500 * np.arange(4 * sr) / sr) * np.hanning(4 * sr)
    sources = separate(truth.sum(axis=0), sr, 3).sources
    assert audiosep.score(truth[:, call], sources[:, call]).si_sdr[2] > 10


@given(st.floats(0.01, 200), st.integers(0, 9))
def test_passages_follow_each_other_and_none_is_long(seconds, seed):
    audio = np.random.default_rng(seed).standard_normal(round(seconds * 2000))
    survey = survey_of(audio, 2000)
    passages = survey.passages()
    assert [frame for passage in passages for frame in passage] == list(survey.frames)
    assert max(map(len, passages)) < (LONGEST + 1) * STEP


def test_a_cut_falls_where_the_sound_changes():
    audio = np.r_[duet(7)[0], duet(11)[1]]
    survey = survey_of(audio, SR)
    _, second = survey.passages()
    assert second.start * survey.framing.hop_length / SR == pytest.approx(7, abs=0.25)


def test_the_number_of_passages_is_bounded():
    assert len(survey_of(np.random.default_rng(0).standard_normal(3600 * 200), 200).passages()) < 120


def test_a_source_keeps_its_file_while_the_music_changes():
    _, (_, drums, flute, _), sr = sample("mix")
    pieces = [resample_poly(np.array([drums, flute]), 12, speed, axis=1) for speed in (12, 15, 10, 13)]
    truth = np.hstack(pieces)
    sources = separate(truth.sum(axis=0), sr).sources
    sources = sources[audiosep.score(truth, sources).order]
    ends = np.cumsum([piece.shape[1] for piece in pieces])[:-1]
    for piece, separated in zip(pieces, np.split(sources, ends, axis=1), strict=True):
        assert min(map(audiosep.si_sdr, piece, separated, strict=True)) > 9


def survey_of(audio, sr):
    return Survey(Recording.from_array(audio, sr)[0], Framing.choose(sr))
