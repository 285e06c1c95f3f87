import numpy as np
import pytest

from audiosep import Dictionary, InputError, learn

SR = 8000


def tone(hz, sr=SR):
    return np.sin(2 * np.pi * hz * np.arange(4 * sr) / sr)


def peaks_hz(templates, sr, n_fft):
    return templates.argmax(axis=0) * sr / n_fft


def centroids_hz(templates, sr, n_fft):
    """Below 2 kHz, which every rate here covers."""
    hz = np.fft.rfftfreq(n_fft, 1 / sr)
    power = templates[hz < 2000] ** 2
    return hz[hz < 2000] @ power / power.sum(axis=0)


def test_templates_are_the_example_transposed_by_the_stated_steps():
    known = learn(tone(2000), SR)
    semitones = 12 * np.log2(peaks_hz(known.templates, SR, known.n_fft) / 2000)
    steps, counts = np.unique(np.round(2 * semitones) / 2, return_counts=True)
    assert steps.tolist() == [-2, -1, -0.5, 0, 0.5, 1, 2]
    assert steps[counts.argmax()] == 0
    np.testing.assert_allclose(known.patches.sum(axis=(1, 2)), 1, rtol=1e-5)


def test_moments_are_drawn_in_proportion_to_loudness():
    example = np.concatenate([np.tile(tone(500), 8), np.tile(tone(2000), 8) / 4])
    known = learn(example, SR, rank=500)
    assert np.mean(peaks_hz(known.templates, SR, known.n_fft) > 1000) == pytest.approx(1 / 5, abs=0.05)


@pytest.mark.parametrize(("sr", "n_fft"), [(44_100, 4096), (4000, 256)])
def test_templates_keep_their_pitch_on_other_bins(sr, n_fft):
    known = learn(tone(1000), SR, rank=20)
    moved = centroids_hz(known.templates_for(sr, n_fft), sr, n_fft)
    np.testing.assert_allclose(moved, centroids_hz(known.templates, SR, known.n_fft), atol=sr / n_fft / 2)


def test_the_seed_matters_and_the_level_does_not():
    example = np.random.default_rng(0).standard_normal(SR)
    known = learn(example, SR, rank=10)
    assert learn(example / 2**20, SR, rank=10).digest == known.digest
    assert learn(example, SR, rank=10, seed=1).digest != known.digest


def test_a_saved_dictionary_comes_back_the_same(tmp_path):
    known = learn([tone(500), tone(900)], SR, rank=10)
    known.save(tmp_path / "tones.npz")
    assert Dictionary.load(tmp_path / "tones.npz").digest == known.digest


@pytest.mark.parametrize("shape", [(2, 5), (0, 3, 5), (2, 2, 5), (2, 17, 5), (2, 3, 6)])
def test_misshapen_patches_are_refused(shape):
    with pytest.raises(InputError, match="patches has shape"):
        Dictionary(np.ones(shape, np.float32), SR, n_fft=8, hop_length=2)
