import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import audiosep
from audiosep import separate

from support import SAMPLES, duet, sample

SR = 8000
MIX = duet().sum(axis=0)
TIME = np.arange(2 * SR) / SR
SINE = np.sin(2 * np.pi * 440 * TIME + 1)


def assert_adds_up(result, audio, k):
    assert result.sources.shape == (k, *audio.shape)
    np.testing.assert_allclose(result.sources.sum(axis=0), audio, atol=1e-5 * np.abs(audio).max() + 1e-43, rtol=0)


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


@pytest.mark.parametrize("name", ["mix", "stereo"])
def test_a_source_left_over_from_the_others_is_what_its_own_mask_gives(name):
    mix, truth, sr = sample(name)
    result = separate(np.tile(mix, 3), sr, len(truth))
    for number, source in enumerate(result.sources, 1):  # beside all the rest, it is no longer the loudest
        np.testing.assert_allclose(result.regroup(alone=number).sources[0], source, atol=2e-6)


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


def test_a_long_recording_has_no_seams_and_keeps_its_sources():
    truth = duet(seconds=240)
    sources = separate(truth.sum(axis=0), SR).sources
    errors = (sources[audiosep.score(truth, sources).order] - truth).reshape(2, 48, -1)
    assert (errors**2).mean(axis=-1).max() < 0.05 * (truth**2).mean(axis=1).min()
    assert np.abs(errors).max(axis=-1).max() < 2 * np.median(np.abs(errors).max(axis=-1))


def test_a_sound_that_comes_once_late_in_an_hour_is_not_lost():
    sr = 4000
    truth = np.pad(duet(3600, sr), ((0, 1), (0, 0)))
    call = slice(3563 * sr, 3567 * sr)
    truth[2, call] = 0.3 * np.sin(2 * np.pi * 1500 * np.arange(4 * sr) / sr) * np.hanning(4 * sr)
    sources = separate(truth.sum(axis=0), sr, 3).sources
    assert audiosep.score(truth[:, call], sources[:, call]).si_sdr[2] > 10


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (1, -1), (0.3, 1)])
def test_stereo_with_one_direction_is_as_good_as_mono(gains):
    mix, truth, sr = sample("mix")
    stereo = separate(np.outer(gains, mix), sr, 4).sources
    mono = audiosep.score(truth, separate(mix, sr, 4).sources).gain.mean()
    assert audiosep.score(truth, stereo[:, 0]).gain.mean() > mono - 0.1


@pytest.mark.parametrize(
    ("angles", "delays"),
    [((45, 45, 45, 15), (0, 0, 0, 0)), ((45, 45, 45, 45), (-12, -4, 4, 12)), ((20, -45, 70, 45), (0, 0, 0, 0))],
)
def test_direction_adds_to_timbre(angles, delays):
    mix, truth, sr = sample("mix")
    places = zip(truth, np.radians(angles), delays, strict=True)
    images = np.array([[np.cos(angle) * dry, np.sin(angle) * np.roll(dry, delay)] for dry, angle, delay in places])
    stereo = audiosep.score(images, separate(images.sum(axis=0), sr, 4).sources).gain.mean()
    assert stereo > audiosep.score(truth, separate(mix, sr, 4).sources).gain.mean()


def test_channels_help_grouping_where_there_are_more_than_two():
    _, truth, sr = sample("stereo")
    dry = truth.sum(axis=1)
    images = dry[:, None] * (np.eye(3) + 0.2)[:, :, None]
    rig = audiosep.score(images, separate(images.sum(axis=0), sr, 3).sources).gain.mean()
    assert rig > audiosep.score(dry, separate(dry.sum(axis=0), sr, 3).sources).gain.mean() + 1


def test_fewer_sources_than_directions_keeps_each_sound_whole():
    mix, truth, sr = sample("stereo")
    sources = separate(mix, sr, 2).sources.reshape(2, -1)
    shares = np.linalg.lstsq(truth.reshape(3, -1).T, sources.T)[0]
    assert shares.max(axis=1).min() > 0.9


