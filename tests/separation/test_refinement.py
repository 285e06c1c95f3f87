"""The refiner."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import audiosep
from audiosep.separation.refinement import BANDS, Refinement, hints
from audiosep.separation.spectrogram import Spectrogram

from support import SAMPLES, duet, python, sample


@given(st.integers(2, 5), st.sampled_from([5, 220, 400]), st.integers(1, 30))
def test_masks_add_up_and_the_order_of_groups_does_not_matter(groups, bands, frames):
    rng = np.random.default_rng(frames)
    parts = rng.random((groups, bands, frames), np.float32) ** 4 + 1e-6
    power = parts.sum(axis=0)
    kinds = rng.dirichlet(np.ones(5), groups)

    def refined(order):
        return Refinement(1.0, hints(kinds[order]))(Spectrogram(power[None], 0 * power), power, parts[order] / power)

    masks = refined(np.arange(groups))
    np.testing.assert_allclose(masks.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(refined(np.arange(groups)[::-1])[::-1], masks, atol=1e-4)
    np.testing.assert_array_equal(masks[:, BANDS:], (parts / power)[:, BANDS:])


@pytest.mark.parametrize("has_dictionary", [False, True])
def test_refining_improves_on_the_fits_own_masks(has_dictionary, monkeypatch):
    mix, truth, sr = sample("mix")
    options = {}
    if has_dictionary:
        options["dictionaries"] = {"flute": audiosep.learn(*audiosep.load(SAMPLES / "examples/flute.flac"))}
        truth = np.array([truth[2], mix - truth[2]])
    refined = audiosep.separate(mix, sr, len(truth), **options).sources
    monkeypatch.setattr("audiosep.separation.learner.suits_refiner", lambda *_: False)
    plain = audiosep.separate(mix, sr, len(truth), **options).sources
    assert audiosep.score(truth, refined).gain.mean() > audiosep.score(truth, plain).gain.mean() + 0.5


def test_the_classic_method_runs_no_network(monkeypatch):
    monkeypatch.setattr("audiosep.compute.networks.Network.__call__", None)
    assert audiosep.separate(duet().sum(axis=0), 8000, k=3, rank=3).kinds == [None] * 3


def test_the_runtimes_telemetry_is_off_before_it_loads():
    code = """
import os, sys, numpy, audiosep
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
audiosep.separate(numpy.random.default_rng(0).standard_normal(4000), 8000, k=1)
"""
    assert python(code) == "1"
