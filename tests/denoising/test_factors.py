"""The denoiser's bands and its factorisation."""

import numpy as np

from audiosep.denoising.analysis import Analysis
from audiosep.denoising.context import Passage
from audiosep.denoising.factors import audible, explain, speech_templates

from noisy import NOISY, ROOM, SR, VOICE

ANALYSIS = Analysis(SR)


def test_the_halves_are_spectra_under_windows_that_lean_early_and_late():
    framing = ANALYSIS.framing
    frame = np.random.default_rng(0).normal(size=framing.n_fft) * framing.window
    tilt = np.sin(2 * np.pi * np.arange(framing.n_fft) / framing.n_fft)
    found = ANALYSIS.magnitudes(np.fft.rfft(frame)[None, None])
    for half, lean in zip(found, (0, 1, -1), strict=True):
        expected = ANALYSIS.pooled(np.fft.rfft(frame * (1 + lean * tilt))[None, None])
        np.testing.assert_allclose(half[:, 1:-1], expected[:, 1:-1])


def test_the_factorisation_alone_tells_speech_from_noise():
    V, speech, noise = (ANALYSIS.pooled(ANALYSIS.framing.analyse(audio[None])) for audio in (NOISY, VOICE, ROOM))
    parts = explain(audible(V), Passage().floor(V, 1, "floor"), speech_templates(), None, Passage())
    mask = parts.wanted / sum(parts)
    assert np.abs(sum(parts) - V).sum() < 0.45 * V.sum()
    assert mask[speech > 3 * noise].mean() > 1.5 * mask[noise > 3 * speech].mean()
