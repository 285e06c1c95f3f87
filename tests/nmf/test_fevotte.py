import numpy as np
import pytest

import audiosep

from support import divergences, planted

VECTOR = [[1, 2, 3, 4], [2, 1, 4, 3], [5, 1, 1, 2]], 3, [[1, 2], [2, 1], [1, 1]], [[1, 1, 2, 1], [2, 1, 1, 3]]


def test_fevottes_routines_match_the_test_vector():
    np.testing.assert_allclose(audiosep.nmf_is(*VECTOR)[2], [2.783439, 1.301625, 1.233894], atol=1e-6)
    W, H, cost, penalised = audiosep.nmf_is_smooth(*VECTOR, 1)
    np.testing.assert_allclose(penalised, [4.022238, 1.902080, 1.762612], atol=1e-6)
    assert cost[-1] == pytest.approx(divergences(VECTOR[0], W @ H, 0).sum())


def test_nmf_is_follows_the_published_updates():
    V, (_, W, H) = 1e-12 * planted(noise=0.3)[0], planted(seed=1)
    ours = audiosep.nmf_is(V, 6, W, H)
    for _ in range(5):
        H = H * (W.T @ (V / (W @ H) ** 2)) / (W.T @ (1 / (W @ H)))
        W = W * ((V / (W @ H) ** 2) @ H.T) / ((1 / (W @ H)) @ H.T)
        W, H = W / W.sum(axis=0), H * W.sum(axis=0)[:, None]
    np.testing.assert_allclose(ours[0], W, rtol=1e-9)
    np.testing.assert_allclose(ours[1], H, rtol=1e-9)
