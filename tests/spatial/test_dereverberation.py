import numpy as np
import pytest
from scipy.signal import fftconvolve, resample_poly

from audiosep.compute.threads import using_threads
from audiosep.spatial.dereverberation import dereverberate
from audiosep.spatial.reverberation.prediction import predict

from acoustics import SR, voice
from support import sample


def in_a_hall(microphones, seconds=6):
    """What is heard in a hall that rings for 0.7 s, and its first 50 ms."""
    age = np.arange(round(0.7 * SR)) / SR
    response = np.random.default_rng(0).standard_normal((microphones, len(age))) * 1e-3 ** (age / 0.7) * 0.07
    response[:, 0] = 1
    words = voice(0, seconds)[None]
    return [np.float32(fftconvolve(words, part)[:, : words.size]) for part in (response, response[:, : SR // 20])]


def snr(truth, estimate):
    return 10 * np.log10(np.sum(truth**2) / np.sum((estimate - truth) ** 2))


def test_the_prediction_is_weighted_least_squares():
    rng = np.random.default_rng(0)
    spectra = rng.standard_normal((3, 2, 160), np.float32).view(np.complex64)
    variances = rng.uniform(0.1, 3, (3, 80)).astype(np.float32)
    for heard, variance, found in zip(spectra, variances, predict(spectra, variances, taps=4, delay=2), strict=True):
        past = np.concatenate([np.pad(heard, ((0, 0), (lag, 0)))[:, :80] for lag in range(2, 6)]).T
        weights = variance[:, None] ** -0.5
        expected = past @ np.linalg.lstsq(past * weights, heard.T * weights)[0]
        np.testing.assert_allclose(found, expected.T, atol=1e-3)


@pytest.mark.parametrize(("microphones", "least"), [(1, 2.5), (4, 5)])
def test_late_reverberation_goes(microphones, least):
    heard, early = in_a_hall(microphones)
    assert snr(early, dereverberate(heard, SR)) > snr(early, heard) + least


def test_at_a_higher_rate():
    heard, early = (resample_poly(audio, 441, 80, axis=1) for audio in in_a_hall(1))
    assert snr(early, dereverberate(heard, 44_100)) > snr(early, heard) + 2.5


def test_loud_noise_does_not_make_it_harmful():
    heard, early = in_a_hall(2)
    noise = 0.3 * heard.std() * np.random.default_rng(1).standard_normal(heard.shape, np.float32)
    assert snr(early + noise, dereverberate(heard + noise, SR)) > snr(early + noise, heard + noise)


def test_dry_speech_and_music_come_through():
    words = np.float32(voice(0, 6))[None]
    assert snr(words, dereverberate(words, SR)) > 25
    for name in ("mix", "piano"):
        music, _, sr = sample(name)
        music = np.atleast_2d(music)
        assert snr(music, dereverberate(music, sr)) > 20


def test_neither_level_nor_threads_matter():
    heard, _ = in_a_hall(1, seconds=3)
    with using_threads(1):
        dry = dereverberate(heard, SR)
    with using_threads(3):
        np.testing.assert_array_equal(dereverberate(2**-60 * heard, SR), 2**-60 * dry)


def test_dead_and_copied_channels():
    heard, early = in_a_hall(1)
    gains = np.float32([[1], [0], [-0.5]])
    dry = dereverberate(gains * heard, SR)
    np.testing.assert_allclose(dry, gains * dry[0], atol=2e-2)
    assert snr(early, dry[0]) > snr(early, heard) + 2


def test_nothing_is_added_after_a_cut():
    heard, _ = in_a_hall(2, seconds=4)
    heard[:, 3 * SR :] = 0
    assert np.abs(dereverberate(heard, SR)[:, round(3.05 * SR) :]).max() < 1e-5


@pytest.mark.parametrize(("shape", "sr"), [((1, 1), 8000), ((2, 300), 192_000), ((9, 2000), 11_025)])
def test_short_audio_and_silence(shape, sr):
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    dry = dereverberate(noise, sr)
    assert (dry.shape, dry.dtype) == (shape, np.float32)
    assert np.linalg.norm(dry) <= 1.01 * np.linalg.norm(noise)
    assert not dereverberate(0 * noise, sr).any()


def test_a_single_dry_word_is_not_predicted_away():
    word = np.float32(voice(0, 6))[None, SR // 2 : 3 * SR // 2]
    assert snr(word, dereverberate(word, SR)) > 25
