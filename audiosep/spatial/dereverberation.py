"""Removing late reverberation from speech, for one microphone or many. The first 50 ms of reflections stay.

1. WPE predicts the late reverberation, and a small network judges the prediction and turns down what it missed.
2. That result is a far better guess at the voice's power than the recording was, so both run again with it
   (after Kinoshita et al. 2017).
"""

from typing import NamedTuple

import numpy as np

from ..compute.threads import even_spans, using_threads
from ..signal.stft import Framing
from .reverberation.post_filter import FRAMING, RATE, post_filtered
from .reverberation.prediction import SILENCE, TAPS, late_reverberation, power_of

MOST_CHANNELS = max(TAPS)  # that are treated together
MOST_GAIN = 4  # in power. Subtracting a prediction must not add sound where the recording has stopped.
TOP_BINS = 128  # whose gain those above 8 kHz take


class Round(NamedTuple):
    reach: float  # the share of the taps
    step: int  # between the bins that the network judges


FULL = Round(reach=1, step=1)
SKETCH = Round(reach=0.5, step=3)  # one microphone cancels so little that this will do for its first round


def dereverberate(audio: np.ndarray, sr: int) -> np.ndarray:
    """One passage of `audio`, float32 (channels, samples) at the rate `sr`, without its late reverberation."""
    n_fft = Framing.choose(sr, seconds=FRAMING.n_fft / RATE).n_fft
    framing = Framing(n_fft, round(sr * FRAMING.hop_length / RATE))
    dry = audio.copy()
    sounding = np.flatnonzero(audio.any(axis=1))
    if len(sounding):
        with using_threads(None):
            for start, stop in even_spans(len(sounding), -(-len(sounding) // MOST_CHANNELS)):
                channels = sounding[start:stop]
                dry[channels] = _dried_audio(audio[channels], framing)
    return dry


def _dried_audio(audio: np.ndarray, framing: Framing) -> np.ndarray:
    peak = np.abs(audio).max()
    spectra = framing.spectra_of(audio / peak)
    bins = min(framing.bins, FRAMING.bins)
    heard = np.zeros((FRAMING.bins, *spectra.shape[:2]), np.complex64)
    heard[:bins] = spectra[..., :bins].transpose(2, 0, 1)
    level = np.sqrt(power_of(heard).mean() + SILENCE)
    heard /= level
    dry = _dried_spectra(heard)
    spectra[..., :bins] = level * dry[:bins].transpose(1, 2, 0)
    before, after = (power_of(part[-TOP_BINS:]).sum(axis=0) + SILENCE for part in (heard, dry))
    spectra[..., bins:] *= np.sqrt(np.minimum(after / before, 1))[:, None]
    return peak * framing.audio_of(spectra, audio.shape[1])


def _dried_spectra(heard: np.ndarray) -> np.ndarray:
    """Both are (bins, channels, frames)."""
    heard_power = dry_power = power_of(heard)
    for reach, step in (SKETCH if heard.shape[1] == 1 else FULL, FULL):
        dry = post_filtered(heard, late_reverberation(heard, dry_power, reach), step)
        dry_power = power_of(dry)
    excess = dry_power / (MOST_GAIN * heard_power + SILENCE)
    return dry / np.sqrt(np.maximum(excess, 1))[:, None]
