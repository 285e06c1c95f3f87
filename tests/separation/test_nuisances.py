"""What is not a sound must not take a source."""

import numpy as np
import pytest

import audiosep
from audiosep import separate

from support import sample

_, PARTS, SR = sample("mix")
QUIET = PARTS[1:3] / 14
MIX = QUIET.sum(axis=0)


def gain(audio):
    outputs = separate(audio, SR).sources[:, : len(MIX)]
    return audiosep.score(QUIET, outputs - outputs.mean(axis=1, keepdims=True)).gain.mean()


@pytest.mark.parametrize(
    ("spoilt", "allowed"),
    [
        (MIX + 0.01, 0.2),
        (np.r_[MIX, np.pad(np.full(44, 0.99), 10_000)], 1.5),
        (np.r_[MIX, np.zeros(10_000), 100 * MIX], 2),
    ],
    ids=["offset", "click", "loud passage"],
)
def test_a_nuisance_costs_little(spoilt, allowed):
    assert gain(spoilt) > gain(MIX) - allowed


def test_an_offset_stays_in_one_source_through_every_block():
    sources = separate(np.tile(MIX, 4) + 0.01, SR, k=3).sources
    means = sources[:, : 32 * SR].reshape(3, 16, -1).mean(axis=2)
    np.testing.assert_allclose(means[np.argsort(means[:, 0])], np.c_[[0, 0, 0.01]] * np.ones(16), atol=2e-4)


@pytest.mark.parametrize("phase", [0, 1, np.pi / 2])
def test_a_tone_through_both_ends_puts_no_spike_in_the_other_source(phase):
    tone = np.sin(2 * np.pi * 440 * np.arange(3 * SR) / SR + phase)
    other = np.abs(separate(tone, SR).sources[1])
    assert other.max() < 2 * other[3000:-3000].max() + 0.01
