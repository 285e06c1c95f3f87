import numpy as np
from numpy.testing import assert_allclose
from scipy.ndimage import correlate1d

from audiosep.spatial.pooling import NEIGHBOURS, low_rank, pooled


def test_pooled_agrees_with_plain_filters():
    magnitudes, model = np.random.default_rng(0).random((2, 9, 3, 70), np.float32)
    earlier, own, later, beside = NEIGHBOURS
    around = correlate1d(magnitudes, [earlier, own, later], axis=0, mode="nearest")
    around += correlate1d(magnitudes, [beside, 0, beside], axis=2, mode="constant")
    assert_allclose(pooled(magnitudes, model, floor=0.1), around * model + 0.1, atol=1e-5)


def test_low_rank_keeps_each_place_and_smooths_its_accidents():
    rng = np.random.default_rng(0)
    clean = rng.random((200, 2, 1), np.float32) * rng.random((2, 150), np.float32)
    noisy = clean * rng.exponential(size=clean.shape).astype(np.float32)
    assert np.linalg.norm(low_rank(noisy, iterations=3) - clean) < 0.5 * np.linalg.norm(noisy - clean)
