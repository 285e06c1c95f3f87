import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audiosep.signal.bands import Bands, regrid
from audiosep.signal.stft import Framing

rng = np.random.default_rng(0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_band_power_is_the_plain_sum(dtype):
    bands = Bands.widening(Framing(400, 100), 8000, resolution=10)
    spectra = (rng.standard_normal((2, 201, 7)) * (1 + 2j if np.dtype(dtype).kind == "c" else 1)).astype(dtype)
    expected = np.add.reduceat((abs(spectra) ** 2).mean(axis=0), bands.edges[:-1])
    np.testing.assert_allclose(bands.power(spectra.swapaxes(1, 2)), expected, rtol=1e-5)


@given(st.integers(2, 60), st.integers(1, 40))
def test_regridding_shares_each_bins_power_by_overlap(bins, bands):
    rng = np.random.default_rng(bins)
    magnitudes = rng.random((3, bins))
    edges_hz = np.sort(rng.uniform(-0.5, bins - 0.5, bands + 1)) * 10
    bin_starts = (np.arange(bins)[:, None] - 0.5) * 10
    overlaps = np.minimum(edges_hz[1:], bin_starts + 10) - np.maximum(edges_hz[:-1], bin_starts)
    expected = magnitudes**2 @ (overlaps.clip(min=0) / 10)
    np.testing.assert_allclose(regrid(magnitudes, 10, edges_hz) ** 2, expected, rtol=1e-5)


def test_above_its_range_a_spectrum_fades_like_one_over_frequency():
    wider = regrid(np.ones(100), 1, np.arange(401) - 0.5)
    np.testing.assert_allclose(wider[[50, 200, 399]], [1, 1 / 2, 1 / 4], rtol=0.01)
