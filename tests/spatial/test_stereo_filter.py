import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audiosep.spatial.directions import Directions
from audiosep.spatial.stereo_filter import ROUNDS, split_by_direction


def plain_split(spectra, directions, n_fft):
    """The filter with ordinary matrices. Axes are (d)irections, (n) frames, (f) bins, and channels i and j."""
    x = spectra.transpose(1, 2, 0).astype(complex)  # (n, f, i)
    a = directions.steering(n_fft).transpose(0, 2, 1).astype(complex)  # (d, f, i)
    R = np.einsum("dfi,dfj->dfij", a, a.conj()) + directions.diffusion * np.eye(2)

    def inverse_covariance(v):
        return np.linalg.inv(np.einsum("dnf,dfij->nfij", v, R))

    power = (abs(x) ** 2).sum(axis=2)
    left_after_cancelling = power - abs(np.einsum("dfi,nfi->dnf", a.conj(), x)) ** 2
    nearness = (power / (left_after_cancelling + 1e-3 * power)) ** 2
    v = power * nearness / nearness.sum(axis=0)
    for _ in range(ROUNDS):
        inverse = inverse_covariance(v)
        posterior_mean = v * np.einsum("dfi,nfij,nfj->dnf", a.conj(), inverse, x)
        posterior_variance = v - v**2 * np.einsum("dfi,nfij,dfj->dnf", a.conj(), inverse, a).real
        deviation = np.sqrt(abs(posterior_mean) ** 2 + posterior_variance)
        spectrum = deviation.sum(axis=1, keepdims=True)
        loudness = deviation.sum(axis=2, keepdims=True)
        rank_one = spectrum * loudness / loudness.sum(axis=1, keepdims=True)
        v = deviation**1.5 * rank_one**0.5
    return np.einsum("dnf,dfij,nfjk,nfk->dinf", v, R, inverse_covariance(v), x)


def gaussian(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)


@given(st.integers(2, 5), st.integers(1, 12), st.integers(2, 300), st.sampled_from([1e-3, 0.01, 0.3]))
def test_the_kernel_agrees_with_plain_matrices(count, frames, n_fft, diffusion):
    rng = np.random.default_rng(n_fft)
    directions = Directions(rng.uniform(0, np.pi, count), rng.uniform(-5, 5, count), diffusion)
    spectra = gaussian(rng, 2, frames, n_fft // 2 + 1)
    images = split_by_direction(spectra, directions, n_fft)
    np.testing.assert_allclose(images, plain_split(spectra, directions, n_fft), atol=1e-5 / diffusion)
    np.testing.assert_allclose(images.sum(axis=0), spectra, atol=1e-5)


def test_two_directions_come_apart():
    directions = Directions(np.radians([20, 65]), np.array([0, 2.5]), diffusion=1e-4)
    sources = gaussian(np.random.default_rng(0), 2, 1, 20, 65)
    truth = directions.steering(128)[:, :, None, :] * sources
    images = split_by_direction(truth.sum(axis=0), directions, 128)
    assert np.linalg.norm(images - truth) < 0.02 * np.linalg.norm(truth)


@pytest.mark.parametrize("level", [0, 1e-30])
def test_silence_stays_silent(level):
    directions = Directions(np.radians([20, 45, 70]), np.zeros(3), diffusion=1e-3)
    images = split_by_direction(np.full((2, 3, 9), level, np.complex64), directions, 16)
    assert np.abs(images).max() <= 2 * level
