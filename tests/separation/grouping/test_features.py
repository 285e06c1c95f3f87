"""What the grouper is told."""

import numpy as np
import pytest

from audiosep.separation.grouping import Components, judge
from audiosep.separation.grouping.features import describe
from audiosep.separation.sampling import Sample
from audiosep.separation.spectrogram import Spectrogram
from audiosep.signal.bands import Bands


def components(W, H):
    power = np.float32(W @ H)
    bands = Bands(np.arange(len(power) + 1), bin_hz=10.0)
    sample = Sample(Spectrogram(power[None], 0 * power), np.arange(power.shape[1]), bands, frame_rate=43.0)
    return Components(sample, np.float32(W), np.float32(H))


def random_factors(frames):
    rng = np.random.default_rng(0)
    return rng.random((60, 8)) ** 4, rng.random((8, frames)) ** 4


@pytest.mark.parametrize("level", [1e-9, 1e9])
def test_level_changes_no_feature(level):
    W, H = random_factors(90)
    for scaled, plain in zip(describe(components(W, level * H)), describe(components(W, H)), strict=True):
        np.testing.assert_allclose(scaled, plain, atol=2e-3)


def test_the_order_of_components_changes_no_judgement():
    W, H = random_factors(90)
    order = np.random.default_rng(1).permutation(8)
    plain = judge(components(W, H), 2)
    shuffled = judge(components(W[:, order], H[order]), 2)
    np.testing.assert_allclose(shuffled.affinities, plain.affinities[order][:, order], atol=1e-2)
    np.testing.assert_allclose(shuffled.counts, plain.counts, atol=1e-3)


@pytest.mark.parametrize(("frames", "level"), [(1, 1), (3, 1), (50, 0), (50, 1e-15), (50, 1e15)])
def test_memberships_sum_to_one_on_degenerate_input(frames, level):
    W, H = random_factors(frames)
    membership = judge(components(W, level * H), 3).cluster(3, np.random.default_rng(0))
    assert membership.min() >= 0
    np.testing.assert_allclose(membership.sum(axis=0), 1, rtol=1e-6)
