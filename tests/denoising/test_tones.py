import pickle
from functools import cache

import numpy as np
import pytest
from scipy.signal import resample_poly

import audiosep
from audiosep.denoising.lines import find_lines
from audiosep.denoising.live_hum import LiveHum
from audiosep.denoising.tones import steady_tones
from audiosep.denoising.tracking import follow

from support import SAMPLES, duet, sample

SR = 8000
SECONDS = 8


@cache
def words():
    voice, sr = audiosep.load(SAMPLES / "speech" / "voice.flac")
    voice = np.resize(resample_poly(voice[round(1.5 * sr) :], SR, sr), SECONDS * SR)
    return np.float32(voice / voice.std() + 0.003 * np.random.default_rng(0).standard_normal(len(voice)))


def tone(hz, harmonics=1, drift=0.0, sr=SR, seconds=SECONDS):
    """15 dB under the words."""
    time = np.arange(round(seconds * sr)) / sr
    phase = 2 * np.pi * np.cumsum(hz * (1 + drift * np.sin(time / 2))) / sr
    sound = sum(np.sin(h * phase + h * h) / h**0.7 for h in range(1, harmonics + 1))
    return np.float32(0.18 * sound / sound.std())


def decibels_under(truth, estimate):
    return 10 * np.log10(np.sum(truth**2) / np.sum((estimate - truth) ** 2))


def test_lines_are_found_to_a_fraction_of_a_hertz():
    noise = np.random.default_rng(0).standard_normal(SECONDS * SR, np.float32)
    lines = find_lines(0.2 * noise + tone(312.9) + tone(1506.2), SR)
    np.testing.assert_allclose(lines.hz, [312.9, 1506.2], atol=0.15)


def test_a_constant_tone_is_followed_as_well_as_by_least_squares():
    buzz = tone(60, 5)
    noisy = buzz + 0.05 * np.random.default_rng(0).standard_normal(len(buzz), np.float32)
    angles = 2 * np.pi * 60 / SR * np.outer(np.arange(len(buzz)), np.arange(1, 6))
    waves = np.hstack([np.cos(angles), np.sin(angles)])
    best = waves @ np.linalg.lstsq(waves, noisy)[0]
    assert decibels_under(best, follow(noisy, SR, 60.03, 5).sound) > 35


@pytest.mark.parametrize(("hz", "harmonics"), [(50, 60), (59.9, 60), (60.04, 2), (1000, 1), (3150, 1)])
def test_a_drifting_tone_is_taken_from_under_words(hz, harmonics):
    noise = tone(hz, harmonics, drift=4e-4 if harmonics > 1 else 1e-4)
    assert decibels_under(noise, steady_tones((words() + noise)[None], SR)[0]) > 20


@pytest.mark.parametrize("sr", [11_025, 44_100, 192_000])
def test_buzz_is_found_at_any_rate(sr):
    buzz = tone(60, 6, sr=sr, seconds=3)
    assert decibels_under(buzz, steady_tones(buzz[None], sr)[0]) > 25


def test_a_clip_names_tones_that_could_have_been_music():
    motor = tone(220, 4)
    noisy = (words() + motor)[None]
    assert not steady_tones(noisy, SR).any()
    assert decibels_under(motor, steady_tones(noisy, SR, motor[None, 777 : 2 * SR])[0]) > 15


def test_a_clip_of_tones_that_are_absent_does_no_harm():
    clip = (tone(50, 40) + tone(730))[None, : 2 * SR]
    assert steady_tones(words()[None], SR, clip).std() < 0.01 * words().std()


def test_speech_and_music_are_left_alone():
    organ = tone(196, 6) + tone(246.9, 6) + tone(293.7, 6)
    for sound in (words(), organ, tone(1000), words() + organ, words() + tone(440), words() + tone(151, 8)):
        assert not steady_tones(sound[None], SR).any()
    for name in ("mix", "piano"):
        music, _, sr = sample(name)
        assert not steady_tones(np.atleast_2d(music), sr).any()


def test_channels_are_independent_and_level_does_not_matter():
    noisy = words() + tone(50, 20)
    tones = steady_tones(np.array([noisy, 0 * noisy, words(), 2**-60 * noisy]), SR)
    assert tones[0].any()
    assert not tones[1:3].any()
    np.testing.assert_array_equal(tones[3], 2**-60 * tones[0])


@pytest.mark.parametrize("length", [1, 100, 4000, 6000])
def test_short_audio_and_clips(length):
    audio = duet()[:, :length]
    for clip in (None, audio[:1], np.zeros((3, 10), np.float32), tone(50, 10)[None]):
        tones = steady_tones(audio, SR, clip)
        assert tones.shape == audio.shape
        assert np.abs(tones).max() < 0.05


@pytest.mark.parametrize(("has_clip", "settled"), [(False, 5), (True, 1)])
def test_live_buzz_is_foretold(has_clip, settled):
    buzz = tone(59.95, 50, drift=4e-4, seconds=SECONDS + 2)
    clip, buzz = buzz[: 2 * SR], buzz[2 * SR :]
    hum = LiveHum(SR, clip if has_clip else None).process(words() + buzz)
    assert decibels_under(buzz[settled * SR :], hum[settled * SR :]) > 18


def test_live_hum_depends_on_neither_chunks_nor_level_nor_the_future():
    noisy = words() + tone(50, 20)
    whole = LiveHum(SR).process(noisy)
    stream = LiveHum(SR)
    pieces = []
    for chunk in np.split(2**-30 * noisy, np.sort(np.random.default_rng(0).integers(len(noisy), size=40))):
        pieces.append(stream.process(chunk))
        stream = pickle.loads(pickle.dumps(stream))
    assert whole.any()
    np.testing.assert_array_equal(np.concatenate(pieces), 2**-30 * whole)


def test_live_speech_is_left_alone():
    assert not LiveHum(SR).process(words()).any()
    assert LiveHum(SR, tone(50, 40)).process(words()).std() < 0.01 * words().std()


@pytest.mark.parametrize("gain", [0, 0.01])
def test_buzz_that_drops_is_not_played_on(gain):
    noisy = words() + tone(50, 20)
    noisy[5 * SR :] *= gain
    after = slice(round(5.1 * SR), None)
    for tones in (LiveHum(SR).process(noisy), steady_tones(noisy[None], SR)[0]):
        assert tones[: 5 * SR].any()
        assert tones[after].std() <= noisy[after].std() / 2 + 1e-4
