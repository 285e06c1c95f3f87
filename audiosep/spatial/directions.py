"""Finding the places that sounds come from in a stereo recording.

Where one source dominates a point of the spectrogram, the two channels there differ by that source's
pan and delay. Sharp clusters of such points are directions.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MAX_DIRECTIONS = 8
POINTS = 1 << 15
CORE, REACH = np.radians(2), np.radians(7)  # of a peak: what makes it, and what it explains
PROMINENCE = 5  # of a peak over the valleys beside it
LEAST_SHARE = 0.0005  # of the votes, in a core
LEAST_EXPLAINED = 0.7  # of the pure points; a sound from no known direction would be torn apart
PURE = 0.995  # the squared length of a point that one source has to itself
FINE = 16  # steps a sample, in the search for delays
HARMONICS = 8
MAX_DELAY = 0.003  # seconds: microphones a metre apart


@dataclass(frozen=True, eq=False)
class Directions:
    angles: np.ndarray  # the channels' gains are the cosine and the sine; past 90° they are in anti-phase
    delays: np.ndarray  # of the second channel, in samples
    diffusion: float  # how much sound strays from its direction, as a fraction of its power

    def __len__(self) -> int:
        return len(self.angles)

    def steering(self, n_fft: int) -> np.ndarray:
        """Unit vectors, (directions, 2, bins)."""
        phases = np.exp(-2j * np.pi * np.outer(self.delays, np.fft.rfftfreq(n_fft)))
        left, right = np.cos(self.angles)[:, None], np.sin(self.angles)[:, None]
        return np.stack([left * np.ones_like(phases), right * phases], axis=1).astype(np.complex64)

    def nearness(self, n_fft: int) -> np.ndarray:
        """How alike each pair is in pan and delay, from 0 to 1."""
        steering = self.steering(n_fft)
        overlaps = np.abs(np.einsum("acf,bcf->abf", steering, steering.conj())) ** 2
        return overlaps @ _by_octave(np.arange(steering.shape[2]))


class _Peak(NamedTuple):
    angle: float
    prominence: float
    votes: np.ndarray  # of every point, for it
    distance: np.ndarray  # of every point, from it


def salient_points(spectra: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The strongest points of a block that is `share` of the sample: their bins, balance and cross.

    (balance, cross) is a unit vector where one source stays alone for a few frames, and shorter
    elsewhere. Its angle to another is twice that between their directions.
    """
    strength = np.abs(spectra).sum(axis=0)
    strength /= np.sqrt(strength.mean(axis=0) + 1e-20)  # half-way to white, or the bass would cast every vote
    strength[:, :3] = strength[:, strength.shape[1] * 3 // 4 :] = 0  # rumble and codecs' artefacts
    threshold = max(np.quantile(strength.ravel()[::7], 0.9), strength.max() * 1e-3)
    frames, bins = np.nonzero(strength > threshold)
    step = int(strength.size / 10 / (POINTS * share)) + 1
    kept = (frames + bins) % step == 0  # by place, so that rounding cannot reshuffle the choice
    around, bins = np.clip(frames[kept] + np.c_[[-2, 0, 2]], 0, len(strength) - 1), bins[kept]
    left, right = spectra[:, around, bins].astype(complex)
    powers = (np.abs([left, right]) ** 2).sum(axis=1)
    cross = 2 * (left * right.conj()).sum(axis=0)
    return bins, (powers[0] - powers[1]) / powers.sum(axis=0), cross / powers.sum(axis=0)


def find_directions(bins: np.ndarray, balance: np.ndarray, cross: np.ndarray, n_fft: int, sr: int) -> Directions | None:
    """The directions, most prominent first, or None unless there are at least two."""
    votes = _by_octave(bins)
    unclaimed, found, nearest = np.ones(len(bins), bool), [], np.full(len(bins), np.pi / 2)
    pure = balance**2 + np.abs(cross) ** 2 > PURE
    for _ in range(MAX_DIRECTIONS):
        delays = _delays(bins, cross, np.sqrt(votes) * (unclaimed & pure), n_fft, sr)
        turns = np.exp(-2j * np.pi * np.outer(delays, np.fft.rfftfreq(n_fft)))
        peaks = [_peak(balance, (cross * turn[bins]).real, votes, unclaimed) for turn in turns]
        delay, peak = max(
            zip(delays, peaks, strict=True), key=lambda pair: pair[1].votes.sum() * (0.7 if pair[0] else 1)
        )
        if peak.votes.sum() < LEAST_SHARE:
            break
        if peak.prominence > PROMINENCE and _is_supported(np.bincount(bins, peak.votes), delay):
            found.append((peak.angle, delay))
            nearest = np.minimum(nearest, peak.distance)
        unclaimed &= (peak.distance > REACH) & (peak.votes == 0)
    if len(found) < 2 or votes @ (pure & (nearest < REACH)) <= LEAST_EXPLAINED * (votes @ pure):
        return None
    angles, lags = np.array(found).T
    return Directions(angles, lags, max(float(np.quantile(nearest, 0.1)) ** 2, 1e-4))


def _by_octave(bins: np.ndarray) -> np.ndarray:
    """Weights that sum to one, and give every octave an equal say."""
    weights = 1 / (bins + 20.0)
    return weights / (weights.sum() or 1)


def _is_supported(votes: np.ndarray, delay: float) -> bool:
    """In a room each steady partial seems to have a direction, so the fewer bins vote, the more votes it takes."""
    share = votes.sum()
    breadth = share**2 / (votes @ votes)
    return bool(breadth > 20 or (breadth > 8 and share > 0.002) or (not delay and share * breadth**3 > 0.4))


def _delays(bins: np.ndarray, cross: np.ndarray, votes: np.ndarray, n_fft: int, sr: int) -> list[float]:
    """Zero, and the delays on whose lines of phase against frequency the most votes lie.

    Each power of the phases gives a cross-correlation, and their sum is far sharper than the first.
    """
    reach, phases = FINE * min(round(MAX_DELAY * sr) + 1, n_fft // 8), np.exp(-1j * np.angle(cross))
    spectrum, terms = np.zeros(FINE * n_fft, complex), votes * np.abs(cross)
    for power in range(1, HARMONICS + 1):
        terms = terms * phases
        np.add.at(spectrum, bins * power, terms)
    lags = np.arange(-reach, reach + 1)
    score = np.fft.ifft(spectrum).real[lags]
    peaks = np.flatnonzero((score[1:-1] > score[:-2]) & (score[1:-1] >= score[2:])) + 1
    return [0.0, *(lags[peaks[np.argsort(-score[peaks])[:3]]] / FINE)]


def _peak(balance: np.ndarray, cross: np.ndarray, votes: np.ndarray, unclaimed: np.ndarray) -> _Peak:
    """The highest unclaimed peak in the histogram of pans, in which pure, in-phase points count most."""
    votes = votes / (1 + np.maximum(1 - balance**2 - cross**2, 0) / CORE**2)
    angles = np.degrees(np.arctan2(cross, balance) / 2)
    steps = np.rint(angles).astype(int) % 180
    top = int(np.argmax(_smoothed(np.bincount(steps, votes * unclaimed, 180))))
    around = np.roll(_smoothed(np.bincount(steps, votes, 180)), -top)
    prominence = around[0] / (max(around[1:10].min(), around[-9:].min()) + 1e-12)
    offsets = np.radians((angles - top + 90) % 180 - 90)
    votes = votes * (unclaimed & (np.abs(offsets) < CORE))
    angle = np.radians(top) + votes @ offsets / (votes.sum() or 1)
    distance = np.arccos(np.clip(balance * np.cos(2 * angle) + cross * np.sin(2 * angle), -1, 1)) / 2
    return _Peak(angle, prominence, votes, distance)


def _smoothed(counts: np.ndarray) -> np.ndarray:
    return 2 * counts + np.roll(counts, 1) + np.roll(counts, -1)
