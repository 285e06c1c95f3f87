"""What the denoiser must keep in whole programmes, and the options that say what to keep."""

import numpy as np
import pytest
import soxr
from scipy.signal import fftconvolve

from audiosep import denoise, load, save

from noisy import NOISY, ROOM, SR, VOICE, either_way, gain, hiss, snr
from support import SAMPLES

MUSIC = soxr.resample(*load(SAMPLES / "mix.wav"), SR)[: 6 * SR]
TIME = np.arange(len(VOICE)) / SR


def hall(channels=1, seconds=0.8):
    """A response's first 50 ms, and the whole of it."""
    time = np.arange(int(seconds * SR)) / SR
    tail = np.random.default_rng(0).normal(size=(channels, len(time))) * 10 ** (-3 * time / seconds)
    response = 0.035 * tail + (time == 0)
    return response * (time < 0.05), response


def heard(response):
    return fftconvolve(VOICE[None], response)[:, : len(VOICE)]


def test_music_just_before_and_after_speech_is_kept():
    talk = slice(len(MUSIC), -len(MUSIC))
    output = denoise(np.r_[MUSIC, NOISY[SR:], MUSIC], SR)
    assert snr(MUSIC[:-SR], output[: len(MUSIC) - SR]) > 20
    assert snr(MUSIC[SR:], output[SR - len(MUSIC) :]) > 20
    assert gain(VOICE[SR:], NOISY[SR:], output[talk]) > 6


@either_way
def test_a_clean_channel_is_spared_beside_a_noisy_one(run):
    noise = 10 * ROOM * VOICE.std() / ROOM.std()
    left, right = run(np.stack([VOICE, noise]), SR)
    assert snr(VOICE, left) > 22
    assert right[2 * SR :].std() < noise[2 * SR :].std() / 2


@either_way
def test_a_stereo_image_stays_put(run):
    noise = np.stack([hiss(VOICE, 12, seed) for seed in (1, 2)])
    left, right = run(np.outer([1, 0.5], VOICE) + noise, SR)
    assert (right @ VOICE) / (left @ VOICE) == pytest.approx(0.5, rel=0.03)


@either_way
def test_speech_is_heard_just_after_a_drop_in_level(run):
    after = slice(SR // 10 - len(NOISY), None)  # once no window holds the loud part
    assert gain(VOICE[after], NOISY[after], run(np.r_[100 * NOISY, NOISY], SR)[after]) > 6


@pytest.mark.parametrize("speech", [heard(hall(seconds=1.5)[1])[0], VOICE.clip(-VOICE.std(), VOICE.std())])
def test_clean_speech_is_kept_in_a_hall_or_clipped(speech):
    assert snr(speech, denoise(speech, SR)) > 18


def test_a_low_drum_roll_is_kept():
    since = (2 * TIME + TIME**2) % 1 / (2 + 2 * TIME)
    roll = np.sin(2 * np.pi * 55 * since) * since * np.exp(-since / 0.02)
    assert snr(roll, denoise(roll + hiss(roll, 20), SR)) > 18


@pytest.mark.parametrize("has_clip", [False, True])
def test_buzz_is_removed_under_the_words(has_clip):
    buzz = sum(np.sin(2 * np.pi * 50 * h * TIME + h * h) / h**0.7 for h in range(1, 40))
    buzz *= VOICE.std() / buzz.std() / 6
    assert gain(VOICE, VOICE + buzz, denoise(VOICE + buzz, SR, noise=buzz[:SR] if has_clip else None)) > 10


@either_way
def test_keep_speech_removes_music_and_keep_all_spares_it_under_speech(run):
    assert run(MUSIC, SR, keep="speech").std() < MUSIC.std() / 3
    both = VOICE + np.resize(MUSIC, len(VOICE)) * VOICE.std() / MUSIC.std() / 3
    assert snr(both, run(both, SR, keep="all")) > 18
    assert gain(VOICE, both, run(both, SR, keep="speech")) > 3


def test_protected_spans_are_untouched_and_nothing_else_changes():
    output = denoise(NOISY, SR, protect=[(0, 1), (2.5, 3), (2.8, 3.5), (500, 600)])
    is_inside = (TIME <= 1) | (abs(TIME - 3) <= 0.5)
    is_away = (TIME > 1.05) & (abs(TIME - 3) > 0.55)
    np.testing.assert_array_equal(output[is_inside], NOISY[is_inside])
    np.testing.assert_array_equal(output[is_away], denoise(NOISY, SR)[is_away])


def test_the_commands_protected_times_count_from_the_start_of_the_file(cli):
    save("talk.wav", NOISY, SR)
    cli("denoise", "talk.wav", "-o", "out.wav", "--start", "1", "--protect", "2:3", "--keep", "speech", "--dereverb")
    output, _ = load("out.wav")
    np.testing.assert_array_equal(output[SR : 2 * SR], NOISY[2 * SR : 3 * SR])
    assert snr(VOICE[4 * SR :], output[3 * SR :]) > snr(VOICE[4 * SR :], NOISY[4 * SR :]) + 3


@pytest.mark.parametrize(("channels", "least"), [(1, 2), (4, 5)])
def test_reverberation_is_removed_when_asked(channels, least):
    early, whole = map(heard, hall(channels))
    assert gain(early, whole, denoise(whole, SR, dereverb=True)) > least


def test_more_microphones_help():
    rng = np.random.default_rng(1)
    talker, machine = rng.normal(size=(2, 4, 200)) * np.exp(-np.arange(200) / 30)
    speech = heard(talker)
    noise = fftconvolve(ROOM[None], machine)[:, : len(VOICE)]
    noisy = speech + noise * speech.std() / noise.std()
    assert snr(speech[0], denoise(noisy, SR)[0]) > snr(speech[0], denoise(noisy[0], SR)) + 3
