import numpy as np
import pytest

from audiosep.spatial.rooms.alignment import align


@pytest.mark.parametrize(("places", "bins", "bin_hz"), [(2, 513, 7.8), (3, 513, 40), (6, 257, 3.9)])
def test_shuffled_bins_come_back_in_one_order(places, bins, bin_hz):
    rng = np.random.default_rng(places)
    activity = rng.gamma(0.5, size=(200, places, 1)) * rng.gamma(2, size=(200, places, bins))
    shuffles = rng.permuted(np.tile(np.arange(places), (bins, 1)), axis=1)
    posteriors = np.take_along_axis(activity / activity.sum(axis=1, keepdims=True), shuffles.T[None], axis=1)
    restored = np.take_along_axis(shuffles, align(posteriors, bin_hz), axis=1)
    assert (restored == restored[0]).all()
