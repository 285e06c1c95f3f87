"""What the grouper is told of each component, and of each pair of them.

Most is measured on a component's Wiener share of the real spectrogram, which has the detail that a rank-one model
lacks. Everything is scaled to lie within a few units of zero. Any change here needs the networks trained again.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..rows import TINY, unit_rows
from .components import Components

THIRD_OCTAVES = np.linspace(5.6, 13.8, 26)  # log₂ of Hz + 40
SEMITONES = np.arange(5, 10, 1 / 12)  # log₂ of Hz, from 32 to 1,000
OCTAVES = np.arange(6.5, 14)
RHYTHMS = np.linspace(-1.5, 4.2, 10)  # log₂ of Hz
FASTEST_RHYTHM = 10  # Hz
PITCHES = 40 * 2 ** np.arange(0, 4.5, 1 / 36)  # Hz
OVERTONES_HZ = 600  # above it a voice's wobble shows
ATTACK_LAGS = (-8, -4, -2, -1, 0, 1, 2, 3, 5, 8, 12, 20)  # frames
RELEASE_LAGS = (-12, -6, -3, -1, 1, 3, 6)
ECHO_LAG = 6
LONGEST_PERIOD = 130


class Features(NamedTuple):
    single: np.ndarray  # (components, features)
    paired: np.ndarray  # (components, components, features), from −1 to 1
    energies: np.ndarray  # (components,), which sum to one


def describe(components: Components) -> Features:
    shares = Shares(components)
    spectra = Spectra(shares)
    courses = Courses(shares)
    energies = shares.envelopes.sum(axis=1) + TINY
    energies /= energies.sum()
    single = [
        *spectra.single(energies),
        *courses.single(),
        *_textures(shares),
        *_company(shares, courses),
        *_place(shares),
        np.log(energies + 1e-5) / 2 + 2.5,
        np.sqrt(energies) * 5,
    ]
    paired = [*spectra.paired(), *courses.paired(), _nearness(shares)]
    paired.append(_cosines(np.sqrt(shares.spectra)) * _cosines(courses.amplitudes))  # whether they overlap
    return Features(np.column_stack(single).astype(np.float32), np.stack(paired, axis=-1).astype(np.float32), energies)


class Shares:
    """Component c's share of the real sound is W[:, c] H[c] × ratio."""

    def __init__(self, components: Components) -> None:
        self.sample = components.sample
        self.power = self.sample.power / (self.sample.power.mean() or 1) + TINY
        self.W = components.W
        self.H = components.H / (self.W.mean(axis=0) @ components.H.mean(axis=1) or 1)
        self.ratio = self.power / (self.W @ self.H + TINY)
        self.spectra = self.W.T * (self.H @ self.ratio.T)  # (components, bands)
        self.envelopes = self.H * (self.W.T @ self.ratio)  # (components, frames)

    def means(self, maps: list[np.ndarray] | np.ndarray, where: np.ndarray | None = None) -> list[np.ndarray]:
        """Of each map (bands, frames), over each component's share, weighted by `where`."""
        counted = self.ratio if where is None else self.ratio * where
        weights = self._sums(counted) + TINY
        return [self._sums(counted * values) / weights for values in maps]

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.einsum("ct,ct->c", self.H, self.W.T @ values)


class Spectra:
    """Register, timbre and pitch."""

    def __init__(self, shares: Shares) -> None:
        self.hz = shares.sample.bands.hz.astype(np.float32)
        self.power = _unit_sums(shares.spectra)
        self.coarse = self.power @ _filter_bank(self.hz, THIRD_OCTAVES)
        magnitudes = _unit_sums(np.sqrt(shares.W.T))
        self.ripples = magnitudes - _neighbours(magnitudes, 2, axis=1)
        combs = np.cos(2 * np.pi * self.hz[:, None] / PITCHES.astype(np.float32)) * (self.hz[:, None] < 1500)
        self.salience = self.ripples @ combs  # of each pitch

    def single(self, energies: np.ndarray) -> list[np.ndarray]:
        semitones = self.power @ _triangles(np.log2(self.hz + 1), SEMITONES, width=2)
        octaves = _filter_bank(self.hz, OCTAVES)
        return [
            np.sqrt(self.coarse) * 3,
            np.log(self.coarse + 1e-6) / 4 + 1.8,
            np.sqrt(semitones) * 2,
            np.sqrt(np.abs(self.ripples) @ octaves) * 3,
            self.salience.max(axis=1) * 3,
            self.salience.argmax(axis=1) / len(PITCHES) * 2 - 1,
            self.power.max(axis=1) * 3,
            np.broadcast_to(np.sqrt(energies @ self.coarse) * 3, self.coarse.shape),
        ]

    def paired(self) -> list[np.ndarray]:
        return [
            _cosines(self.power),
            _cosines(np.sqrt(self.power)),
            _cosines(np.sqrt(self.coarse)),
            _cosines(self.ripples),
            _cosines(np.maximum(self.ripples, 0) * np.sqrt(self.hz)),
            _cosines(np.maximum(self.salience, 0) ** 2),
        ]