@pytest.mark.parametrize("side", [1, -1])
def test_with_spaced_microphones_a_spare_direction_joins_the_nearest(side):
    _, truth, sr = sample("mix")
    dry = truth[1:] / truth[1:].std(axis=1, keepdims=True) * np.c_[[1, 1, 0.3]]
    images = np.array([[x, np.roll(x, delay)] for x, delay in zip(dry, (-12, 12, 7 * side), strict=True)])
    result = separate(images.sum(axis=0), sr, 2)
    owners = np.linalg.lstsq(images.reshape(3, -1).T, result.sources.reshape(2, -1).T)[0].argmax(axis=1)
    assert len(result.model.directions) == 3
    assert owners[0] != owners[1]
    assert owners[2] == owners[int(side > 0)]


@pytest.mark.parametrize("sr", [8000, 22_050, 48_000])
def test_a_dictionary_finds_its_sound_at_any_rate(sr, tmp_path):
    from scipy.signal import resample_poly

    mix, truth, native = sample("mix")
    example = resample_poly(audiosep.load(SAMPLES / "examples/flute.flac")[0], sr, native)
    audiosep.learn(example, sr).save(tmp_path / "flute")
    result = separate(mix, native, dictionaries={"flute": audiosep.Dictionary.load(tmp_path / "flute")})
    assert result.names == ["flute", "rest"]
    assert audiosep.si_sdr(truth[2], result.sources[0]) > audiosep.si_sdr(truth[2], mix) + 6


def test_dictionaries_keep_their_order_and_a_larger_k_learns_the_rest():
    _, truth, sr = sample("mix")
    first, second = np.split(truth, 2, axis=1)
    known = {"drums": audiosep.learn(first[1], sr), "bass": audiosep.learn([first[0, :sr], first[0, sr:]], sr)}
    result = separate(second.sum(axis=0), sr, 4, dictionaries=known)
    scores = audiosep.score(second[[1, 0, 2, 3]], result.sources)
    assert result.names == ["drums", "bass", "rest_1", "rest_2"]
    assert scores.order[:2].tolist() == [0, 1]
    assert scores.gain.mean() > 7


def test_twenty_dictionaries_each_find_their_own_sound():
    calls = np.array([np.sin(2 * np.pi * 200 * 1.16**n * TIME) * np.sin((3 + n) * TIME) ** 2 for n in range(20)])
    known = {f"bird {n}": audiosep.learn(call, SR) for n, call in enumerate(calls)}
    scores = audiosep.score(calls, separate(calls.sum(axis=0), SR, dictionaries=known).sources)
    assert scores.order.tolist() == list(range(20))


@pytest.mark.parametrize(("name", "k"), [("mix", 4), ("stereo", 4)])
def test_regrouping_merges_renames_and_splits(name, k):
    mix, _, sr = sample(name)
    result = separate(mix, sr, k)
    one, two, three, four = result.sources
    np.testing.assert_array_equal(result.regroup(a=1, b=2, c=3, d="source_4").sources, result.sources)
    merged = result.regroup({"low end": [1, 3]}, tune=2)
    assert merged.names == ["low end", "tune", "rest"]
    np.testing.assert_allclose(merged.sources, [one + three, two, four], atol=1e-6)
    split = result.regroup(moved=f"c{result.model.membership[0].argmax() + 1}", first=1)
    assert_adds_up(split, mix, 3)
    assert split.sources[0].std() > 1e-4
    assert split.sources[1].std() < one.std()


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"a": 3}, "no 3"),
        ({"a": "c0"}, "no 'c0'"),
        ({"a": 1, "b": 1}, "twice"),
        ({"a": []}, "empty"),
        ({"../a": 1}, "cannot name a file"),
        ({"a": 1, "A": 2}, "two sources"),
    ],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(audiosep.InputError, match=message):
        separate(MIX, SR).regroup(groups)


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
