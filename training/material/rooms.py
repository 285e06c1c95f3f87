"""Simulated rooms, as an array of microphones hears them."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

SPEED_OF_SOUND = 343
WAVES = 16  # plane waves from random directions, which make up a diffuse field
OCTAVES = np.log2([125, 500, 2000, 8000])  # each has its own rate of decay
ONSET = 0.004  # seconds before the direct sound reaches the middle of the array


@dataclass(frozen=True)
class Room:
    microphones: np.ndarray  # (microphones, 3), in metres from their middle
    decays: np.ndarray  # the seconds in which each of `OCTAVES` falls by 60 dB
    mixing_time: float  # the seconds after which reflections are dense

    @classmethod
    def draw(cls, microphones: int, rng: np.random.Generator) -> Room:
        radius = 2 ** rng.uniform(-4.5, -1.5)
        decay = 2 ** rng.uniform(-2.2, 0.6)
        colour = np.array([0.1, 0, -0.1, -0.6]) + rng.normal(0, 0.2, len(OCTAVES))
        return cls(radius * _directions(microphones, rng), decay * 2**colour, rng.uniform(0.02, 0.12))

    def response(self, wetness: float, sr: int, rng: np.random.Generator) -> np.ndarray:
        """(microphones, samples) from a random place, whose reflections are `wetness` dB above its direct sound."""
        length = next_fast_len(round(sr * (self.decays.max() + 0.05)), real=True)
        hz = rfftfreq(length, 1 / sr)
        age = np.arange(length) / sr - ONSET
        delays = _directions(WAVES + 1, rng) @ self.microphones.T / SPEED_OF_SOUND
        phases = (-2 * np.pi * delays[..., None] * hz).astype(np.float32)
        steering = np.cos(phases) + 1j * np.sin(phases)

        density = np.clip(age / self.mixing_time, 0.1, 1) ** 3
        reflections = rng.standard_normal((WAVES, length)) * (rng.random((WAVES, length)) < density / WAVES)
        reflections *= (age > rng.uniform(0.001, 0.012)) / np.sqrt(density)
        field = np.einsum("wf,wmf->mf", rfft(reflections.astype(np.float32)), steering[1:])
        tail = np.zeros((len(self.microphones), length))
        for octave, decay in zip(np.eye(len(OCTAVES)), self.decays, strict=True):
            tail += irfft(field * np.interp(np.log2(hz + 1), OCTAVES, octave), length) * 1e-3 ** (age / decay)
        tail *= 10 ** (wetness / 20) / np.linalg.norm(tail[0])
        direct = irfft(steering[0] * np.exp(-2j * np.pi * ONSET * hz), length) * (age < ONSET)
        return (direct + tail).astype(np.float32)


def _directions(count: int, rng: np.random.Generator) -> np.ndarray:
    vectors = rng.standard_normal((count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
