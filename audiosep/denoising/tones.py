"""Mains hum, buzz and steady whines, which are subtracted as waveforms, so that they stay away under the words too.

A held note is a steady tone as well. So a tone is taken only if it is the mains, if it is in the clip of the noise,
or if it is a lone line that keeps its pitch and level behind something else, from start to end.
"""

import numpy as np

from ..compute.threads import parallel_map, using_threads
from .lines import Lines, find_lines
from .tracking import follow

SHORTEST = 0.5  # seconds, in which a tone can be followed
MAINS_HZ = (50, 60)
MAINS_ERROR = 0.01  # relative, at most. The nearest notes are 2% away.
LONE_HUM_ERROR = 0.004  # where only a harmonic or two vouch for it
MANY_HARMONICS = 4
TELLING_HARMONICS = 30  # higher ones drift too far to show as lines
HIGHEST_BUZZ_HZ = 10_000
ON_PITCH_HZ = 0.4  # between a line and the harmonic that it is taken for
LEAST_SHARE = 0.4  # of the lines in their range, that are the mains' harmonics. Among many, some fit by chance.
SURE_SECONDS = 2  # of sound, to know the mains by

WHINE_SECONDS = 6  # a note may be held for less
WHINE_COHERENCE = 0.2
MOST_WHINES = 4  # more lines are a chord
MOST_KNOWN_WHINES = 24
MOST_SWING = 1.5
MOST_POWER = 0.7  # of the whole: a tone on its own is what was recorded
IN_TUNE = 0.12  # semitones from a note of the usual scale
HIGHEST_NOTE_HZ = 2200
HARMONIC_RATIOS = (4 / 3, 3 / 2, 2, 3, 4)


def steady_tones(audio: np.ndarray, sr: int, clip: np.ndarray | None = None) -> np.ndarray:
    """The hum, buzz and whines in one passage of `audio`, float32 (channels, samples) at the rate `sr`.

    A `clip` of the noise alone, (channels, samples) at the same rate, says which tones to look for. Their pitch,
    level and phase always come from the audio. A channel without tones gets exact zeros.
    """
    tones = np.zeros_like(audio)

    def search(channel: int) -> None:
        peak = np.abs(audio[channel]).max()
        noise = np.zeros(0, np.float32) if clip is None else clip[channel % len(clip)]
        if peak:
            known = find_lines(noise / (np.abs(noise).max(initial=0) or 1), sr)
            tones[channel] = peak * _tones_in(audio[channel] / peak, sr, known)

    if audio.shape[1] >= SHORTEST * sr:
        with using_threads(None):
            parallel_map(search, range(len(audio)))
    return tones


def _tones_in(audio: np.ndarray, sr: int, known: Lines) -> np.ndarray:
    lines = find_lines(audio, sr)
    tones = np.zeros_like(audio)
    mains = (lines.seconds >= SURE_SECONDS and mains_in(lines)) or mains_in(known)
    if mains:
        tones += follow(audio, sr, mains, buzz_harmonics(mains, sr)).sound
        lines = find_lines(audio - tones, sr)

    for hz in _whines(lines):
        track = follow(audio - tones, sr, hz)
        if track.swing < MOST_SWING and track.sound @ track.sound < MOST_POWER * (audio @ audio):
            tones += track.sound

    strongest = known.hz[np.argsort(-known.typical, kind="stable")]
    if mains:
        strongest = strongest[np.abs(strongest - mains * np.round(strongest / mains)) > MAINS_ERROR * strongest / 4]
    for hz in strongest[:MOST_KNOWN_WHINES]:
        tones += follow(audio - tones, sr, hz).sound
    return tones


def buzz_harmonics(hz: float, sr: int) -> int:
    """How many harmonics of the mains at `hz` are followed, at the rate `sr`."""
    return int(min(HIGHEST_BUZZ_HZ, sr / 2 - hz / 2) / hz)


def mains_in(lines: Lines) -> float | None:
    """The frequency of the mains, if some of the `lines` are its harmonics."""
    errors = np.linspace(-MAINS_ERROR, MAINS_ERROR, 201)
    candidates = np.outer(MAINS_HZ, 1 + errors).ravel()[:, None]
    orders = np.round(lines.hz / candidates).astype(int)
    misses = np.abs(lines.hz - orders * candidates) / ON_PITCH_HZ
    fits = np.maximum(1 - misses**2, 0) * (orders <= TELLING_HARMONICS)
    best = np.argmax(fits @ lines.typical)
    found = orders[best, fits[best] > 0]
    if not len(found):
        return None

    share = len(found) / np.count_nonzero(orders[best] <= found.max() + 1)
    is_buzz = len(found) >= MANY_HARMONICS and np.gcd.reduce(found) <= 2
    is_on_pitch = abs(errors[best % len(errors)]) < LONE_HUM_ERROR
    is_hum = is_on_pitch and found.min() <= 2 and lines.weakest[fits[best] > 0].max() > WHINE_COHERENCE
    return float(candidates[best, 0]) if share >= LEAST_SHARE and (is_buzz or is_hum) else None


def _whines(lines: Lines) -> np.ndarray:
    """The frequencies of the `lines` that do not look like music."""
    lasting = lines.hz[lines.weakest > WHINE_COHERENCE]
    if lines.seconds < WHINE_SECONDS or len(lasting) > MOST_WHINES:
        return np.zeros(0)
    pitches = 12 * np.log2(lasting / 440)
    is_chord = np.count_nonzero(lines.hz < HIGHEST_NOTE_HZ) > MOST_WHINES
    is_note = (is_chord | (np.abs(pitches - np.round(pitches)) < IN_TUNE)) & (lasting < HIGHEST_NOTE_HZ)
    ratios = np.maximum(lasting[:, None], lines.hz) / np.minimum(lasting[:, None], lines.hz)
    is_partial = (np.abs(ratios[..., None] - HARMONIC_RATIOS) < 0.002).any(axis=(1, 2))
    return lasting[~is_note & ~is_partial]
