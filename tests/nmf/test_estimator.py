import librosa
import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import audiosep

from support import planted


@parametrize_with_checks([audiosep.NMF(), audiosep.NMF(2, loss="kl")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_estimator_serves_librosa():
    V = planted()[0]
    W, H = librosa.decompose.decompose(V, transformer=audiosep.NMF(3))
    assert np.linalg.norm(W @ H - V) < 0.01 * np.linalg.norm(V)


@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
def test_partial_fit_learns_what_the_first_batch_lacked(loss):
    _, W, H = planted(shape=(20, 4000))
    H[2, :100] = 1e-3
    model = audiosep.NMF(3, loss=loss)
    first, *later = np.split((W @ H).T, 40) * 3

    def error():
        return np.linalg.norm(model.inverse_transform(model.transform((W @ H).T)).T - W @ H)

    model.partial_fit(first)
    before = error()
    for batch in later:
        model.partial_fit(batch)
    assert error() < before / 3
