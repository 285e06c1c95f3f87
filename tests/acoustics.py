"""Talkers and rooms for the tests, made from the bundled voices."""

from functools import cache

import numpy as np
from scipy.signal import fftconvolve, resample_poly

import audiosep
from audiosep.io import Recording
from audiosep.spatial.rooms.visit import visit_room

from support import SAMPLES

SR = 8000
PITCHES = (1.0, 0.6, 0.8, 1.2)  # of each talker, relative to the bundled voice
SINES = (-0.8, 0.7, 0.0, 0.35)  # of the direction of each place


@cache
def voice(talker, seconds=8):
    """Each talker says the bundled sentences at their own speed, from their own starting point."""
    first, sr = audiosep.load(SAMPLES / "speech" / "voice.flac")
    second, _ = audiosep.load(SAMPLES / "examples" / "voice.flac")
    words = np.concatenate([first[round(1.5 * sr) : 7 * sr], second[: 6 * sr]])
    words = resample_poly(words, 10, round(10 * PITCHES[talker] * sr / SR))
    words = np.resize(np.roll(words, talker * len(words) // 3), seconds * SR)
    return words / words.std()


def heard(sound, place, microphones=2, seed=0):
    """`sound` at a line of microphones 20 cm long, in a room that rings for 0.3 s."""
    taps = np.arange(round(0.3 * SR))
    delays = 20 + np.linspace(-0.1, 0.1, microphones)[:, None] * SINES[place] / 343 * SR
    direct = np.sinc(taps - delays)
    tail = np.random.default_rng([seed, place]).standard_normal(direct.shape) * 1e-3 ** (taps / len(taps)) * (taps > 50)
    tail *= 0.6 / np.linalg.norm(tail, axis=1, keepdims=True)
    return np.float32(0.03 * fftconvolve(sound[None], direct + tail)[:, : len(sound)])


def meeting(talkers=2, microphones=2):
    """Their images, (talkers, microphones, samples), as they all talk at once."""
    return np.array([heard(voice(talker), talker, microphones) for talker in range(talkers)])


def conversation(seats_before, seats_after, seconds=48):
    """The images of talkers who take turns of three seconds, and take their second seats half-way."""
    time = np.arange(seconds * SR) / SR
    late = time >= seconds / 2
    images = []
    for talker, (before, after) in enumerate(zip(seats_before, seats_after, strict=True)):
        words = voice(talker, seconds) * (time // 3 % len(seats_before) == talker)
        images.append(heard(words * ~late, before) + heard(words * late, after))
    return np.array(images)


def visit(mix, sr=SR):
    recording, _ = Recording.from_array(mix, sr, axis=-1)
    starts = range(0, recording.length, 3 * sr)
    return visit_room(recording, [(start, min(start + 3 * sr, recording.length)) for start in starts])


def gain(images, outputs):
    """The worst source's gain in plain SNR over the mixture, in dB, each taking its nearest output."""
    errors = np.array([[np.sum((image - output) ** 2) for output in outputs] for image in images])
    assert len(set(errors.argmin(axis=1))) == len(images), "two sources share an output"
    before = np.sum((images - images.sum(axis=0)) ** 2, axis=(1, 2))
    return 10 * np.log10(before / errors.min(axis=1)).min()
