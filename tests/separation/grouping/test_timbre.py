"""Blind separation of the simple sounds that a newcomer tries first."""

from itertools import combinations

import numpy as np
import pytest

import audiosep

from support import sample


def sounds(names, sr, seconds=5):
    """The named sounds at equal level, (sounds, samples)."""
    time, rng = np.arange(seconds * sr) / sr, np.random.default_rng(0)

    def gate(period, offset):
        return np.clip(20 * np.sin(2 * np.pi * (time / period + offset)), 0, 1)

    recipes = {
        "low": np.sin(2 * np.pi * 300 * time) * gate(1.1, 0),
        "high": np.sin(2 * np.pi * 1250 * time) * gate(0.7, 0.3),
        "hum": np.sin(2 * np.pi * 440 * time),
        "chirp": np.sin(2 * np.pi * (600 + 2000 * time / seconds / 2) * time),
        "clicks": rng.standard_normal(len(time)) * np.exp(-500 * ((time + 0.3) % 0.43)),
        "bursts": rng.standard_normal(len(time)) * gate(1.3, 0.6),
        "hiss": rng.standard_normal(len(time)),
    }
    return np.float32([0.05 * recipes[name] / recipes[name].std() for name in names.split()])


def chords(pitches, sr):
    """Struck notes, all together and then in every pair, so that none is ever heard alone."""
    time = np.arange(sr) / sr
    bars = [pitches, *combinations(pitches, 2)]

    def note(pitch):
        hz = 440 * 2 ** ((pitch - 69) / 12)
        partials = [np.sin(2 * np.pi * h * hz * time) * np.exp(-(3 + h / 2) * time) / h for h in range(1, 7)]
        return 0.1 * sum(partials) * np.minimum(200 * time, 1)

    return np.float32([np.concatenate([note(pitch) * (pitch in bar) for bar in bars]) for pitch in pitches])


def separated(sources, sr, **options):
    return audiosep.separate(sources.sum(axis=0), sr, k=len(sources), **options).sources


def gains(sources, outputs):
    """Each source's gain in SI-SDR over the mixture, under the best matching."""
    return audiosep.score(sources, outputs).gain


@pytest.mark.parametrize("sr", [8000, 22050, 48000])
@pytest.mark.parametrize(
    ("names", "at_least"),
    [
        ("low high", 20),
        ("low chirp", 10),
        ("low bursts", 15),
        ("chirp clicks", 6),
        ("high chirp", 3),
        ("clicks bursts", 1),
        ("hum hiss", 3),
        ("low high clicks", 15),
        ("low chirp clicks bursts", 5),
    ],
)
def test_simple_sounds_come_apart_with_none_empty_or_copied(names, at_least, sr):
    sources = sounds(names, sr)
    outputs = separated(sources, sr)
    assert gains(sources, outputs).mean() > at_least
    assert outputs.std(axis=1).min() > sources.std() / 10
    assert np.triu(np.corrcoef(outputs), 1).max() < 0.8


@pytest.mark.parametrize("hop_length", [None, 96, 768, 1536])
def test_brief_sounds_are_learned_although_a_long_sample_skips_frames(hop_length):
    sources = sounds("low clicks", 16000, seconds=40)
    assert gains(sources, separated(sources, 16000, hop_length=hop_length)).min() > 12


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("pitches", [(57, 60, 73), (56, 60, 65), (55, 62, 66, 71)])
def test_notes_heard_only_in_chords_get_a_source_each(pitches, seed):
    sources = chords(pitches, 16000)
    assert gains(sources, separated(sources, 16000, seed=seed)).min() > 12


def test_piano_notes_get_a_source_each():
    _, sources, sr = sample("piano")
    assert gains(sources, separated(sources, sr)).min() > 12


@pytest.mark.parametrize("seed", range(3))
def test_each_instrument_of_a_band_gets_its_own_source(seed):
    _, sources, sr = sample("mix")
    assert gains(sources, separated(sources, sr, seed=seed)).min() > 5


def test_a_quiet_source_is_found_beside_a_loud_one_with_many_notes():
    _, (_, drums, flute, _), sr = sample("mix")
    sources = np.array([flute, drums / 4])
    assert gains(sources, separated(sources, sr)).min() > 3


@pytest.mark.parametrize("options", [{"loss": "kl"}, {"loss": "frobenius"}, {"rank": 12}, {"smoothness": 0}], ids=str)
def test_other_fits_are_grouped_too(options):
    sources = sounds("chirp clicks", 16000)
    assert gains(sources, separated(sources, 16000, **options)).mean() > 3


@pytest.mark.parametrize("sr", [8000, 44100])
def test_two_steady_tones_that_trade_loudness_come_apart(sr):
    time = np.arange(6 * sr) / sr
    swell = 0.8 * np.sin(2 * np.pi * 0.4 * time)
    sources = 0.1 * np.array(
        [(1 + swell) * np.sin(2 * np.pi * 440 * time), (1 - swell) * np.sin(2 * np.pi * 700 * time)]
    )
    assert gains(sources, separated(sources, sr)).min() > 15


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("seconds", [5, 30])
def test_an_offset_goes_to_the_loudest_source_however_the_groups_were_numbered(seconds, seed):
    sources = sounds("low chirp clicks", 8000, seconds) * np.float32([[1], [3], [1]])
    outputs = audiosep.separate(sources.sum(axis=0) + 0.01, 8000, k=3, seed=seed).sources
    np.testing.assert_allclose(outputs.mean(axis=1), [0.01, 0, 0], atol=1e-3)
