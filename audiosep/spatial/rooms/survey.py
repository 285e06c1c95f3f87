"""A quick look at a recording: how many places it has, when each is active, and what kind of sound they make.

At an onset the direct sound arrives before the room's echoes, so there the channels differ in a way that
belongs to the source's place alone. Frames are grouped by those differences, and the places are the groups
that no mixture of other groups explains (after Laufer-Goldshtein et al. 2018).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...nmf.clustering import k_means
from ...signal.stft import Framing

WINDOW_SECONDS = 0.064
LOW_HZ = 300
HIGH_HZ = 6000
RISE = 2  # of an onset's power over that of the frames before it
ABOVE_NOISE = 6  # of an onset's power over the quietest tenth of its bin
SILENCE = 1e-7  # of the mean power
MOST_FRAMES = 512
NEAR = 2  # frames this close share samples, so they would agree by themselves
REPEAT = 0.7  # and so do a sound and its repetition, whose onsets have this cosine at least

BANDS = 5  # in each, a group may be another mixture of the places
GROUPS = 24
EMBEDDING = 7  # dimensions in which frames are grouped
SAME = 0.9  # the correlation between groups from one place
LEAST_PURITY = 0.3  # that a group is taken to have, which steadies a division by it
CAUTION = 1.5  # standard errors that are taken off a novelty
MOST_PLACES = 8
# The novelty of a place that counts unasked, for few frames and for many. Among many, a true place has
# purer ones, and so has a talker who only leans back.
CLEAR = {160: 0.26, MOST_FRAMES: 0.42}


@dataclass(frozen=True, eq=False)
class Candidates:
    """Possible places, the clearest first."""

    novelties: np.ndarray  # (candidates,) from 0 to 1: how much of each the earlier ones leave unexplained
    frames: np.ndarray  # those with the strongest onsets, counted through all the pieces
    strengths: np.ndarray  # (frames,) of their onsets
    likeness: np.ndarray  # (frames, candidates)
    overlaps: np.ndarray  # (candidates, candidates): their likeness to each other
    out_of_phase: float  # the share of the onsets that no pan pot could have made

    @property
    def count(self) -> int:
        """How many places there are beyond doubt."""
        clear = np.interp(len(self.frames), list(CLEAR), list(CLEAR.values()))
        return int(np.cumprod(self.novelties > clear).sum())

    def activity(self, places: int) -> np.ndarray:
        """How strongly each of the first `places` candidates sounds in `frames`, as (frames, places)."""
        overlaps = self.overlaps[:places, :places] + 0.05 * np.eye(places)
        shares = np.linalg.lstsq(overlaps, self.likeness[:, :places].T)[0].T
        return np.maximum(shares, 0) * self.strengths[:, None]


def survey_framing(sr: int) -> Framing:
    """The framing of the spectra that `survey` takes, at the rate `sr`."""
    n_fft = Framing.choose(sr, seconds=WINDOW_SECONDS).n_fft
    return Framing(n_fft, n_fft // 2)


def survey_spectra(audio: np.ndarray, sr: int) -> np.ndarray:
    """What `survey` needs of a piece of `audio` (microphones, samples) at the rate `sr`."""
    framing = survey_framing(sr)
    low = framing.n_fft * LOW_HZ // sr
    high = min(framing.n_fft * HIGH_HZ // sr, round(0.9 * framing.bins))
    return framing.analyse(audio)[..., low:high].copy()


def survey(pieces: Sequence[np.ndarray]) -> Candidates | None:
    """The places in `pieces` from `survey_spectra`. None if they hold too few onsets to tell."""
    weights = _onsets([np.sum(np.abs(piece) ** 2, axis=0) for piece in pieces])
    strengths = weights.sum(axis=1)
    count = min(int(np.count_nonzero(strengths)), len(strengths) // 2, MOST_FRAMES)
    if count < GROUPS or weights.shape[1] < BANDS:
        return None
    frames = np.sort(np.argsort(-strengths, kind="stable")[:count])
    weights = weights[frames]
    strengths = strengths[frames]
    spectra = np.concatenate(pieces, axis=1)[:, frames]
    spectra /= np.linalg.norm(spectra, axis=0) + np.finfo(np.float32).tiny

    # For each band and pair of frames: how much their onsets agree, and how much they could at most.
    apart = np.abs(frames[:, None] - frames) > NEAR
    shapes = weights / np.linalg.norm(weights, axis=1, keepdims=True)
    apart &= shapes @ shapes.T < REPEAT
    band_agreement = np.empty((BANDS, count, count), np.float32)
    band_support = np.empty((BANDS, count, count), np.float32)
    for band, bins in enumerate(np.array_split(np.arange(weights.shape[1]), BANDS)):
        signatures = np.hstack(list(_signatures(spectra[:, :, bins]) * weights[:, bins]))
        band_agreement[band] = signatures @ signatures.T * apart
        band_support[band] = weights[:, bins] @ weights[:, bins].T * apart
    agreement = band_agreement.sum(axis=0)
    support = band_support.sum(axis=0)
    if not support.any():
        return None

    members = _merged(_grouped(agreement, support, strengths), agreement, support)
    chosen, novelties = _extremes(members.T @ band_agreement @ members, members.T @ band_support @ members)
    members = members[:, chosen]
    likeness = agreement @ members / (support @ members + 1e-6)
    overlaps = members.T @ agreement @ members / (members.T @ support @ members + 1e-6)
    return Candidates(novelties, frames, strengths, likeness, overlaps, _out_of_phase(spectra, weights))


def _onsets(powers: Sequence[np.ndarray]) -> np.ndarray:
    """The share of each point's power that is new, (frames, bins), through all the pieces' `powers`."""
    earlier = []
    for power in powers:
        padded = np.concatenate([power[:1], power[:1], power])
        earlier.append(np.maximum(padded[1:-1], padded[:-2]))
    power = np.concatenate(powers)
    noise = np.quantile(power, 0.1, axis=0) + SILENCE * power.mean()
    new = np.maximum(power - RISE * np.concatenate(earlier) - ABOVE_NOISE * noise, 0)
    return new / (power + np.finfo(np.float32).tiny)


def _signatures(directions: np.ndarray) -> np.ndarray:
    """Real unit vectors for complex ones, (microphones, frames, bins). Those of diffuse sound average to zero."""
    size = len(directions)
    rows, columns = np.tril_indices(size, -1)
    crosses = directions[rows] * directions[columns].conj() * 2**0.5
    return np.concatenate([np.abs(directions) ** 2 - 1 / size, crosses.real, crosses.imag]) / (1 - 1 / size) ** 0.5


def _out_of_phase(directions: np.ndarray, weights: np.ndarray) -> float:
    quadrature = sum((first * second.conj()).imag ** 2 for first, second in combinations(directions, 2))
    return float(4 * np.sum(quadrature * weights) / weights.sum())


def _grouped(agreement: np.ndarray, support: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Spectral clustering of the frames into more groups than there are places, as (frames, groups)."""
    centred = (agreement - agreement.sum() / support.sum() * support) / (support + support.mean() / 2)
    values, vectors = np.linalg.eigh(centred)  # SciPy's has a BLAS of its own, whose threads can stall for seconds
    points = vectors[:, -EMBEDDING:] * np.sqrt(np.maximum(values[-EMBEDDING:], 0))
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    labels = k_means(points, GROUPS, np.random.default_rng(0), weights=strengths, restarts=4).labels
    return (labels[:, None] == np.unique(labels)).astype(np.float32)


