"""The two ways to separate audio in a room: by places that were learned, or by sharpening a first guess.

Both take any stretch of a recording alone, and return sources that add up to it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...signal.stft import Framing
from . import clustering, filtering, kernels
from .microphones import Microphones
from .seating import Seating, talking
from .subspace import Subspace

WINDOW_SECONDS = 0.256  # long, to hold most of an echo
SHORT_WINDOW_SECONDS = 0.128  # in which voices overlap less
GUIDED_ROUNDS = 4
MASK_EXPONENT = 0.4  # of a guide's power. Soft masks leave the microphones room to disagree.
MOST_AXES = 8
ENOUGH_AXES = 4  # unless there are more places than that
SPEECH_HZ = (100, 3400)
VACANT = 0.5  # frames of talk, under which a talker's other place counts as empty


@dataclass(frozen=True, eq=False)
class Room:
    """The rate of a recording made in a room, and its microphones."""

    sr: int
    microphones: Microphones
    window_seconds: float = WINDOW_SECONDS

    @cached_property
    def framing(self) -> Framing:
        return Framing.choose(self.sr, seconds=self.window_seconds)

    @property
    def bin_hz(self) -> float:
        return self.sr / self.framing.n_fft

    @cached_property
    def neighbourhoods(self) -> clustering.Neighbourhoods:
        return clustering.Neighbourhoods(self.framing.bins, self.bin_hz)

    def bins(self, low_hz: float, high_hz: float) -> slice:
        """Those from `low_hz` to `high_hz`, as far as the rate reaches."""
        return slice(round(low_hz / self.bin_hz), min(round(high_hz / self.bin_hz), self.framing.bins))

    def axes(self, places: int) -> int:
        """The size of the subspace in which so many `places` are told apart."""
        return min(len(self.microphones.distinct), max(places, ENOUGH_AXES), MOST_AXES)

    def sharpen(
        self, audio: np.ndarray, guides: np.ndarray, *, speech: bool = False, quick: bool = False
    ) -> np.ndarray:
        """Sources (sources, channels, samples) of `audio`, from where each of the `guides` seems to come.

        Those are first guesses at the sources, on any of the channels. A `quick` pass is enough for good ones.
        The sources of `speech` are taken to come and go over many bins at once.
        """
        spectra = self.analyse(audio)
        live = self.microphones.levelled(spectra)
        subspace = Subspace.fit(live, self.axes(len(guides)))
        vectors = subspace.project(live)
        masks = np.full((len(vectors), len(guides), vectors.shape[2]), kernels.TINY, np.float32)
        for index, guide in enumerate(guides):
            masks[:, index, : self.framing.bins] += np.sum(np.abs(self.analyse(guide)) ** 2, axis=0)
        if not quick:
            masks **= MASK_EXPONENT
        masks /= masks.sum(axis=1, keepdims=True)
        rounds = 1 if quick else GUIDED_ROUNDS
        posteriors, covariances = clustering.follow_masks(vectors, masks, rounds)
        if speech:
            posteriors, covariances = clustering.tie_bins(vectors, posteriors, covariances, masks, self.neighbourhoods)
        parts, shares = filtering.split(vectors, covariances, posteriors, quick)
        return self.synthesise(audio, spectra, subspace, parts, shares)

    def analyse(self, audio: np.ndarray) -> np.ndarray:
        """Spectra (channels, frames, bins) from which all of `audio` can be rebuilt."""
        length = audio.shape[1]
        start, stop = self.framing.span(0, self.framing.frame_count(length))
        return self.framing.analyse(np.pad(audio, ((0, 0), (-start, stop - length))))

    def synthesise(
        self, audio: np.ndarray, spectra: np.ndarray, subspace: Subspace, parts: np.ndarray, shares: np.ndarray
    ) -> np.ndarray:
        """Sources (sources, channels, samples) of `audio`, whose `spectra` have `parts` in `subspace`.

        What lies outside the subspace, such as the hiss of a dead channel, is given out by `shares`.
        """
        channels = self.microphones.channels
        gains = self.microphones.gains[:, None, None]
        outside = spectra.copy()
        outside[channels] -= subspace.restore(parts.sum(axis=1)) / gains
        samples = slice(self.framing.overlap, self.framing.overlap + audio.shape[1])
        sources = np.empty((parts.shape[1], *audio.shape), np.float32)
        for index in range(1, len(sources)):
            image = outside * shares[:, index, : self.framing.bins]
            image[channels] += subspace.restore(parts[:, index]) / gains
            sources[index] = self.framing.synthesise(image)[:, samples]
        sources[0] = audio - sources[1:].sum(axis=0)
        return sources


@dataclass(frozen=True, eq=False)
class Talkers:
    """The places in a room, and who is at each. `covariances` are in `subspace`, packed as kernels.py says."""

    room: Room
    subspace: Subspace
    covariances: np.ndarray
    seating: Seating

    def __len__(self) -> int:
        return len(self.seating)

    def split(self, audio: np.ndarray, start: int = 0) -> np.ndarray:
        """Each talker in `audio` (channels, samples), which begins at the recording's sample `start`."""
        talkers = self.sketch(audio, start, quick=False)
        if len(self) > self.room.axes(len(self)):
            # Only masking can part them, and another window's mistakes partly cancel this one's.
            guides = np.array([self.room.microphones.levelled(talker) for talker in talkers])
            talkers += replace(self.room, window_seconds=SHORT_WINDOW_SECONDS).sharpen(audio, guides, quick=True)
            talkers /= 2
        return talkers

    def sketch(self, audio: np.ndarray, start: int, quick: bool = True) -> np.ndarray:
        """The first step of `split`, for the same `audio` and `start`. A `quick` one is enough to learn from."""
        room = self.room
        spectra = room.analyse(audio)
        vectors = self.subspace.project(room.microphones.levelled(spectra))
        posteriors, covariances = clustering.recognise(vectors, self.covariances, room.neighbourhoods)
        centres = start + (np.arange(len(vectors)) + 1) * room.framing.hop_length - room.framing.n_fft // 2
        owners = self.seating.at(centres)
        occupied = _occupied(owners, self.talking(vectors, posteriors))
        if len(occupied) < len(owners):
            posteriors, covariances = clustering.recognise(vectors, self.covariances[occupied], room.neighbourhoods)
        parts, shares = filtering.split(vectors, covariances, posteriors, quick)
        parts = self._by_talker(parts, owners[occupied])
        shares = self._by_talker(shares, owners[occupied])
        return room.synthesise(audio, spectra, self.subspace, parts, shares)

    def talking(self, vectors: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
        """How surely each place is talking in each frame of `vectors`, given their `posteriors`."""
        speech = self.room.bins(*SPEECH_HZ)
        return talking(kernels.mean_power(vectors[:, :, speech]), posteriors[:, :, speech])

    def _by_talker(self, values: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """(frames, talkers, ...) from `values` (frames, places, ...) and their `owners` (places, frames)."""
        sums = np.zeros((len(values), len(self), *values.shape[2:]), np.float32)
        for place, talkers in enumerate(owners):
            for frame, talker in enumerate(talkers):
                sums[frame, talker] += values[frame, place]
        return sums


def _occupied(owners: np.ndarray, talk: np.ndarray) -> list[int]:
    """The places to separate. One whose talker is heard elsewhere would only take sound from the others."""
    amounts = talk.sum(axis=0)
    occupied = []
    for place, talkers in enumerate(owners):
        elsewhere = (owners == talkers).all(axis=1) & (amounts > amounts[place])
        if amounts[place] >= VACANT or not elsewhere.any():
            occupied.append(place)
    return occupied
