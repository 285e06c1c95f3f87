"""Separating with dictionaries."""

import numpy as np
import pytest

import audiosep
from audiosep import separate

from support import SAMPLES, sample

SR = 8000
TIME = np.arange(2 * SR) / SR


@pytest.mark.parametrize("sr", [8000, 22_050, 48_000])
def test_a_dictionary_finds_its_sound_at_any_rate(sr, tmp_path):
    from scipy.signal import resample_poly

    mix, truth, native = sample("mix")
    example = resample_poly(audiosep.load(SAMPLES / "examples/flute.flac")[0], sr, native)
    audiosep.learn(example, sr).save(tmp_path / "flute")
    result = separate(mix, native, dictionaries={"flute": audiosep.Dictionary.load(tmp_path / "flute")})
    assert result.names == ["flute", "rest"]
    assert audiosep.si_sdr(truth[2], result.sources[0]) > audiosep.si_sdr(truth[2], mix) + 6


def test_dictionaries_keep_their_order_and_a_larger_k_learns_the_rest():
    _, truth, sr = sample("mix")
    first, second = np.split(truth, 2, axis=1)
    known = {"drums": audiosep.learn(first[1], sr), "bass": audiosep.learn([first[0, :sr], first[0, sr:]], sr)}
    result = separate(second.sum(axis=0), sr, 4, dictionaries=known)
    scores = audiosep.score(second[[1, 0, 2, 3]], result.sources)
    assert result.names == ["drums", "bass", "rest_1", "rest_2"]
    assert scores.order[:2].tolist() == [0, 1]
    assert scores.gain.mean() > 7


def test_twenty_dictionaries_each_find_their_own_sound():
    calls = np.array([np.sin(2 * np.pi * 200 * 1.16**n * TIME) * np.sin((3 + n) * TIME) ** 2 for n in range(20)])
    known = {f"bird {n}": audiosep.learn(call, SR) for n, call in enumerate(calls)}
    scores = audiosep.score(calls, separate(calls.sum(axis=0), SR, dictionaries=known).sources)
    assert scores.order.tolist() == list(range(20))
