import numpy as np
import pytest

import audiosep
from audiosep import factorize

from support import planted, sample


@pytest.fixture(scope="module")
def piano():
    mix, notes, _ = sample("piano")
    return mix, notes, audiosep.stft(mix, n_fft=1024, hop_length=512)


def test_the_default_start_passes_the_classic_piano_experiment(piano):
    mix, notes, X = piano
    scores = []
    for seed in range(10):
        fit = factorize(abs(X) ** 2, 6, smoothness=25 / len(X), seed=seed)
        parts = audiosep.istft(audiosep.wiener_masks(fit.W, fit.H) * X, 512, len(mix))
        scores.append(audiosep.score(notes, parts).si_sdr.mean())
    assert np.mean(scores) > 12


def test_a_trial_on_some_columns_serves_them_all(piano):
    V = np.tile(abs(piano[2]) ** 2, 3)
    costs = {init: [factorize(V, 6, init=init, seed=seed).cost[-1] for seed in range(3)] for init in ("auto", "random")}
    assert np.mean(costs["auto"]) < 0.98 * np.mean(costs["random"])


@pytest.mark.parametrize("loss", ["is", 0.5, "kl", "frobenius"])
def test_where_annealing_gains_nothing_the_start_is_the_random_one(loss):
    V = planted(rank=2, noise=0.5)[0]
    ours, random = (factorize(V, 2, loss, init=init, max_iter=3) for init in ("auto", "random"))
    np.testing.assert_allclose(ours.H, random.H, rtol=1e-9)
