"""What holds for any audio and any settings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import audiosep
from audiosep import separate

from support import assert_adds_up, duet, sample

SR = 8000
MIX = duet().sum(axis=0)
TIME = np.arange(2 * SR) / SR
SINE = np.sin(2 * np.pi * 440 * TIME + 1)


@pytest.mark.parametrize(("name", "floor"), [("mix", 10), ("piano", 12), ("stereo", 16)])
def test_quality_on_the_samples(name, floor):
    mix, truth, sr = sample(name)
    result = separate(mix, sr, len(truth))
    assert audiosep.score(truth, result.sources).gain.mean() > floor
    assert (np.diff((result.sources.reshape(len(truth), -1) ** 2).sum(axis=1)) <= 0).all()
    assert_adds_up(result, mix, len(truth))


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "kl"},
        {"loss": "frobenius", "smoothness": 0},
        {"rank": 9, "restarts": 2},
        {"sparsity": 0.1},
        {"graph_weight": 0.01},
        {"init": "nndsvda"},
        {"n_fft": 301, "hop_length": 100},
        {"max_iter": 3},
        {"seed": 1},
    ],
)
def test_every_option_has_an_effect_and_still_separates(options):
    _, truth, sr = sample("mix")
    truth = truth[1:3, : 4 * sr]
    plain, result = (separate(truth.sum(axis=0), sr, 2, **given) for given in ({}, options))
    assert np.abs(result.sources - plain.sources).max() > 1e-4
    assert audiosep.score(truth, result.sources).gain.mean() > 2


@pytest.mark.parametrize("loss", ["is", "kl", "frobenius"])
def test_with_rank_k_each_component_is_a_source(loss):
    mix, truth, sr = sample("piano")
    result = separate(mix, sr, 4, rank=4, loss=loss)
    assert sorted(result.model.membership.tolist()) == sorted(np.eye(4).tolist())
    assert audiosep.score(truth, result.sources).gain.mean() > 10


def test_repeatable_on_any_threads():
    mix, _, sr = sample("stereo")
    np.testing.assert_array_equal(*(separate(np.tile(mix, 3), sr, 4, threads=threads).sources for threads in (1, 3)))


@pytest.mark.parametrize("name", ["mix", "stereo"])
@pytest.mark.parametrize("level", [1e-5, 1e30])
def test_level_scales_the_sources_and_nothing_else(name, level):
    mix, truth, sr = sample(name)
    scaled = separate(mix * np.float32(level), sr, len(truth)).sources / np.float32(level)
    np.testing.assert_allclose(scaled, separate(mix, sr, len(truth)).sources, atol=2e-4)


SIGNALS = {
    "one sample": SINE[:1],
    "under a window": SINE[:100],
    "zeros": 0 * SINE,
    "long silence": np.r_[MIX[:2000], np.zeros(10 * SR), MIX[:2000]],
    "constant": 0 * SINE + 0.3,
    "dc offset": MIX + 0.5,
    "decay into denormals": SINE * np.exp(-55 * TIME),
    "all denormal": MIX * 1e-40,
    "clipped": (20 * MIX).clip(-1, 1),
    "-140 dB": MIX * 1e-7,
    "impulse": 1.0 * (TIME == 1),
    "sine": SINE,
}


@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize(
    "options", [{}, {"rank": 40}, {"loss": "frobenius"}, {"dictionaries": {"a": audiosep.learn(MIX, SR, rank=8)}}]
)
@pytest.mark.parametrize("stereo", [False, True])
def test_awkward_signals_add_up(name, options, stereo):
    audio = np.float32([SIGNALS[name], SIGNALS[name][::-1] / 2] if stereo else SIGNALS[name])
    assert_adds_up(separate(audio, SR, 8, axis=-1, **options), audio, 8)


@pytest.mark.parametrize("name", ["sine", "constant"])
def test_no_click_at_either_end(name):
    steps = np.abs(np.diff(separate(SIGNALS[name], SR, 8).sources))
    assert steps.max() <= 1.1 * np.abs(np.diff(SIGNALS[name])).max() + 1e-3


@given(
    length=st.integers(33, 20_000),
    sr=st.sampled_from([4000, 11_025, 48_000, 384_000]),
    channels=st.sampled_from([1, 2, 2, 3, 32]),
    dtype=st.sampled_from(["float16", "float32", "float64", "int16", "int32", "uint8"]),
    level=st.sampled_from([1e-3, 1.0]),
    k=st.integers(1, 5),
    transposed=st.booleans(),
)
def test_any_audio_keeps_its_shape_and_adds_up(length, sr, channels, dtype, level, k, transposed):
    audio = np.random.default_rng(length).uniform(
        -level, level, (length, channels) if transposed else (channels, length)
    )
    full, centre = {"int16": (2**15, 0), "int32": (2**31, 0), "uint8": (128, 128)}.get(dtype, (1, 0))
    audio = (audio * full + centre).astype(dtype)
    audio.flags.writeable = False
    assert_adds_up(separate(audio, sr, k), (audio.astype(float) - centre) / full, k)


def test_lists_and_strides_work_and_global_state_is_untouched():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    expected = separate(MIX, SR).sources
    np.testing.assert_array_equal(separate(MIX.tolist(), SR).sources, expected)
    np.testing.assert_array_equal(separate(np.repeat(MIX, 2)[::2], SR).sources, expected)
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"audio": [[0, 0, 0], [0, 0, np.nan]]}, "NaN at sample 2 of channel 2"),
        ({"audio": [0, np.inf]}, "infinite value at sample 1"),
        ({"audio": []}, "empty"),
        ({"audio": "mix.wav"}, "load"),
        ({"audio": np.ones((2, 2, 9))}, "shape"),
        ({"audio": np.ones((300, 300))}, "300 channels"),
        ({"sr": 10**7}, "sr is"),
        ({"k": 0}, "k is 0"),
        ({"k": 10**6}, "k is"),
        ({"k": 4, "rank": 3}, "rank is 3"),
        ({"n_fft": 2**30}, "n_fft is"),
        ({"audio": np.ones((99, 999)), "n_fft": 2**18}, "with 99 channels"),
        ({"hop_length": 1}, "hop_length is 1"),
        ({"dictionaries": [1]}, "dictionaries must"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(audiosep.InputError, match=message):
        separate(**({"audio": MIX, "sr": SR} | arguments))


def test_silence_teaches_nothing():
    with pytest.raises(audiosep.InputError, match="silent"):
        audiosep.learn(np.zeros(SR), SR)


def test_scores_match_estimates_to_references():
    a, b, noise = np.linalg.qr(np.random.default_rng(0).standard_normal((99, 3))).Q.T
    scores = audiosep.score([a, 2 * b], [-3 * (b + noise / 10), a + noise / 100])
    np.testing.assert_allclose(scores.si_sdr, [40, 20])
    np.testing.assert_allclose(scores.gain, [40 + 20 * np.log10(2), 20 - 20 * np.log10(2)])
    assert scores.order.tolist() == [1, 0]
