"""Sounds made from formulas: the test signals that newcomers try first, and birds, of which there are few clips."""

from collections.abc import Callable

import numpy as np

Recipe = Callable[[np.ndarray, np.random.Generator], np.ndarray]  # from each sample's time to its value


def tone(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    hz = 2 ** rng.uniform(5.6, 11.5)
    harmonics = range(1, 1 + min(rng.choice([1, 1, 1, 3, 8]), int(3800 / hz)))
    return sum(np.sin(2 * np.pi * h * hz * time + h) / h for h in harmonics) * _envelope(time, rng)


def line_up_tone(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.sin(2 * np.pi * rng.choice([400, 440, 997, 1000, 1000]) * time)


def sweep(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    low, high = 2 ** rng.uniform(7.5, 11.8, 2)
    hz = low + (high - low) * (time / rng.uniform(0.5, 12) % 1)
    return _oscillator(hz, time)


def noise(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal(len(time)) * _envelope(time, rng)


def clicks(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    since = (time + rng.random()) % rng.uniform(0.2, 1.1)
    return rng.standard_normal(len(time)) * np.exp(-np.minimum(since * 2 ** rng.uniform(5, 11), 30))


def bird(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Phrases of quick, gliding whistles."""
    syllable_seconds = rng.uniform(0.06, 0.35)
    syllables, position = np.divmod(time / syllable_seconds, 1)
    count = int(syllables[-1]) + 1
    start, glide, bend = rng.normal(0, [[0.3], [0.4], [0.3]], (3, count))[:, syllables.astype(int)]
    hz = 2 ** np.minimum(rng.uniform(10.8, 12.3) + start + glide * position + bend * np.sin(7 * position), 13.3)
    phrases = np.sin(time * rng.uniform(1, 3) + rng.uniform(0, 7)) > rng.uniform(-0.7, 0.3)
    whistle = _oscillator(hz, time)
    return (whistle + rng.uniform(0, 0.3) * (whistle**2 - 0.5)) * np.sin(np.pi * position) ** 4 * phrases


def _oscillator(hz: np.ndarray, time: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * np.cumsum(hz) * time[1])


def _envelope(time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Steady, swelling, gated or struck."""
    phase = (time / rng.uniform(0.5, 4) + rng.random()) % 1
    wave = np.sin(2 * np.pi * phase)
    shapes = [
        np.ones_like(time),
        1 + rng.uniform(0.3, 1) * wave,
        np.clip(20 * (wave - rng.uniform(-0.5, 0.7)), 0, 1),
        np.clip(20 * wave, 0, 1),
        np.exp(-phase * rng.uniform(3, 12)) * np.minimum(phase * 300, 1),
    ]
    return shapes[rng.integers(len(shapes))]


RECIPES: tuple[Recipe, ...] = (tone, tone, tone, sweep, noise, noise, clicks, bird, bird)
