"""What rooms, microphones, studios and telephones do to sound."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.ndimage import uniform_filter1d

EQ_OCTAVES = np.linspace(4.5, 14.5, 9)  # log₂ of Hz
# A family's high-pass filter and its reverberation lie within these, in Hz and in dB beside the direct sound.
LOW_CUTS = {"bass": (15, 60), "drums": (15, 70), "singing": (50, 220), "speech": (30, 150), "guitar": (40, 200)}
WETNESS = {"bass": (-35, -8), "drums": (-25, -2)}


@dataclass(frozen=True)
class Treatment:
    """One source's effects, which stay the same all through a scene."""

    drive: float
    compression: float
    chorus: float
    response: np.ndarray  # (channels, samples): equaliser, pan, echo and room

    @classmethod
    def untreated(cls, channels: int, rng: np.random.Generator) -> Treatment:
        return cls(0, 0, 0, _pan(channels, is_centred=False, rng=rng)[:, None])

    @classmethod
    def draw(cls, family: str, sr: int, channels: int, rng: np.random.Generator) -> Treatment:
        is_centred = family in ("bass", "singing", "speech", "drums") and rng.random() < 0.85
        return cls(
            drive=rng.uniform(0.2, 1.2) if rng.random() < 0.15 else 0,
            compression=rng.uniform(0.2, 0.75) if rng.random() < 0.35 else 0,
            chorus=rng.uniform(0.3, 0.9) if family in ("guitar", "keys", "singing") and rng.random() < 0.15 else 0,
            response=_equalised(_room(family, _pan(channels, is_centred, rng), sr, rng), family, sr, rng),
        )

    def __call__(self, audio: np.ndarray, sr: int) -> np.ndarray:
        """(channels, samples) from (samples,)."""
        if self.compression:
            audio = audio * compressor(audio, self.compression, sr)
        if self.drive:
            audio = np.tanh(audio * (self.drive / (audio.std() + 1e-9)))
        if self.chorus:
            samples = np.arange(len(audio))
            delay = sr * (0.015 + 0.002 * np.sin(samples * (6 * self.chorus / sr)))
            audio = audio + self.chorus * np.interp(samples - delay, samples, audio).astype(np.float32)
        size = next_fast_len(len(audio) + self.response.shape[1], real=True)
        return irfft(rfft(audio, size) * rfft(self.response.astype(np.float32), size), size)[:, : len(audio)]


def compressor(audio: np.ndarray, strength: float, sr: int) -> np.ndarray:
    """The gain at each sample. At a strength of one it is a limiter."""
    power = uniform_filter1d(np.square(audio), sr // 25, origin=sr // 60)
    return (1 + np.maximum(power, 0) / (0.3 * power.mean() + 1e-12)) ** np.float32(-strength / 2)


def transmitted(sources: np.ndarray, sr: int, rng: np.random.Generator) -> np.ndarray:
    """Sources (sources, channels, samples) after what sometimes befalls their sum: mastering, a telephone, a codec."""
    if rng.random() < 0.15:
        sources = sources * compressor(sources.sum(axis=(0, 1)), rng.uniform(0.3, 0.9), sr)
    if rng.random() < 0.12:
        low, high = (300, 3400) if rng.random() < 0.3 else (20, rng.uniform(5000, 17_000))
        size = next_fast_len(sources.shape[-1], real=True)
        hz = rfftfreq(size, 1 / sr).astype(np.float32) + 1
        passband = 1 / (1 + (low / hz) ** 4 + np.minimum(hz / high, 2) ** 40)
        sources = irfft(rfft(sources, size) * passband, size)[..., : sources.shape[-1]]
    if rng.random() < 0.08:  # as in μ-law and perceptual coding, the error follows the signal
        sources = sources * (1 + 10 ** rng.uniform(-2, -1.2) * rng.standard_normal(sources.shape[-1], np.float32))
    if rng.random() < 0.35:
        hiss = rng.standard_normal(sources.shape[1:], np.float32) * 10 ** rng.uniform(-3.3, -1.7)
        sources = sources + hiss * sources.std(axis=(1, 2), keepdims=True)
    return sources


def _pan(channels: int, is_centred: bool, rng: np.random.Generator) -> np.ndarray:
    if channels == 1:
        return np.ones(1)
    angle = np.pi / 4 + (0 if is_centred or rng.random() < 0.3 else rng.uniform(-0.75, 0.75))
    return np.array([np.cos(angle), np.sin(angle)])


def _room(family: str, gains: np.ndarray, sr: int, rng: np.random.Generator) -> np.ndarray:
    """The direct sound, perhaps an echo, and a tail of noise whose treble dies first."""
    decay = 2 ** rng.uniform(-2.7, 0.9)  # seconds, to fall 60 dB
    length = int(sr * max(0.7 * decay, 0.2))
    response = np.zeros((len(gains), length))
    response[:, 0] = gains
    if len(gains) == 2 and family in ("guitar", "keys", "lead", "sound") and rng.random() < 0.3:
        response[0] = np.roll(response[0], int(sr * 2 ** rng.uniform(-12, -5.5)))  # spaced microphones, or doubling
    if family in ("guitar", "singing") and rng.random() < 0.15:
        response[:, int(sr * rng.uniform(0.07, 0.19))] = rng.uniform(0.15, 0.5) * gains
    if rng.random() < 0.7:
        age = np.arange(length) / (sr * decay)
        bright = rng.standard_normal(response.shape)
        dark = uniform_filter1d(bright, max(sr // 3000, 1))
        tail = (dark * np.exp(-7 * age) + (bright - dark) * np.exp(-14 * age)) * np.minimum(age * 100, 1)
        response += tail / np.linalg.norm(tail) * 10 ** (rng.uniform(*WETNESS.get(family, (-22, 1))) / 20)
    return response


def _equalised(response: np.ndarray, family: str, sr: int, rng: np.random.Generator) -> np.ndarray:
    """Through a random filter of minimum phase, which keeps attacks sharp."""
    size = next_fast_len(response.shape[1] + sr // 10, real=True)
    hz = rfftfreq(size, 1 / sr) + 1
    broad = np.interp(np.log2(hz), EQ_OCTAVES, rng.normal(0, 4, len(EQ_OCTAVES)))
    narrow = np.interp(np.log2(hz), np.linspace(5, 14.5, 40), rng.normal(0, rng.uniform(0, 3), 40))
    nepers = (broad + narrow) / 8.686 - np.log1p((rng.uniform(*LOW_CUTS.get(family, (10, 100))) / hz) ** 4) / 2
    cepstrum = irfft(nepers, size)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    return irfft(rfft(response, size) * np.exp(rfft(cepstrum)), size)
