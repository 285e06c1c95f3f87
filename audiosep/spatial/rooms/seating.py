"""Who sits where, and when. A talker may move to a new place, or change places with another.

Each place's time is cut wherever its voice changes, and the stays that result are joined into talkers:
by their voices, and reluctantly if they talk through the same stretch of the recording.
A voice is the mean of the logarithm of its spectrum, in wide bands.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

BAND_EDGES_HZ = np.geomspace(70, 7000, 25)
LOUD = 0.15  # the share of a frame's bins that a talker fills
OWN_SHARE = 0.6  # of a frame's sound, for a place to be talking in it
LEAST_SECONDS = 3  # of talk, to know a voice by
# Voices differ by the root mean square of the natural logarithms of their bands' powers.
OTHER_VOICE = 1.1
SAME_PLACE_BONUS = 0.3
AT_ONCE_PENALTY = 1


class Talk(NamedTuple):
    """What is heard from each place in each of a series of moments."""

    seconds: np.ndarray  # (moments, places) of talk
    spectra: np.ndarray  # (moments, places, bands): logarithms, summed over those seconds


@dataclass(frozen=True, eq=False)
class Seating:
    """A row for each stay: from sample starts[i] on, places[i] belongs to talkers[i]. Earlier stays come first."""

    starts: np.ndarray
    places: np.ndarray
    talkers: np.ndarray

    @classmethod
    def fixed(cls, places: int) -> Seating:
        """A talker at each of so many `places`, throughout."""
        return cls(np.zeros(places, np.int64), np.arange(places), np.arange(places))

    def __len__(self) -> int:
        return int(self.talkers.max()) + 1

    def at(self, samples: np.ndarray) -> np.ndarray:
        """The talker at each place at each of `samples`, (places, samples)."""
        owners = np.zeros((self.places.max() + 1, len(samples)), int)
        for start, place, talker in zip(self.starts, self.places, self.talkers, strict=True):
            owners[place, np.maximum(samples, 0) >= start] = talker
        return owners


def talking(power: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
    """How surely each place is talking in each frame, (frames, places).

    `power` is (frames, bins), relative to each bin's mean in the recording, and `posteriors` share it out.
    """
    audible = power / (power + 1)
    sound = np.einsum("tpf,tf->tp", posteriors, audible) / audible.shape[1]
    total = sound.sum(axis=1, keepdims=True) + 1e-9
    return np.clip(sound / LOUD, 0, 1) ** 2 * np.clip(sound / total / OWN_SHARE, 0, 1) ** 4


def log_spectra(power: np.ndarray, bin_hz: float) -> np.ndarray:
    """`power` (..., bins) as logarithms in the bands that voices are compared in. Bins are `bin_hz` wide."""
    edges = np.round(BAND_EDGES_HZ / bin_hz).astype(int)
    bands = np.add.reduceat(power, edges[edges < power.shape[-1]], axis=-1)[..., :-1]
    return np.log(bands + 1e-7 * bands.max(axis=-1, keepdims=True) + np.finfo(np.float32).tiny)


class _Stay(NamedTuple):
    place: int
    moments: range


def find_seating(talk: Talk, starts: np.ndarray, talkers: int | None) -> Seating:
    """The seating that explains `talk`, whose moments begin at the samples `starts`.

    There are at most so many `talkers`, or with None as many as there seem to be.
    """
    moments, places = talk.seconds.shape
    stays = [stay for place in range(places) for stay in _stays(talk, _Stay(place, range(moments)))]
    stays.sort(key=lambda stay: stay.moments.start)
    groups = [[stay] for stay in stays]
    while len(groups) > 1:
        costs = {pair: _cost(talk, *(groups[i] for i in pair)) for pair in combinations(range(len(groups)), 2)}
        kept, absorbed = min(costs, key=costs.__getitem__)
        one_voice = talkers is None and costs[kept, absorbed] < OTHER_VOICE
        if len(groups) <= (talkers or places) and not one_voice:
            break
        groups[kept] += groups.pop(absorbed)
    owners = {stay: talker for talker, group in enumerate(groups) for stay in group}
    return Seating(
        starts=starts[[stay.moments.start for stay in stays]],
        places=np.array([stay.place for stay in stays]),
        talkers=np.array([owners[stay] for stay in stays]),
    )


def _stays(talk: Talk, stay: _Stay) -> list[_Stay]:
    """`stay`, cut by binary segmentation wherever the voices before and after differ."""
    seconds = np.cumsum(talk.seconds[stay.moments, stay.place])
    spectra = np.cumsum(talk.spectra[stay.moments, stay.place], axis=0)
    cuts = np.flatnonzero((seconds >= LEAST_SECONDS) & (seconds[-1] - seconds >= LEAST_SECONDS))
    if not len(cuts):
        return [stay]
    before = seconds[cuts]
    after = seconds[-1] - before
    distances = _distance(spectra[cuts] / before[:, None], (spectra[-1] - spectra[cuts]) / after[:, None])
    best = np.argmax(before * after * distances**2)
    if distances[best] < OTHER_VOICE:
        return [stay]
    halves = stay.moments[: cuts[best] + 1], stay.moments[cuts[best] + 1 :]
    return [part for half in halves for part in _stays(talk, _Stay(stay.place, half))]


def _cost(talk: Talk, first: list[_Stay], second: list[_Stay]) -> float:
    """How unlikely it is that two groups of stays are one talker's."""
    cost = float(_distance(_voice(talk, first), _voice(talk, second)))
    if {stay.place for stay in first} & {stay.place for stay in second}:
        cost -= SAME_PLACE_BONUS
    return cost + AT_ONCE_PENALTY * max(_overlap(talk, one, other) for one in first for other in second)


def _voice(talk: Talk, stays: list[_Stay]) -> np.ndarray:
    spectra = np.concatenate([talk.spectra[stay.moments, stay.place] for stay in stays])
    seconds = np.concatenate([talk.seconds[stay.moments, stay.place] for stay in stays])
    return spectra.sum(axis=0) / (seconds.sum() + 1e-9)


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between voices, whatever their levels."""
    return np.std(first - second, axis=-1)


def _overlap(talk: Talk, first: _Stay, second: _Stay) -> float:
    """How much of the shorter of two stays' stretches of talk lies within the other."""
    first_start, first_stop = _stretch(talk, first)
    second_start, second_stop = _stretch(talk, second)
    shared = min(first_stop, second_stop) - max(first_start, second_start)
    return max(shared, 0) / min(first_stop - first_start, second_stop - second_start)


def _stretch(talk: Talk, stay: _Stay) -> tuple[int, int]:
    """The moments that hold all but the first and last twentieth of a stay's talk."""
    seconds = np.cumsum(talk.seconds[stay.moments, stay.place])
    first, last = np.searchsorted(seconds, seconds[-1] * np.array([0.05, 0.95]))
    return stay.moments[first], stay.moments[last] + 1
