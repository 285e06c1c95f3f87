"""Noisy speech, and ways to judge what becomes of it."""

import numpy as np
import pytest

from audiosep import Denoiser, denoise, load

from support import SAMPLES

SR = 16_000
VOICE, ROOM = (load(SAMPLES / "speech" / f"{name}.flac")[0] for name in ("voice", "noise"))
NOISY = VOICE + ROOM


def snr(reference, estimate):
    return 10 * np.log10(np.sum(reference**2) / (np.sum((estimate - reference) ** 2) + 1e-30))


def gain(clean, noisy, output):
    return snr(clean, output) - snr(clean, noisy)


def hiss(like, snr_db, seed=0):
    noise = np.random.default_rng(seed).standard_normal(like.shape, np.float32)
    return noise * like.std() * np.float32(10 ** (-snr_db / 20))


def resampled(audio, sr):
    length = len(audio) * sr // SR
    return np.fft.irfft(np.fft.rfft(audio), length).astype(np.float32)


def band(audio, sr, low, high):
    hz = np.fft.rfftfreq(len(audio), 1 / sr)
    return np.fft.irfft(np.fft.rfft(audio) * ((low <= hz) & (hz < high)), len(audio))


def streamed(audio, sr, **options):
    stream = Denoiser(sr, **options, channels=len(np.atleast_2d(audio)))
    return np.concatenate([stream.process(audio), stream.flush()], axis=-1)[..., stream.latency :]


either_way = pytest.mark.parametrize("run", [denoise, streamed])
