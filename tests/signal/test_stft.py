import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import audiosep
from audiosep.signal.stft import Framing

rng = np.random.default_rng(0)


@pytest.mark.parametrize(("n_fft", "hop"), [(1024, 512), (512, 128), (300, 70)])
def test_agrees_with_librosa(n_fft, hop):
    audio = rng.standard_normal((2, 9001))
    ours = audiosep.stft(audio, n_fft, hop)
    window = np.sin(np.pi * (np.arange(n_fft) + 0.5) / n_fft)
    padded = np.pad(audio, ((0, 0), (n_fft - hop, 2 * n_fft)))
    theirs = librosa.stft(padded, n_fft=n_fft, hop_length=hop, window=window, center=False)
    np.testing.assert_allclose(ours, theirs[..., : ours.shape[-1]], atol=1e-10)


@given(st.integers(1, 3000), st.integers(2, 600), st.floats(0.02, 1), st.sampled_from([np.float32, np.float64]))
def test_inverts_exactly(length, n_fft, fraction, dtype):
    audio, hop = rng.standard_normal(length).astype(dtype), max(round(n_fft * fraction), 1)
    back = audiosep.istft(audiosep.stft(audio, n_fft, hop), hop, length, n_fft=n_fft)
    assert back.dtype == dtype
    np.testing.assert_allclose(back, audio, atol=30 * np.finfo(dtype).eps)


@given(st.integers(1, 12), st.integers(2, 100), st.floats(0.02, 1))
def test_coverage_is_what_a_few_frames_bring_back(count, n_fft, fraction):
    framing = Framing(n_fft, max(round(n_fft * fraction), 1))
    audio = rng.standard_normal(np.ptp(framing.span(0, count)))
    np.testing.assert_allclose(audio * framing.coverage(count), framing.synthesise(framing.analyse(audio)), atol=1e-5)


def test_long_audio_inverts_alike_on_any_threads():
    audio = rng.standard_normal((2, 300_000)).astype(np.float32)
    one, many = (audiosep.istft(audiosep.stft(audio, threads=n), length=300_000, threads=n) for n in (1, 3))
    np.testing.assert_array_equal(one, many)
    np.testing.assert_allclose(one, audio, atol=1e-5)


def test_small_overlap_gives_a_flat_top():
    taper = np.sin(np.pi * np.array([0.5, 1.5]) / 4)
    np.testing.assert_allclose(Framing(8, 6).window, [*taper, 1, 1, 1, 1, *taper[::-1]])


@pytest.mark.parametrize(("sr", "n_fft"), [(8000, 768), (16_000, 1536), (44_100, 4096), (96_000, 8192)])
def test_window_follows_the_rate(sr, n_fft):
    assert audiosep.stft(np.ones(10), sr=sr).shape[0] == n_fft // 2 + 1


def test_either_layout_gives_the_same_spectra():
    audio = rng.standard_normal((2, 500))
    np.testing.assert_array_equal(audiosep.stft(audio, 64), audiosep.stft(audio.T, 64))


@pytest.mark.parametrize(
    "call",
    [
        lambda: audiosep.stft([]),
        lambda: audiosep.stft([1.0, np.nan]),
        lambda: audiosep.stft([1.0], 64, 65),
        lambda: audiosep.istft(np.ones((5, 3), complex), n_fft=64),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(audiosep.InputError):
        call()
