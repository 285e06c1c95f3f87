"""Each compiled pass beside its formula in plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from audiosep.spatial.rooms import kernels

FRAMES = 11
PLACES = 3
BINS = 2 * kernels.BIN_MULTIPLE


def gaussian(rng, *shape):
    return rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


def packed(matrices):
    """From (places, bins, size, size)."""
    rows = np.tril(matrices.real) + np.tril(matrices.imag, -1).swapaxes(2, 3)
    return np.ascontiguousarray(rows.reshape(*matrices.shape[:2], -1).swapaxes(1, 2), np.float32)


@pytest.fixture(params=[2, 4])
def problem(request):
    """Points (frames, size, bins), covariances (places, bins, size, size) and weights (frames, places, bins)."""
    size = request.param
    rng = np.random.default_rng(size)
    roots = gaussian(rng, PLACES, BINS, size, 2 * size)
    weights = np.float32(rng.uniform(0.1, 2, (FRAMES, PLACES, BINS)))
    return gaussian(rng, FRAMES, size, BINS), roots @ roots.conj().swapaxes(2, 3) / (4 * size), weights


def wiener_gains(covariances, variances):
    own = variances[..., None, None] * covariances
    return own, own @ np.linalg.inv(own.sum(axis=1, keepdims=True))


def test_invert(problem):
    _, covariances, _ = problem
    inverses, determinants = kernels.invert(packed(covariances))
    assert_allclose(inverses, packed(np.linalg.inv(covariances)), atol=1e-3)
    assert_allclose(determinants, np.linalg.det(covariances).real, rtol=1e-4)


def test_classify(problem):
    points, covariances, priors = problem
    size = points.shape[1]
    covariances /= np.linalg.det(covariances).real[..., None, None] ** (1 / size)
    precisions = np.linalg.inv(covariances)
    power = np.sum(np.abs(points) ** 2, axis=1, keepdims=True)
    directions = points / np.sqrt(power)
    distances = np.einsum("tif,pfij,tjf->tpf", directions.conj(), precisions, directions).real
    expected = priors / distances**size
    expected /= expected.sum(axis=1, keepdims=True)
    weights = expected / distances * np.sqrt(power / (power + kernels.QUIET * size))

    posteriors, scatters = kernels.classify(kernels.to_vectors(points), packed(precisions), priors)
    assert_allclose(posteriors, expected, atol=1e-4)
    assert_allclose(scatters, packed(np.einsum("tpf,tif,tjf->pfij", weights, directions, directions.conj())), atol=1e-3)


def test_wiener(problem):
    points, covariances, variances = problem
    _, gains = wiener_gains(covariances, variances)
    parts = kernels.wiener(kernels.to_vectors(points), packed(covariances), variances)
    assert_allclose(parts[:, :, 0::2] + 1j * parts[:, :, 1::2], np.einsum("tpfij,tjf->tpif", gains, points), atol=1e-3)


def test_expected_variances_are_the_posterior_second_moments(problem):
    points, covariances, variances = problem
    own, gains = wiener_gains(covariances, variances)
    means = np.einsum("tpfij,tjf->tpfi", gains, points)
    moments = means[..., None] * means[..., None, :].conj() + own - gains @ own
    expected = np.einsum("pfij,tpfji->tpf", np.linalg.inv(covariances), moments).real / points.shape[1]
    updated = kernels.expected_variances(kernels.to_vectors(points), packed(covariances), variances)
    assert_allclose(updated, expected, rtol=1e-3)


def test_correlate_and_transform_with_bins_that_need_padding():
    rng = np.random.default_rng(0)
    left = gaussian(rng, FRAMES, 3, 70)
    right = gaussian(rng, FRAMES, 5, 70)
    weights = np.float32(rng.random((FRAMES, BINS)))
    sums = kernels.correlate(kernels.to_vectors(left), kernels.to_vectors(right), weights)
    assert_allclose(sums[:70], np.einsum("tf,tif,tjf->fij", weights[:, :70], left, right.conj()), atol=1e-4)

    products = kernels.to_complex(kernels.transform(sums[:70], kernels.to_vectors(right)))
    assert_allclose(products[..., :70], np.einsum("fij,tjf->tif", sums[:70], right), atol=1e-3)
    assert not products[..., 70:].any()
