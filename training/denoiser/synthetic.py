"""Random noises and calls, as loops of six seconds."""

from collections.abc import Callable

import numpy as np

from ..material.synthetic import bird
from .dice import Dice

SR = 16_000
TIME = np.arange(6 * SR, dtype=np.float32) / SR


def tone(dice: Dice, pitch: np.ndarray, partials: np.ndarray, breath: float = 0) -> np.ndarray:
    """Harmonics with these amplitudes, on a pitch in Hz for every sample, and some noise."""
    phase = (2 * np.pi / SR * np.cumsum(pitch, dtype=float)).astype(np.float32)
    sound = breath * partials.max() * dice.standard_normal(len(phase))
    below_nyquist = partials[: int(SR / 2 / pitch.max())]
    for number, amplitude in enumerate(below_nyquist, 1):
        sound += amplitude * np.sin(number * phase + dice.uniform(0, 7))
    return sound


def timbre(dice: Dice, count: int, slope: float) -> np.ndarray:
    return dice.between(0.05, 1, count) / np.arange(1, count + 1) ** slope


def time_to_fade(seconds: float) -> np.ndarray:
    """Until a decay with this time constant has lost 60 dB."""
    return TIME[: int(7 * seconds * SR) + 8]


def burst(dice: Dice, seconds: float) -> np.ndarray:
    time = time_to_fade(seconds)
    return dice.standard_normal(len(time)) * np.exp(-time / seconds)


def strike(dice: Dice, lowest: float, highest: float, seconds: float) -> np.ndarray:
    """A few decaying modes between two frequencies, after a noisy attack."""
    time = time_to_fade(seconds)
    attack = burst(dice, seconds * dice.between(0.03, 0.5))
    sound = np.zeros_like(time)
    for hz in dice.between(lowest, min(highest, 7800), dice.integers(2, 9)).tolist():
        mode = dice.between(0.1, 1) * np.sin(2 * np.pi * hz * time)
        sound += mode * np.exp(-time / (seconds * dice.between(0.3, 1)))
    sound[: len(attack)] += attack * dice.between(0.05, 1)
    return sound


def scatter(dice: Dice, event: Callable[[], np.ndarray], rate: float, spread_db: float, regular: bool) -> np.ndarray:
    """A loop of about `rate` events a second."""
    length = len(TIME)
    count = max(2, int(rate * TIME[-1]))
    starts = np.arange(count) * length // count if regular else dice.integers(length, size=count)
    sound = np.zeros(2 * length)
    for start in starts:
        piece = event()
        sound[start : start + len(piece)] += piece * 10 ** (dice.normal(0, spread_db) / 20)
    return sound[:length] + sound[length:]  # what runs past the end comes round again


def clicks(dice: Dice) -> np.ndarray:
    seconds = dice.between(0.0003, 0.03)

    def click() -> np.ndarray:
        return burst(dice, seconds * dice.between(0.5, 2))

    return scatter(dice, click, rate=dice.between(1, 40), spread_db=dice.uniform(2, 10), regular=dice.chance(0.25))


def clinks(dice: Dice) -> np.ndarray:
    lowest = dice.between(300, 2500)
    seconds = dice.between(0.01, 0.15)

    def clink() -> np.ndarray:
        return strike(dice, lowest, SR, seconds)

    return scatter(dice, clink, rate=dice.between(0.7, 8), spread_db=7, regular=False)


def chirps(dice: Dice) -> np.ndarray:
    hz = dice.between(1500, 6500)
    seconds = dice.between(0.03, 0.4)

    def chirp() -> np.ndarray:
        length = int(seconds * dice.between(0.5, 2) * SR)
        bend = dice.uniform(0.02, 0.25) * dice.wander(length, turns=dice.uniform(1, 7))
        partials = np.array([1, dice.between(0.01, 0.3)])
        return tone(dice, hz * np.exp(bend), partials, breath=1e-3) * np.hanning(length)

    return scatter(dice, chirp, rate=dice.between(1, 12), spread_db=6, regular=dice.chance(0.3))


def birdsong(dice: Dice) -> np.ndarray:
    return bird(TIME.astype(float), dice)


def hum(dice: Dice) -> np.ndarray:
    hz = dice.between(25, 300)
    bend = dice.between(0.0003, 0.05) * dice.wander(len(TIME), turns=dice.uniform(1, 8))
    partials = timbre(dice, 40, slope=dice.uniform(0, 1)) ** dice.uniform(1, 2)
    return tone(dice, hz * np.exp(bend), partials, breath=dice.between(0.001, 0.1))


def throb(dice: Dice) -> np.ndarray:
    """Noise that pulses like an engine."""
    pulse_hz = dice.between(1.5, 40) * (1 + 0.05 * dice.wander(len(TIME), turns=6))
    phase = 2 * np.pi / SR * np.cumsum(pulse_hz)
    return dice.standard_normal(len(TIME)) * np.exp(dice.uniform(0.3, 1.5) * np.sin(phase))


def thumps(dice: Dice) -> np.ndarray:
    """Deep beats that gather speed, like a grouse's drum roll or a heart."""
    hz = dice.between(35, 140)
    rate = dice.between(1, 6) * np.exp(dice.uniform(-0.1, 0.4) * TIME)
    since = np.cumsum(rate / SR) % 1 / rate
    seconds = dice.between(0.01, 0.06)
    return np.sin(2 * np.pi * hz * since) * since / seconds * np.exp(-since / seconds)


def calls(dice: Dice) -> np.ndarray:
    """An animal's cries."""
    hz = dice.between(200, 1200)
    seconds = dice.between(0.12, 2.5)
    breath = dice.between(0.005, 0.3)
    partials = timbre(dice, 16, slope=dice.uniform(0, 3))

    def call() -> np.ndarray:
        length = int(seconds * dice.between(0.6, 1.6) * SR)
        contour = 0.12 * dice.wander(length, turns=dice.uniform(1, 4))
        jitter = dice.between(0.002, 0.04) * dice.wander(length, turns=length / 100)
        return tone(dice, hz * np.exp(contour + jitter), partials, breath) * np.hanning(length) ** 0.6

    return scatter(dice, call, rate=dice.uniform(0.3, 0.8) / seconds, spread_db=3, regular=True)


MAKERS = (clicks, clinks, chirps, birdsong, hum, throb, thumps, calls)
