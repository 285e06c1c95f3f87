"""Finding the directions that sounds come from in a stereo recording.

Where one source dominates a point of the spectrogram, the two channels there differ by that source's pan and delay
(Yilmaz & Rickard 2004). Sharp clusters of such points are directions.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MAX_DIRECTIONS = 8
POINTS = 1 << 15
CORE = np.radians(2)  # the points this near to a peak make it
REACH = np.radians(7)  # and those this near are explained by it
MIN_PROMINENCE = 5  # of a peak over the valleys beside it
MIN_CORE_SHARE = 0.0005  # of the votes
MIN_EXPLAINED = 0.7  # of the pure points; a sound from no known direction would be torn apart
PURE = 0.995  # the squared length of a point that one source has to itself
DELAY_STEPS = 16  # a sample
DELAY_HANDICAP = 0.7  # a delayed peak must beat an undelayed one clearly
HARMONICS = 8
MAX_DELAY = 0.003  # seconds: microphones a metre apart
# In a room each steady partial seems to have a direction, so the fewer bins vote, the more votes it takes.
MANY_BINS = 20
SOME_BINS = 8
MIN_SHARE = 0.002
MIN_TONE_EVIDENCE = 0.4


@dataclass(frozen=True, eq=False)
class Directions:
    angles: np.ndarray  # the channels' gains are the cosine and the sine; past 90° they are in anti-phase
    delays: np.ndarray  # of the second channel, in samples
    diffusion: float  # how much sound strays from its direction, as a fraction of its power

    def __len__(self) -> int:
        return len(self.angles)

    def steering(self, n_fft: int) -> np.ndarray:
        """Unit vectors, (directions, 2, bins)."""
        phases = _phase_shifts(self.delays, n_fft)
        left = np.cos(self.angles)[:, None] * np.ones_like(phases)
        right = np.sin(self.angles)[:, None] * phases
        return np.stack([left, right], axis=1).astype(np.complex64)

    def nearness(self, n_fft: int) -> np.ndarray:
        """How alike each pair is in pan and delay, from 0 to 1."""
        steering = self.steering(n_fft)
        overlaps = np.abs(np.einsum("acf,bcf->abf", steering, steering.conj())) ** 2
        return overlaps @ _by_octave(np.arange(steering.shape[2]))


class Points(NamedTuple):
    """Points of a stereo spectrogram. All are (points,).

    (balance, cross) is a unit vector where one source stays alone for a few frames, and shorter elsewhere.
    Its angle to another is twice that between their directions.
    """

    bins: np.ndarray
    balance: np.ndarray  # the left power less the right, over their sum
    cross: np.ndarray  # twice the complex cross-spectrum, over that sum


class _Peak(NamedTuple):
    angle: float
    delay: float
    prominence: float
    votes: np.ndarray  # of every point, for it
    distance: np.ndarray  # of every point, from it

    @property
    def score(self) -> float:
        return self.votes.sum() * (DELAY_HANDICAP if self.delay else 1)


def salient_points(spectra: np.ndarray, share: float) -> Points:
    """The strongest points of spectra (2, frames, bins) that are `share` of all those searched."""
    strength = np.abs(spectra).sum(axis=0)
    strength /= np.sqrt(strength.mean(axis=0) + 1e-20)  # half-way to white, or the bass would cast every vote
    strength[:, :3] = 0  # rumble
    strength[:, strength.shape[1] * 3 // 4 :] = 0  # codecs' artefacts
    threshold = max(np.quantile(strength.ravel()[::7], 0.9), strength.max() * 1e-3)
    frames, bins = np.nonzero(strength > threshold)

    step = int(strength.size / 10 / (POINTS * share)) + 1
    kept = (frames + bins) % step == 0  # by place, so that rounding cannot reshuffle the choice
    bins = bins[kept]
    nearby_frames = np.clip(frames[kept] + np.c_[[-2, 0, 2]], 0, len(strength) - 1)
    left, right = spectra[:, nearby_frames, bins].astype(complex)
    left_power, right_power = (np.abs([left, right]) ** 2).sum(axis=1)
    power = left_power + right_power
    return Points(bins, (left_power - right_power) / power, 2 * (left * right.conj()).sum(axis=0) / power)


def find_directions(points: Points, n_fft: int, sr: int) -> Directions | None:
    """The directions, most prominent first, or None unless there are at least two."""
    votes = _by_octave(points.bins)
    pure = points.balance**2 + np.abs(points.cross) ** 2 > PURE
    unclaimed = np.ones(len(votes), bool)
    found = []
    for _ in range(MAX_DIRECTIONS):
        delays = _delays(points, np.sqrt(votes) * (unclaimed & pure), n_fft, sr)
        peaks = [_peak(points, delay, votes, unclaimed, n_fft) for delay in delays]
        peak = max(peaks, key=lambda peak: peak.score)
        if peak.votes.sum() < MIN_CORE_SHARE:
            break
        if peak.prominence > MIN_PROMINENCE and _is_supported(peak, points.bins):
            found.append(peak)
        unclaimed &= (peak.distance > REACH) & (peak.votes == 0)
    if len(found) < 2:
        return None
    nearest = np.min([peak.distance for peak in found], axis=0)
    if votes @ (pure & (nearest < REACH)) <= MIN_EXPLAINED * (votes @ pure):
        return None
    return Directions(
        angles=np.array([peak.angle for peak in found]),
        delays=np.array([peak.delay for peak in found]),
        diffusion=max(float(np.quantile(nearest, 0.1)) ** 2, 1e-4),
    )


def _phase_shifts(delays: np.ndarray | float, n_fft: int) -> np.ndarray:
    """(delays, bins)"""
    return np.exp(-2j * np.pi * np.outer(delays, np.fft.rfftfreq(n_fft)))


def _by_octave(bins: np.ndarray) -> np.ndarray:
    """Weights that sum to one, and give every octave an equal say."""
    weights = 1 / (bins + 20.0)
    return weights / (weights.sum() or 1)


def _is_supported(peak: _Peak, bins: np.ndarray) -> bool:
    votes = np.bincount(bins, peak.votes)
    share = votes.sum()
    voting_bins = share**2 / (votes @ votes)
    broadband = voting_bins > MANY_BINS
    well_backed = voting_bins > SOME_BINS and share > MIN_SHARE
    panned_tone = peak.delay == 0 and share * voting_bins**3 > MIN_TONE_EVIDENCE
    return bool(broadband or well_backed or panned_tone)


def _delays(points: Points, votes: np.ndarray, n_fft: int, sr: int) -> list[float]:
    """Zero, and the three delays on whose lines of phase against frequency the most votes lie.

    Each power of the phases gives a cross-correlation, and their sum is far sharper than the first.
    """
    phases = np.exp(-1j * np.angle(points.cross))
    spectrum = np.zeros(DELAY_STEPS * n_fft, complex)
    terms = votes * np.abs(points.cross)
    for power in range(1, HARMONICS + 1):
        terms = terms * phases
        np.add.at(spectrum, points.bins * power, terms)
    longest = DELAY_STEPS * min(round(MAX_DELAY * sr) + 1, n_fft // 8)
    lags = np.arange(-longest, longest + 1)
    score = np.fft.ifft(spectrum).real[lags]
    peaks = np.flatnonzero((score[1:-1] > score[:-2]) & (score[1:-1] >= score[2:])) + 1
    highest = peaks[np.argsort(-score[peaks])[:3]]
    return [0.0, *(lags[highest] / DELAY_STEPS)]


def _peak(points: Points, delay: float, votes: np.ndarray, unclaimed: np.ndarray, n_fft: int) -> _Peak:
    """The highest unclaimed peak in the histogram of pans at one delay. Pure, in-phase points count most."""
    balance = points.balance
    cross = (points.cross * _phase_shifts(delay, n_fft)[0, points.bins]).real
    impurity = np.maximum(1 - balance**2 - cross**2, 0)
    votes = votes / (1 + impurity / CORE**2)

    angles = np.degrees(np.arctan2(cross, balance) / 2)
    whole_degrees = np.rint(angles).astype(int) % 180
    top = int(np.argmax(_histogram(whole_degrees, votes * unclaimed)))
    from_top = np.roll(_histogram(whole_degrees, votes), -top)
    higher_valley = max(from_top[1:10].min(), from_top[-9:].min())
    prominence = from_top[0] / (higher_valley + 1e-12)

    offsets = np.radians((angles - top + 90) % 180 - 90)
    core_votes = votes * (unclaimed & (np.abs(offsets) < CORE))
    angle = np.radians(top) + core_votes @ offsets / (core_votes.sum() or 1)
    distance = np.arccos(np.clip(balance * np.cos(2 * angle) + cross * np.sin(2 * angle), -1, 1)) / 2
    return _Peak(angle, delay, prominence, core_votes, distance)


def _histogram(whole_degrees: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Smoothed, around the circle."""
    counts = np.bincount(whole_degrees, votes, 180)
    return 2 * counts + np.roll(counts, 1) + np.roll(counts, -1)
