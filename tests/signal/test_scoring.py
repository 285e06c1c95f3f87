import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audiosep import InputError, score, si_sdr


@given(st.integers(0, 999), st.floats(0.01, 100), st.sampled_from([-1e-6, 1, 1e6]))
def test_si_sdr_is_the_published_formula_at_any_level(seed, noise_level, gain):
    reference, noise = np.random.default_rng(seed).standard_normal((2, 200))
    estimate = reference + noise_level * noise
    target = reference * (estimate @ reference) / (reference @ reference)
    expected = 20 * np.log10(np.linalg.norm(target) / np.linalg.norm(estimate - target))
    assert si_sdr(reference, gain * estimate) == pytest.approx(expected, abs=1e-6)


def test_spare_estimates_are_left_unmatched():
    a, b, c = np.eye(3)
    assert score([a, b], [c, b + c / 9, a + c / 9]).order.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("estimates", "message"), [([[1.0, 0.0]], "match them"), (np.eye(3), "match them"), ([[np.nan, 0], [0, 1]], "NaN")]
)
def test_estimates_that_cannot_be_scored_are_refused(estimates, message):
    with pytest.raises(InputError, match=message):
        score(np.eye(2), estimates)
