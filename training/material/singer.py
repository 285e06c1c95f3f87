"""Real speech turned into song by a vocoder: its vowels are held, and given a melody's pitch."""

import numpy as np
from scipy.fft import irfft, rfft
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

import audiosep

from .clips import RATE
from .composition import Note

N_FFT, HOP = 1024, 256
FRAME_RATE = RATE / HOP
CEPSTRA = 72  # that are kept: enough for formants, and too few for a talker's harmonics
CONSONANT, ENDING = 12, 9  # frames of speech that are taken before a vowel's middle, and after it


def sing(notes: list[Note], speech: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    envelopes, voicing, vowels = _analyse(speech)
    seconds = np.arange(length) / RATE
    pulses = audiosep.stft(_pulse_train(_pitch(notes, seconds, rng)), N_FFT, HOP)
    breath = audiosep.stft(rng.standard_normal(length, np.float32), N_FFT, HOP)
    spoken, gate = _timing(notes, vowels, pulses.shape[1], rng)
    spoken = spoken.clip(0, len(voicing) - 1).astype(int)
    envelope = gaussian_filter1d(envelopes[:, spoken], 1.5, axis=1)
    loudness = np.linalg.norm(envelope, axis=0)
    envelope *= (loudness + 0.05 * loudness.max()) ** -rng.uniform(0.3, 0.8) * gate  # song is more even than speech
    hz = np.fft.rfftfreq(N_FFT, 1 / RATE).astype(np.float32)[:, None]
    voiced = voicing[spoken] / (1 + (hz / rng.uniform(4000, 12_000)) ** 4) * rng.uniform(0.97, 0.999)
    effort = (1 + hz / 800) ** rng.uniform(0, 0.9)  # a loud voice is brighter
    return audiosep.istft(envelope * effort * (pulses * voiced + breath * (1 - voiced)), HOP, length)


def _analyse(speech: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Spectral envelopes (bins, frames), how voiced each frame is, and the frames in the middle of vowels."""
    magnitude = np.abs(audiosep.stft(speech, N_FFT, HOP))
    cepstra = irfft(np.log(magnitude + 1e-4 * magnitude.max()), axis=0)
    cepstra[CEPSTRA : 1 - CEPSTRA] = 0
    low = (magnitude[3:48] ** 2).sum(axis=0)  # up to 1.5 kHz
    high = (magnitude[96:] ** 2).sum(axis=0)  # from 3 kHz
    sonority = gaussian_filter1d(np.sqrt(low), 2)
    vowels, _ = find_peaks(np.pad(sonority, 1), height=0.3 * sonority.max(), distance=12)
    return np.exp(rfft(cepstra, axis=0).real), np.clip(1.1 * low / (low + high + 1e-3 * low.mean()), 0, 1), vowels


def _timing(
    notes: list[Note], vowels: np.ndarray, frames: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each frame of song, its frame of speech and its gain. Every note is a syllable."""
    spoken = np.zeros(frames)
    gate = np.zeros(frames, np.float32)
    first_syllable = rng.integers(len(vowels))
    for count, note in enumerate(notes):
        span = np.arange(max(int(note.start * FRAME_RATE) - 4, 0), min(int(note.end * FRAME_RATE), frames))
        vowel = vowels[(first_syllable + count) % len(vowels)]
        edge = min(CONSONANT - 3, len(span) / 3)
        sung_at = [0, edge, len(span) - edge, len(span)]
        spoken[span] = np.interp(np.arange(len(span)), sung_at, vowel + np.array([-CONSONANT, -2, 3, ENDING]))
        gate[span] = (note.velocity / 90) ** 2
    return spoken, gaussian_filter1d(gate, 2)


def _pitch(notes: list[Note], seconds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In Hz at each sample, with scoops, falls, glides, vibrato and drift."""
    time = np.arange(0, seconds[-1] + 0.01, 0.005)
    semitones = np.full(len(time), float(notes[0].pitch))
    depth = rng.uniform(0, 0.7)
    vibrato = np.sin(2 * np.pi * np.cumsum(rng.uniform(4.5, 6.5) + rng.normal(0, 3, len(time))) * 0.005)
    freedom = rng.uniform(0.2, 1.6)
    for note in notes:
        later = time >= note.start - 0.03
        age = time[later] - note.start + 0.03
        scoop = freedom * rng.normal(0.8, 1) * np.exp(-age / rng.uniform(0.04, 0.15))
        fall = freedom * rng.normal(0.5, 1) * np.exp(np.minimum(time[later] - note.end, 0) / 0.07)
        semitones[later] = note.pitch - scoop - fall + depth * np.minimum(age / 0.4, 1) * vibrato[later]
    drift = gaussian_filter1d(rng.normal(0, rng.uniform(0.3, 2), len(time)), 12)
    jitter = rng.normal(0, rng.uniform(0.01, 0.12), len(time))
    semitones = gaussian_filter1d(semitones, rng.uniform(2, 7)) + drift + jitter
    return np.interp(seconds, time, 440 * 2 ** ((semitones - 69) / 12))


def _pulse_train(hz: np.ndarray) -> np.ndarray:
    """Equal harmonics up to nearly half the rate, with a power of one: the Dirichlet kernel."""
    phase = 2 * np.pi * (np.cumsum(hz) / RATE % 1) + 1e-6
    harmonics = np.floor(0.47 * RATE / hz)
    pulses = np.sin((harmonics + 0.5) * phase) / (2 * np.sin(phase / 2)) - 0.5
    return (pulses * np.sqrt(2 / harmonics)).astype(np.float32)
