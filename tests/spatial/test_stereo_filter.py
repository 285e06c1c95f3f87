import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audiosep.signal.stft import Framing
from audiosep.spatial.directions import Directions
from audiosep.spatial.pooling import low_rank, pooled
from audiosep.spatial.stereo_filter import NMF_ITERATIONS, NMF_ROUNDS, ROUNDS, split_by_direction

from support import sample


def plain_split(spectra, directions, n_fft, nmf_bins):
    """The filter with ordinary matrices. Axes are (d)irections, (n) frames, (f) bins, and channels i and j."""
    x = spectra.transpose(1, 2, 0).astype(complex)  # (n, f, i)
    a = directions.steering(n_fft).transpose(0, 2, 1).astype(complex)  # (d, f, i)
    R = np.einsum("dfi,dfj->dfij", a, a.conj()) + directions.diffusion * np.eye(2)

    def inverse_covariance(v):
        return np.linalg.inv(np.einsum("dnf,dfij->nfij", v, R))

    def expected_deviation(v):
        inverse = inverse_covariance(v)
        posterior_mean = v * np.einsum("dfi,nfij,nfj->dnf", a.conj(), inverse, x)
        posterior_variance = v - v**2 * np.einsum("dfi,nfij,dfj->dnf", a.conj(), inverse, a).real
        return np.sqrt(abs(posterior_mean) ** 2 + posterior_variance)

    def low_bins(deviation):
        return np.float32(deviation[..., :nmf_bins].swapaxes(0, 1).copy())

    power = (abs(x) ** 2).sum(axis=2)
    left_after_cancelling = power - abs(np.einsum("dfi,nfi->dnf", a.conj(), x)) ** 2
    nearness = (power / (left_after_cancelling + 1e-3 * power)) ** 2
    v = power * nearness / nearness.sum(axis=0)
    for _ in range(ROUNDS):
        deviation = expected_deviation(v)
        spectrum = deviation.sum(axis=1, keepdims=True)
        loudness = deviation.sum(axis=2, keepdims=True)
        rank_one = spectrum * loudness / loudness.sum(axis=1, keepdims=True)
        v = deviation**1.5 * rank_one**0.5
    if nmf_bins:
        model = low_rank(low_bins(deviation), NMF_ITERATIONS)
        for _ in range(NMF_ROUNDS + 1):
            v[..., :nmf_bins] = pooled(low_bins(deviation), model, 0).swapaxes(0, 1)
            deviation = expected_deviation(v)
    return np.einsum("dnf,dfij,nfjk,nfk->dinf", v, R, inverse_covariance(v), x)


def gaussian(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)


@given(st.integers(2, 5), st.integers(1, 12), st.integers(2, 300), st.sampled_from([1e-3, 0.01, 0.3]), st.booleans())
def test_the_kernel_agrees_with_plain_matrices(count, frames, n_fft, diffusion, with_nmf):
    nmf_bins = 64 if with_nmf and n_fft >= 128 else 0
    rng = np.random.default_rng(n_fft)
    directions = Directions(rng.uniform(0, np.pi, count), rng.uniform(-5, 5, count), diffusion)
    spectra = gaussian(rng, 2, frames, n_fft // 2 + 1)
    images = split_by_direction(spectra, directions, n_fft, nmf_bins)
    np.testing.assert_allclose(images, plain_split(spectra, directions, n_fft, nmf_bins), atol=1e-5 / diffusion)
    np.testing.assert_allclose(images.sum(axis=0), spectra, atol=1e-5)


def test_two_directions_come_apart():
    directions = Directions(np.radians([20, 65]), np.array([0, 2.5]), diffusion=1e-4)
    sources = gaussian(np.random.default_rng(0), 2, 1, 20, 65)
    truth = directions.steering(128)[:, :, None, :] * sources
    images = split_by_direction(truth.sum(axis=0), directions, 128, nmf_bins=65)
    assert np.linalg.norm(images - truth) < 0.02 * np.linalg.norm(truth)


def test_the_nmf_parts_more_sounds_than_channels_better():
    _, truth, sr = sample("stereo")
    angles = np.arctan2(*np.linalg.norm(truth, axis=2).T[::-1])
    directions = Directions(angles, np.zeros(3), diffusion=1e-4)
    framing = Framing.choose(sr)
    truth = framing.analyse(truth[..., : 6 * sr])
    plain, with_nmf = (split_by_direction(truth.sum(axis=0), directions, framing.n_fft, bins) for bins in (0, 384))
    assert np.linalg.norm(with_nmf - truth) < 0.8 * np.linalg.norm(plain - truth)


@pytest.mark.parametrize("level", [0, 1e-30])
def test_silence_stays_silent(level):
    directions = Directions(np.radians([20, 45, 70]), np.zeros(3), diffusion=1e-3)
    images = split_by_direction(np.full((2, 3, 65), level, np.complex64), directions, 128, nmf_bins=64)
    assert np.abs(images).max() <= 2 * level
