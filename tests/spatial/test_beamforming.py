import numpy as np
import pytest

from audiosep.signal.stft import Framing
from audiosep.spatial.beamforming import wanted_image
from audiosep.spatial.relatedness import related_channels

from acoustics import SR, heard, voice


def hiss(seconds=8, seed=0):
    return np.random.default_rng(seed).standard_normal(seconds * SR)


def roughly_denoised(mix, noise):
    """By spectral subtraction of the noise's mean power."""
    framing = Framing(256, 64)
    spectra = framing.spectra_of(mix)
    floor = np.mean(np.abs(framing.spectra_of(noise)) ** 2, axis=1, keepdims=True)
    gains = np.maximum(1 - 1.5 * floor / (np.abs(spectra) ** 2 + 1e-30), 0.05)
    return framing.audio_of(spectra * gains, mix.shape[1])


def snr(truth, estimate):
    return 10 * np.log10(np.sum(truth**2, axis=-1) / np.sum((estimate - truth) ** 2, axis=-1))


def improvement(talker, noise, start=0):
    """Over the single-channel estimate, at each microphone."""
    estimate = roughly_denoised(talker + noise, noise)
    image = wanted_image(talker + noise, estimate, SR)
    return snr(talker[:, start:], image[:, start:]) - snr(talker[:, start:], estimate[:, start:])


def test_every_microphone_gains_and_keeps_its_place():
    gains = np.float32([[1], [0.3]])
    assert improvement(gains * heard(voice(0), 0), gains * heard(hiss(), 1)).min() > 2


def test_a_swap_of_places_costs_little_and_is_soon_learned():
    late = np.arange(20 * SR) > 8 * SR
    talker = heard(voice(0, 20) * ~late, 0) + heard(voice(0, 20) * late, 1)
    noise = heard(hiss(20) * ~late, 1) + heard(hiss(20) * late, 0)
    assert improvement(talker, noise).min() > -1.5
    assert improvement(talker, noise, start=11 * SR).min() > 2


def test_nearly_clean_audio_is_not_harmed():
    talker = heard(voice(0), 0)
    noise = 0.003 * heard(hiss(), 1)
    image = wanted_image(talker + noise, roughly_denoised(talker + noise, noise), SR)
    assert snr(talker, image).min() > 40
    np.testing.assert_array_equal(wanted_image(talker, talker, SR), talker)


def test_level_and_dead_or_copied_channels_do_not_matter():
    talker, noise = heard(voice(0, 4), 0), heard(hiss(4), 1)
    mix, estimate = talker + noise, roughly_denoised(talker + noise, noise)
    image = wanted_image(mix, estimate, SR)
    np.testing.assert_array_equal(wanted_image(2**-60 * mix, 2**-60 * estimate, SR), 2**-60 * image)
    wiring = np.float32([[1, 0], [0, 0], [0, 1], [0, 1]])
    rewired = wanted_image(wiring @ mix, wiring @ estimate, SR)
    assert not rewired[1].any()
    assert snr(image[[0, 1, 1]], rewired[[0, 2, 3]]).min() > 15


@pytest.mark.parametrize("audio", [np.zeros((2, 3 * SR)), np.ones((2, 5)), hiss(3)[None], np.array([hiss(3)] * 2)])
def test_audio_comes_back_where_microphones_cannot_help(audio):
    audio = np.float32(audio)
    np.testing.assert_array_equal(wanted_image(audio, audio / 2, SR), audio)


def test_channels_are_grouped_by_what_they_hear():
    room = heard(voice(0), 0, 3) + heard(hiss(), 1, 3)
    panned = [voice(1) + 0.2 * voice(2), 0.2 * voice(1) + voice(2)]
    audio = np.float32([room[0], panned[0], 1e-12 * room[1], 100 * hiss(seed=1), panned[1], 0 * room[0], room[2]])
    assert related_channels(audio, SR) == [[0, 2, 6], [1, 4], [3], [5]]


@pytest.mark.parametrize("seconds", [0.3, 1, 8])
def test_other_talkers_are_unrelated_and_copies_are_related(seconds):
    audio = np.float32([voice(0), voice(1), -voice(0)])[:, : round(seconds * SR)]
    assert related_channels(audio, SR) == [[0, 2], [1]]


def test_audio_that_is_too_short_to_judge_stays_together():
    assert related_channels(np.ones((3, 5), np.float32), SR) == [[0, 1, 2]]
