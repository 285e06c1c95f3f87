"""The two ways to separate audio in a room: by places that were learned, or by sharpening a first guess.

Both take any stretch of a recording alone, and return sources that add up to it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...compute.threads import even_spans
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
STRIP_BINS = 1088  # that are filtered at a time, which bounds memory
SPEECH_HZ = (100, 3400)
VACANT = 0.5  # frames of talk, under which a talker's other place counts as empty


class Heard(NamedTuple):
    """A stretch of a recording, with its points sorted into places."""

    spectra: np.ndarray  # (channels, frames, bins)
    subspace: Subspace
    vectors: np.ndarray  # the spectra in it
    covariances: np.ndarray
    posteriors: np.ndarray
    owners: np.ndarray  # (places, frames): the source that each belongs to

    def owned(self, values: np.ndarray, source: int) -> np.ndarray:
        """The sum of `values` (frames, places, ...) over the places of one `source`."""
        total = np.zeros_like(values[:, 0])
        for place, owners in enumerate(self.owners):
            frames = np.flatnonzero(owners == source)
            total[frames] += values[frames, place]
        return total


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
        spectra = self.framing.spectra_of(audio)
        live = self.microphones.levelled(spectra)
        subspace = Subspace.fit(live, self.axes(len(guides)))
        vectors = subspace.project(live)
        del live
        masks = np.full((len(vectors), len(guides), vectors.shape[2]), kernels.TINY, np.float32)
        for index, guide in enumerate(guides):
            masks[:, index, : self.framing.bins] += np.sum(np.abs(self.framing.spectra_of(guide)) ** 2, axis=0)
        if not quick:
            masks **= MASK_EXPONENT
        masks /= masks.sum(axis=1, keepdims=True)
        rounds = 1 if quick else GUIDED_ROUNDS
        posteriors, covariances = clustering.follow_masks(vectors, masks, rounds)
        if speech:
            posteriors, covariances = clustering.tie_bins(vectors, posteriors, covariances, masks, self.neighbourhoods)
        del masks
        owners = np.arange(len(guides))[:, None].repeat(len(vectors), axis=1)
        heard = Heard(spectra, subspace, vectors, covariances, posteriors, owners)
        return self.synthesise(audio, self.images(heard, len(guides), quick))

    def images(self, heard: Heard, count: int, quick: bool = False) -> np.ndarray:
        """The spectra of all but the first of `count` sources in what was `heard`, by a full or `quick` filter."""
        channels = self.microphones.channels
        gains = self.microphones.gains[:, None, None]
        images = np.empty((count - 1, *heard.spectra.shape), np.complex64)
        for bins in _strips(heard.vectors.shape[2]):
            vectors = np.ascontiguousarray(heard.vectors[..., bins])
            covariances = np.ascontiguousarray(heard.covariances[..., bins])
            parts, shares = filtering.split(vectors, covariances, heard.posteriors[..., bins], quick)
            # What lies outside the subspace, such as the hiss of a dead channel, is given out by the shares.
            outside = heard.spectra[..., bins].copy()
            outside[channels] -= heard.subspace.restore(parts.sum(axis=1), bins) / gains
            for source, image in enumerate(images[..., bins], 1):
                image[:] = outside * heard.owned(shares, source)[:, : outside.shape[2]]
                image[channels] += heard.subspace.restore(heard.owned(parts, source), bins) / gains
        return images

    def synthesise(self, audio: np.ndarray, images: Iterable[np.ndarray]) -> np.ndarray:
        """Sources (sources, channels, samples) from the `images` of all but the first, which is the rest of `audio`."""
        sources = np.array([audio, *(self.framing.audio_of(image, audio.shape[1]) for image in images)], np.float32)
        sources[0] -= sources[1:].sum(axis=0)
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
        room = self.room
        talkers = room.synthesise(audio, room.images(self._hear(audio, start), len(self)))
        if len(self) > room.axes(len(self)):
            # Only masking can part them, and another window's mistakes partly cancel this one's.
            guides = np.array([room.microphones.levelled(talker) for talker in talkers])
            talkers += replace(room, window_seconds=SHORT_WINDOW_SECONDS).sharpen(audio, guides, quick=True)
            talkers /= 2
        return talkers

    def sketch(self, audio: np.ndarray, start: int) -> np.ndarray:
        """As `split`, for the same `audio` and `start`, but by plain masks. That is enough to learn from."""
        heard = self._hear(audio, start)
        masks = (heard.owned(heard.posteriors, talker)[:, : self.room.framing.bins] for talker in range(1, len(self)))
        return self.room.synthesise(audio, (heard.spectra * mask for mask in masks))

    def talking(self, vectors: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
        """How surely each place is talking in each frame of `vectors`, given their `posteriors`."""
        speech = self.room.bins(*SPEECH_HZ)
        return talking(kernels.mean_power(vectors[:, :, speech]), posteriors[:, :, speech])

    def _hear(self, audio: np.ndarray, start: int) -> Heard:
        room = self.room
        spectra = room.framing.spectra_of(audio)
        vectors = self.subspace.project(room.microphones.levelled(spectra))
        posteriors, covariances = clustering.recognise(vectors, self.covariances, room.neighbourhoods)
        centres = start + (np.arange(len(vectors)) + 1) * room.framing.hop_length - room.framing.n_fft // 2
        owners = self.seating.at(centres)
        occupied = _occupied(owners, self.talking(vectors, posteriors))
        if len(occupied) < len(owners):
            posteriors, covariances = clustering.recognise(vectors, self.covariances[occupied], room.neighbourhoods)
        return Heard(spectra, self.subspace, vectors, covariances, posteriors, owners[occupied])


def _strips(bins: int) -> list[slice]:
    """So many padded `bins`, in even strips that the kernels can take."""
    spans = even_spans(bins // kernels.BIN_MULTIPLE, math.ceil(bins / STRIP_BINS))
    return [slice(start * kernels.BIN_MULTIPLE, stop * kernels.BIN_MULTIPLE) for start, stop in spans]


def _occupied(owners: np.ndarray, talk: np.ndarray) -> list[int]:
    """The places to separate. One whose talker is heard elsewhere would only take sound from the others."""
    amounts = talk.sum(axis=0)
    occupied = []
    for place, talkers in enumerate(owners):
        elsewhere = (owners == talkers).all(axis=1) & (amounts > amounts[place])
        if amounts[place] >= VACANT or not elsewhere.any():
            occupied.append(place)
    return occupied