class Courses:
    """How components come and go."""

    def __init__(self, shares: Shares) -> None:
        envelopes = shares.envelopes
        self.amplitudes = np.sqrt(envelopes / (envelopes.max(axis=1, keepdims=True) + TINY))
        self.levels = np.log(self.amplitudes + 0.02)
        self.slopes = _slopes(self.amplitudes)
        self.onsets = np.maximum(self.slopes, 0)
        self.offsets = np.maximum(-self.slopes, 0)
        self.activations = (shares.H / (shares.H.max(axis=1, keepdims=True) + TINY)) ** 0.4
        self.rates = np.fft.rfftfreq(envelopes.shape[1], 1 / shares.sample.frame_rate)
        mixture = envelopes.sum(axis=0)
        self.prominence = self.amplitudes / (np.sqrt(mixture / (mixture.max() + TINY)) + 0.05)

    def single(self) -> list[np.ndarray]:
        modulation = np.abs(np.fft.rfft(self.amplitudes)[:, 1:]) ** 2
        slopes = unit_rows(self.slopes)
        frames = self.levels.shape[1]
        return [
            np.sqrt(_unit_sums(modulation @ _triangles(np.log2(self.rates[1:] + 0.05), RHYTHMS))) * 3,
            np.sort(self.levels, axis=1)[:, frames * np.arange(1, 10, 2) // 10] / 2 + 1,
            self._shape_around(self.onsets, ATTACK_LAGS) * 2,
            self._shape_around(self.offsets, RELEASE_LAGS) * 2,
            np.sum(slopes * np.abs(slopes), axis=1) * 2,  # high for a sound that is struck and dies away
            self._periods.max(axis=1, initial=0) * 2,
            np.full(len(slopes), np.log(min(frames, 512) / 256)),
        ]

    def paired(self) -> list[np.ndarray]:
        handovers = _cosines(_centred(self.onsets), _centred(self.offsets))
        echoes = _cosines(self.amplitudes, np.roll(self.amplitudes, ECHO_LAG, axis=1))
        courses = self.amplitudes, self.activations, self.levels, self.onsets, self.offsets, self.prominence
        return [
            *(_cosines(_centred(course)) for course in courses),
            _cosines(self.amplitudes),
            _cosines(self.amplitudes**2),
            _cosines(_slopes(self.levels)),
            _cosines(self._periods),
            _cosines(self._rhythm(self.activations, tilt=0.4)),
            _cosines(self._rhythm(self.onsets, tilt=0)),
            handovers,
            handovers.T,
            echoes,
            echoes.T,
        ]

    def _shape_around(self, events: np.ndarray, lags: tuple[int, ...]) -> np.ndarray:
        """The mean amplitude at each lag from the strongest events."""
        weights = _unit_sums(events * events * events)
        return np.column_stack([np.einsum("ct,ct->c", weights, np.roll(self.amplitudes, -lag, 1)) for lag in lags])

    @cached_property
    def _periods(self) -> np.ndarray:
        """The onsets' autocorrelation."""
        onsets = unit_rows(_centred(self.onsets))
        return np.fft.irfft(np.abs(np.fft.rfft(onsets, 2 * onsets.shape[1])) ** 2)[:, 4:LONGEST_PERIOD]

    def _rhythm(self, courses: np.ndarray, tilt: float) -> np.ndarray:
        """Amplitude spectra. Without phase, notes that take turns in one pattern look alike."""
        kept = (self.rates > 0) & (self.rates < FASTEST_RHYTHM)
        return np.abs(np.fft.rfft(courses)[:, kept]) * self.rates[kept].astype(np.float32) ** tilt


def _textures(shares: Shares) -> list[np.ndarray]:
    """What the spectrogram looks like under each component: all over, and among its overtones."""
    power = shares.power
    levels = np.log(power + 1e-4)
    rises = _shifted(levels, 2, axis=1) - _shifted(levels, -2, axis=1)
    usual = np.quantile(power[:, ::2], 0.3, axis=1, keepdims=True, method="lower")
    maps = [
        (levels - _neighbours(levels, 2, axis=0)) / 2,  # partials
        (levels - _neighbours(levels, 2, axis=1)) / 2,  # clicks
        (levels - _neighbours(levels, 7, axis=1)) / 2,  # hits
        rises / 2,
        np.abs(rises) / 2,
        usual / (usual + power) * 4,  # background
        np.abs(np.log(shares.ratio + 1e-4)),  # misfit
        np.minimum(shares.ratio, 3),
    ]
    wobble, is_peak = _wobble(power)
    hz = shares.sample.bands.hz.astype(np.float32)[:, None]
    overtones = np.minimum(hz / OVERTONES_HZ, 4) ** 3 / np.sqrt(power + 1e-4)
    return [
        *shares.means(maps),
        *shares.means(maps, where=overtones),
        *shares.means([wobble, wobble**2], where=is_peak),
        *shares.means([wobble, wobble**2], where=is_peak * overtones),
    ]


def _wobble(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far spectral peaks move, and where they are. The logarithm tells a piano from a steady voice."""
    below = _shifted(power, -1, axis=0)
    above = _shifted(power, 1, axis=0)
    offset = (above - below) / (below + power + above)
    movement = np.abs(_shifted(offset, 1, axis=1) - _shifted(offset, -1, axis=1))
    return np.log(movement + 0.003) / 2 + 1.5, (power > below) & (power > above)


def _company(shares: Shares, courses: Courses) -> list[np.ndarray]:
    """What the whole mixture does in each octave while a component sounds, and when it begins."""
    octaves = _filter_bank(shares.sample.bands.hz, OCTAVES)
    levels = _centred(np.log(octaves.T @ shares.power + 0.01))
    rises = _shifted(levels, 1, axis=1) - _shifted(levels, -2, axis=1)
    return [_unit_sums(courses.amplitudes**2) @ levels.T / 2, _unit_sums(courses.onsets**2) @ rises.T / 2]


def _place(shares: Shares) -> list[np.ndarray]:
    """How far to one side each component is, how wide, and how scattered."""
    balance, width = shares.sample.spectrogram.stereo_cues
    mean_balance, mean_width, mean_square = shares.means([balance, width, balance**2])
    return [np.abs(mean_balance) * 4, mean_width * 4, (mean_square - mean_balance**2) * 8]


def _nearness(shares: Shares) -> np.ndarray:
    """From 1 for components in one place. Their gains on the channels are the third factor of a tensor model."""
    spectrogram = shares.sample.spectrogram
    channel_shares = shares.means(spectrogram.channels / (spectrogram.power + np.finfo(np.float32).tiny))
    (width,) = shares.means(spectrogram.stereo_cues[1:])
    points = np.column_stack([*np.sqrt(channel_shares), width / 2])
    return 2 * np.exp(-6 * np.linalg.norm(points[:, None] - points, axis=2)) - 1


def _filter_bank(hz: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The last filter takes all that is above it, ultrasound too."""
    return _triangles(np.minimum(np.log2(hz + 40), centres[-1]), centres)


def _triangles(positions: np.ndarray, centres: np.ndarray, width: float = 1) -> np.ndarray:
    """Filters, (positions, centres), that reach `width` centres to each side."""
    offsets = (positions[:, None] - centres) / (centres[1] - centres[0])
    return np.maximum(1 - np.abs(offsets) / width, 0).astype(np.float32)


def _shifted(X: np.ndarray, offset: int, axis: int) -> np.ndarray:
    return X.take(np.arange(X.shape[axis]) + offset, axis, mode="clip")


def _neighbours(X: np.ndarray, distance: int, axis: int) -> np.ndarray:
    return (_shifted(X, -distance, axis) + _shifted(X, distance, axis)) / 2


def _slopes(X: np.ndarray) -> np.ndarray:
    return np.diff(X, prepend=X[:, :1])


def _centred(X: np.ndarray) -> np.ndarray:
    return X - X.mean(axis=1, keepdims=True)


def _unit_sums(X: np.ndarray) -> np.ndarray:
    return X / (X.sum(axis=1, keepdims=True) + TINY)


def _cosines(X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
    X = unit_rows(X)
    return X @ (X if Y is None else unit_rows(Y)).T
