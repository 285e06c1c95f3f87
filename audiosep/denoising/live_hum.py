"""Mains hum and buzz in a stream, foretold from the samples before, so that subtracting them adds no latency.

The model is that of tracking.py. Here a Kalman filter follows the drift, and the amplitudes are running means.
"""

import numpy as np

from .lines import find_lines
from .tones import SURE_SECONDS, buzz_harmonics, mains_in
from .tracking import LEAST_SNR, QUIETEST, STOPPED, WANDER, Bank, turned

HEARD_SECONDS = 4  # that are searched for the mains, once a second
SEARCHED_HZ = 2500  # above all the harmonics that tell of it
PATIENCE = 10  # searches that find none, before it is given up
ASTRAY_HZ = 0.15  # from the frequency found, at which following starts again
UNSURE_HZ = 0.03  # how well a search knows the frequency
MEMORY = 0.99  # of the amplitudes, from hop to hop
STEP = np.array([[1.0, 1.0], [0.0, 1.0]])  # of the phase and its rate, over a hop


class LiveHum:
    """For one channel at the rate `sr`. A `clip` of the noise alone, (samples,), saves some seconds of searching."""

    def __init__(self, sr: int, clip: np.ndarray | None = None) -> None:
        self.sr = sr
        self._heard = np.zeros(HEARD_SECONDS * sr, np.float32)  # a ring
        self._position = 0
        self._follower: _Follower | None = None
        self._misses = 0
        # Searching even without a clip loads all that later searches need.
        self._search(self._heard if clip is None else clip.astype(np.float32), least_seconds=0)

    def process(self, audio: np.ndarray) -> np.ndarray:
        """The hum in the next samples of the stream, `audio`. How they are cut into chunks makes no difference."""
        hum = np.zeros(len(audio), np.float32)
        done = 0
        while done < len(audio):
            piece = slice(done, min(done + self.sr - self._position % self.sr, len(audio)))
            samples = audio[piece].astype(np.float32)
            if self._follower:
                hum[piece] = self._follower.process(samples)
            self._heard[self._position % len(self._heard) :][: len(samples)] = samples
            self._position += len(samples)
            done = piece.stop
            if self._position % self.sr == 0:
                self._search(np.roll(self._heard, -self._position)[-self._position :], SURE_SECONDS)
        return hum

    def _search(self, audio: np.ndarray, least_seconds: float) -> None:
        lines = find_lines(audio / (np.abs(audio).max(initial=0) or 1), self.sr, SEARCHED_HZ)
        hz = mains_in(lines) if lines.seconds >= least_seconds else None
        self._misses = 0 if hz else self._misses + 1
        if self._misses > PATIENCE:
            self._follower = None
        elif hz and not (self._follower and abs(self._follower.hz - hz) < ASTRAY_HZ):
            self._follower = _Follower(self.sr, hz)


class _Follower:
    """After each hop it measures the frame that ends there, and foretells the frame that starts there.

    Its products avoid BLAS, whose threads would make a chunk wait on a busy machine.
    """

    def __init__(self, sr: int, hz: float) -> None:
        self._bank = bank = Bank(sr, hz, buzz_harmonics(hz, sr), length=0)
        self._radians_per_hz = 2 * np.pi * bank.hop / sr  # in a hop
        self._state = np.array([0, hz * self._radians_per_hz])  # the fundamental's phase, and its step
        self._covariance = np.diag([0, (UNSURE_HZ * self._radians_per_hz) ** 2])
        self._sums = np.zeros(len(bank.orders), complex)
        self._precisions = np.zeros(len(bank.orders))
        self._amplitudes = np.zeros(len(bank.orders), complex)
        self._last_errors = np.zeros(len(bank.orders))
        self._frame = np.zeros(2 * bank.hop, np.float32)
        self._filled = 0
        self._foretold = np.zeros(3 * bank.hop, np.float32)  # from the frame's start

    @property
    def hz(self) -> float:
        return self._state[1] / self._radians_per_hz

    def process(self, audio: np.ndarray) -> np.ndarray:
        hop = self._bank.hop
        hum = np.empty_like(audio)
        done = 0
        while done < len(audio):
            count = min(2 * hop - self._filled, len(audio) - done)
            place = slice(self._filled, self._filled + count)
            self._frame[place] = audio[done : done + count]
            hum[done : done + count] = self._foretold[place]
            done += count
            self._filled += count
            if self._filled == 2 * hop:
                self._measure()
                self._foretell()
                self._frame[:hop] = self._frame[hop:]
                self._filled = hop
        return hum

    def _measure(self) -> None:
        orders = self._bank.orders
        self._state = STEP @ self._state
        self._covariance = STEP @ self._covariance @ STEP.T
        self._covariance[1, 1] += (WANDER * self._state[1]) ** 2
        products = np.einsum("t,tw->w", self._frame, self._bank.waves)
        heard = products.view(np.complex64).astype(complex) * (2 / self._bank.hop)
        heard *= turned(-self._state[:1], orders)[0]
        powers = np.abs(self._amplitudes) ** 2
        if np.sum(np.abs(heard) ** 2) <= STOPPED * powers.sum():
            for learned in (self._amplitudes, self._sums, self._precisions, self._last_errors):
                learned[:] = 0
            return

        residual = heard - self._amplitudes
        errors = np.convolve(np.abs(residual) ** 2, [0.2, 0.6, 0.2], "same")
        floor = QUIETEST * (powers.sum() or errors.sum())
        weights = 1 / ((errors + self._last_errors) / 2 + floor)
        self._last_errors = errors

        precision = (weights * powers) @ orders**2
        pull = (weights * (residual * self._amplitudes.conj()).imag) @ orders
        gain = self._covariance[0] / (1 + precision * self._covariance[0, 0])
        self._state += gain * pull
        self._covariance -= precision * np.outer(gain, self._covariance[0])

        self._sums = MEMORY * self._sums + weights * heard * turned(-gain[:1] * pull, orders)[0]
        self._precisions = MEMORY * self._precisions + weights
        means = self._sums / self._precisions
        snr = np.abs(means) ** 2 * self._precisions
        self._amplitudes = means * snr**2 / (snr**2 + LEAST_SNR**2)

    def _foretell(self) -> None:
        hop = self._bank.hop
        phase = self._state[:1] + 2 * self._state[1:]
        amplitudes = self._amplitudes * turned(phase, self._bank.orders)[0]
        frame = np.einsum("tw,w->t", self._bank.waves, amplitudes.astype(np.complex64).view(np.float32))
        frame[:hop] += self._foretold[2 * hop :]
        self._foretold[hop:] = frame