def _merged(members: np.ndarray, agreement: np.ndarray, support: np.ndarray) -> np.ndarray:
    """Join the groups that agree with each other as well as with themselves, such as a talker's vowels and hisses."""
    agreement = members.T @ agreement @ members
    support = members.T @ support @ members
    joined = np.eye(members.shape[1], dtype=np.float32)
    while joined.shape[1] > 1:
        likeness = (joined.T @ agreement @ joined) / (joined.T @ support @ joined + 1)
        lengths = np.sqrt(np.maximum(np.diag(likeness), LEAST_PURITY))
        correlations = np.triu(likeness / lengths / lengths[:, None], 1)
        kept, absorbed = np.unravel_index(correlations.argmax(), correlations.shape)
        if correlations[kept, absorbed] < SAME:
            break
        joined[:, kept] += joined[:, absorbed]
        joined = np.delete(joined, absorbed, axis=1)
    return members @ joined


def _extremes(agreement: np.ndarray, support: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Groups, each the least like a mixture of those before it, and their novelties. From (bands, groups, groups)."""
    likeness = agreement / (support + 0.5)
    own_support = np.einsum("bgg->bg", support) + 1e-9
    band_weights = np.sqrt(own_support) / np.sqrt(own_support).sum(axis=0)
    errors = 1 / np.sqrt(own_support.sum(axis=0))
    chosen: list[int] = []
    novelties = []
    for _ in range(min(MOST_PLACES, len(errors))):
        novelty = np.sum(_unexplained(likeness, chosen) * band_weights, axis=0) - CAUTION * errors
        novelty[chosen] = -np.inf
        chosen.append(int(novelty.argmax()))
        novelties.append(max(novelty.max(), 0))
    return chosen, np.array(novelties)


def _unexplained(likeness: np.ndarray, chosen: list[int]) -> np.ndarray:
    """(bands, groups): the squared distance from the best non-negative mixture of the `chosen` groups."""
    towards = likeness[:, chosen]
    among = towards[:, :, chosen]
    diagonal = np.einsum("bcc->bc", among)
    np.maximum(diagonal, LEAST_PURITY, out=diagonal)
    amounts = np.zeros_like(towards)
    for _ in range(8):  # coordinate descent
        for index in range(len(chosen)):
            slope = towards[:, index] - np.einsum("bc,bcg->bg", among[:, index], amounts)
            amounts[:, index] = np.clip(amounts[:, index] + slope / diagonal[:, index, None], 0, 1.2)
    explained = np.sum(amounts * (2 * towards - among @ amounts), axis=1)
    return np.einsum("bgg->bg", likeness) - explained
