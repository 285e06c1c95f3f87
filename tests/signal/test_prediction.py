"""Carrying audio on past its end."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from audiosep.signal.prediction import continuation


@given(st.floats(0.01, 0.45), st.floats(0, 6))
def test_a_tone_goes_on(frequency, phase):
    tone = np.sin(2 * np.pi * frequency * np.arange(1030) + phase)[None]
    np.testing.assert_allclose(continuation(tone[:, :1000], 30), tone[:, 1000:], atol=0.015)


@given(st.integers(1, 300), st.integers(1, 500), st.sampled_from([0, 1e-30, 1, 1e30]))
def test_nothing_grows_past_its_own_peak(length, count, level):
    audio = level * np.random.default_rng(length).standard_normal((2, length)).cumsum(axis=1)
    further = continuation(audio, count)
    assert further.shape == (2, count)
    assert np.abs(further).max() <= np.abs(audio).max()
