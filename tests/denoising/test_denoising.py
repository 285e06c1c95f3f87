"""Denoising whole recordings: what it removes, what it keeps, and awkward input."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audiosep import InputError, learn, load
from audiosep.compute.threads import using_threads
from audiosep.denoising import denoise, denoise_blocks, passages, split_noise
from audiosep.io import Recording

from noisy import NOISY, ROOM, SR, VOICE, band, either_way, gain, hiss, resampled, snr
from support import SAMPLES


@either_way
@pytest.mark.parametrize("sr", [8000, 11_025, 16_000, 44_100, 96_000])
def test_speech_gains_at_any_rate(run, sr):
    voice, noisy = resampled(VOICE, sr), resampled(NOISY, sr)
    assert gain(voice, noisy, run(noisy, sr)) > 6


@either_way
def test_telephone_speech_gains(run):
    voice, noise = (band(x, SR, 300, 3400) for x in (VOICE, hiss(VOICE, 3)))
    assert gain(voice, voice + noise, run(voice + noise, SR)) > 4


@either_way
@pytest.mark.parametrize(
    ("name", "least"), [("speech/voice.flac", 30), ("mix.wav", 15), ("piano.wav", 20), ("examples/flute.flac", 20)]
)
def test_clean_sound_is_left_alone(run, name, least):
    audio, sr = load(SAMPLES / name)
    assert snr(audio, run(audio, sr)) > least


@either_way
def test_a_noise_clip_cleans_music(run):
    flute, sr = load(SAMPLES / "examples/flute.flac")
    noisy = flute + hiss(flute, 5)
    assert gain(flute, noisy, run(noisy, sr, noise=hiss(flute, 5, seed=1)[:sr])) > 8


@either_way
@pytest.mark.parametrize("hz", [(2000, 7000), (9000, 12_000)])
def test_a_noise_clip_spares_a_steady_sound_that_is_not_in_it(run, hz):
    sr = 44_100
    rush = band(np.random.default_rng(2).normal(0, 0.1, 4 * sr), sr, *hz)
    noisy = rush + hiss(rush, 5)
    assert gain(rush, noisy, run(noisy, sr, noise=hiss(rush, 5, seed=1)[: 2 * sr])) > 4


def test_a_clip_that_fades_in_does_not_cost_the_treble():
    sr = 44_100
    time = np.arange(4 * sr) / sr
    cymbal = band(np.random.default_rng(2).normal(0, 0.1, len(time)), sr, 9000, 15_000) * np.exp(-8 * (time % 1))
    noisy = cymbal + hiss(cymbal, 10)
    clip = hiss(cymbal, 10, seed=1)[:sr] * np.minimum(3 * time[:sr], 1) ** 4
    assert gain(cymbal, noisy, denoise(noisy, sr, noise=clip)) > 3


@pytest.mark.parametrize("describe", [lambda clip: clip, lambda clip: clip / 1000, lambda clip: learn(clip, SR)])
def test_an_example_of_unsteady_noise_helps(describe):
    time = np.arange(len(VOICE)) / SR
    beeps = 2 * VOICE.std() * np.sin(np.pi * time * 1.7) ** 8 * np.sin(2 * np.pi * 620 * time)
    noise = beeps + hiss(VOICE, 20)
    flute = np.resize(resampled(load(SAMPLES / "examples/flute.flac")[0], 11_610), len(VOICE))
    flute *= VOICE.std() / flute.std()
    for wanted, least in (flute, 0.5), (VOICE, -0.2):  # beside speech, it needs no telling that beeps are noise
        blind, told = (denoise(wanted + noise, SR, noise=clip) for clip in (None, describe(noise[:SR])))
        assert snr(wanted, told) > snr(wanted, blind) + least


def test_a_silent_clip_says_nothing():
    np.testing.assert_array_equal(denoise(NOISY, SR, noise=np.zeros(SR)), denoise(NOISY, SR))


@either_way
def test_a_target_is_kept_in_place_of_speech(run):
    (flute, sr), (drums, _) = (load(SAMPLES / f"mix/{name}.flac") for name in ("flute", "drums"))
    target = learn(*load(SAMPLES / "examples/flute.flac"))
    assert gain(flute, flute + drums, run(flute + drums, sr, target=target)) > 6


@either_way
def test_the_band_above_the_templates_is_cleaned_and_kept(run):
    sr, voice = 32_000, resampled(VOICE, 32_000)
    sibilance = band(voice, sr, 5000, 7500) * np.cos(2 * np.pi * 4000 * np.arange(len(voice)) / sr)
    voice = voice + 2 * band(sibilance, sr, 8500, 16_000)
    noisy = voice + hiss(voice, 20)
    clean, before, after = (band(x, sr, 8500, 16_000) for x in (voice, noisy, run(noisy, sr)))
    assert gain(clean, before, after) > 3
    assert after.std() > 0.7 * clean.std()


@either_way
def test_it_follows_noise_that_changes(run):
    voice = np.tile(VOICE, 3)
    noise = np.concatenate([hiss(VOICE, 25), ROOM, hiss(VOICE, 3)])
    end = slice(-4 * SR, None)
    assert gain(voice[end], (voice + noise)[end], run(voice + noise, SR)[end]) > 6


@either_way
def test_digital_silence_stays_silent_and_does_not_hide_the_noise(run):
    output = run(np.pad(NOISY, 3 * SR), SR)
    assert not output[: 2 * SR].any() and not output[-2 * SR :].any()
    assert gain(VOICE, NOISY, output[3 * SR : -3 * SR]) > snr(VOICE, run(NOISY, SR)) - snr(VOICE, NOISY) - 1


@either_way
def test_no_click_at_the_end(run):
    hum = np.cos(2 * np.pi * 100 * np.arange(2 * SR + 1) / SR)
    output = run(hum, SR)
    assert np.abs(np.diff(output[-SR // 10 :])).max() < 1.2 * np.abs(np.diff(hum)).max()


def test_no_click_at_the_start():
    output = denoise(ROOM, SR)
    assert np.abs(output[: SR // 20]).max() < 0.5 * np.abs(ROOM[: SR // 20]).max()


@either_way
def test_attenuation_is_limited(run):
    noise = hiss(VOICE, 0)
    assert 20 * np.log10(noise.std() / run(noise, SR, max_attenuation=6).std()) == pytest.approx(5.7, abs=0.35)


@either_way
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16, np.int32, np.uint8])
def test_no_attenuation_returns_the_input(run, dtype):
    audio = (np.random.default_rng(0).random(5000) * 200).astype(dtype)
    np.testing.assert_array_equal(run(audio, SR, max_attenuation=0), audio, strict=True)


def test_the_removed_noise_completes_the_output():
    clean, removed = split_noise(NOISY, SR)
    np.testing.assert_allclose(clean + removed, NOISY, atol=1e-7)
    assert snr(ROOM, removed) > 6
    pcm = (NOISY * 20_000).astype(np.int16)
    np.testing.assert_array_equal(np.add(*split_noise(pcm, SR)), pcm, strict=True)


@either_way
@pytest.mark.parametrize("level", [1e-7, 1e-20, 1e6, 1e30])
def test_level_never_matters(run, level):
    audio = NOISY[SR : 3 * SR]
    np.testing.assert_allclose(run(audio * np.float32(level), SR) / level, run(audio, SR), atol=1e-4)


@either_way
def test_clipped_integers_never_wrap(run):
    loud = (NOISY[SR : 3 * SR] * 30).clip(-1, 32_767 / 32_768)
    pcm = np.rint(loud * 32_768).astype(np.int16)
    floats = run(pcm / 32_768, SR)
    assert np.abs(floats).max() > 1
    np.testing.assert_allclose(run(pcm, SR) / 32_768, floats.clip(-1, 1), atol=1e-4)


def test_layouts_agree_and_channels_share_a_gain():
    stereo = np.stack([NOISY, -0.5 * NOISY])
    output = denoise(stereo, SR)
    np.testing.assert_allclose(output, np.outer([1, -0.5], denoise(NOISY, SR)), atol=1e-4)
    np.testing.assert_array_equal(denoise(stereo.T, SR), output.T)
    assert denoise(stereo[:, :1].T, SR, axis=0, noise=ROOM).shape == (1, 2)


def test_lists_and_views_work_and_nothing_of_the_callers_changes():
    audio = np.repeat(NOISY[:SR].astype(float), 2)[::2]
    audio.flags.writeable = False
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    np.testing.assert_array_equal(denoise(audio, SR, noise=audio), denoise(list(audio), SR, noise=list(audio)))
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


SIGNALS = {
    "noise": lambda x: x,
    "zeros": np.zeros_like,
    "dc": np.ones_like,
    "clipped": np.sign,
    "impulse": lambda x: np.broadcast_to(np.arange(x.shape[1]) == x.shape[1] // 2, x.shape) * 1.0,
    "nyquist": lambda x: np.broadcast_to((-1.0) ** np.arange(x.shape[1]), x.shape),
    "fading": lambda x: x * np.geomspace(1, 1e-44, x.shape[1]),
}


@either_way
@settings(max_examples=60)
@given(
    length=st.integers(1, 3) | st.integers(1, 12_000),
    sr=st.sampled_from([4000, 8000, 22_050, 384_000]) | st.integers(4000, 384_000),
    channels=st.sampled_from([1, 1, 2, 3, 32]),
    dtype=st.sampled_from(["f2", "f4", ">f4", "f8", "i2", "i4", "u1"]),
    level=st.sampled_from([1e-42, 1e-7, 1, 1e30]),
    signal=st.sampled_from(list(SIGNALS)),
    with_clip=st.booleans(),
)
def test_any_audio_comes_back_finite_and_no_louder(run, length, sr, channels, dtype, level, signal, with_clip):
    audio = SIGNALS[signal](np.random.default_rng(length).uniform(-1, 1, (channels, length)))
    audio = (audio * level if dtype[-2:] in ("f4", "f8") else (audio + (dtype == "u1")) * 127).astype(dtype)
    options = {"noise": audio[0] if with_clip else None, "axis": 1}
    output = run(audio, sr, **options)
    assert (output.shape, output.dtype.str[1:]) == (audio.shape, audio.dtype.str[1:])
    silence = 128 if dtype == "u1" else 0
    before = audio.astype(float) - silence
    after = output.astype(float) - silence
    assert np.linalg.norm(after) <= 1.01 * np.linalg.norm(before)
    assert np.abs(after).max() <= 1.4 * np.abs(before).max()  # filtering a clipped wave raises its peaks


@pytest.mark.parametrize(
    ("audio", "options", "message"),
    [
        ([0, 0, np.nan], {}, "NaN at sample 2"),
        (np.array([[0, 0, 0], [0, np.inf, 0]]), {}, "infinite value at sample 1 of channel 2"),
        ([], {}, "audio is empty"),
        ([0.0], {"noise": [np.nan]}, "noise holds NaN"),
        ([0.0], {"noise": []}, "noise is empty"),
        ([0.0], {"target": np.ones(9)}, "give a Dictionary"),
        ([0.0], {"keep": "music"}, "choose one of auto, speech, all"),
        ([0.0], {"keep": "all", "target": learn(VOICE[SR : 2 * SR], SR)}, "a target already says"),
        ([0.0], {"protect": (0, 12)}, r"as in \[\(0, 12\)\]"),
        ([0.0], {"protect": [(3, 2)]}, "an end that comes after"),
        ([0.0], {"protect": [(-1, 2)]}, "start is -1"),
        ([0.0], {"max_attenuation": -3}, "max_attenuation is -3"),
    ],
)
def test_bad_input_is_refused(audio, options, message):
    with pytest.raises(InputError, match=message):
        denoise(audio, SR, **options)


def test_long_recordings_lose_nothing_at_the_seams_and_ignore_the_thread_count(monkeypatch):
    voice, audio = np.tile([VOICE, NOISY], 4)
    whole = denoise(audio, SR)
    monkeypatch.setattr(passages, "PASSAGE", 10)
    pieces = denoise(audio, SR, threads=1)
    assert not np.array_equal(pieces, whole)
    assert snr(voice, pieces) == pytest.approx(snr(voice, whole), abs=0.1)
    np.testing.assert_array_equal(denoise(audio, SR, threads=3), pieces)


@given(st.integers(1, 900), st.floats(0.5, 4))
def test_passages_cover_every_sample_once(length, seconds):
    audio = np.random.default_rng(length).uniform(-1, 1, (2, length)).astype(np.float32)
    with pytest.MonkeyPatch.context() as patch, using_threads(1):
        patch.setattr(passages, "PASSAGE", seconds)
        pieces = list(passages.removed_by_passage(Recording.from_array(audio, 100, axis=1)[0], lambda x: x / 4))
    np.testing.assert_allclose(np.concatenate(pieces, axis=-1), [audio, 0.75 * audio], atol=1e-6)


def test_blocks_of_a_file_match_the_array_and_take_a_clip_at_another_rate():
    recording = Recording.from_file(SAMPLES / "speech.wav")
    clip, _ = Recording.from_array(resampled(ROOM, 48_000), 48_000)
    with using_threads(None):
        clean, removed = np.concatenate(list(denoise_blocks(recording)), axis=-1)[:, 0]
    np.testing.assert_array_equal(clean, denoise(NOISY, SR))
    np.testing.assert_allclose(clean + removed, NOISY, atol=1e-7)
    told = np.concatenate([block.clean[0] for block in denoise_blocks(recording, noise=clip)])
    assert snr(denoise(NOISY, SR, noise=ROOM), told) > 30


def test_memory_does_not_grow_with_length(monkeypatch):
    monkeypatch.setattr(passages, "PASSAGE", 4)

    def peak(repeats):
        recording = Recording(lambda: [NOISY[None]] * repeats, SR, 1, len(NOISY) * repeats, 1)
        tracemalloc.start()
        with using_threads(1):
            assert sum(block.clean.size for block in denoise_blocks(recording)) == recording.length
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(16) < 1.2 * peak(4)
