"""Keeping a talker and dropping the noise by where they are, with the room model's multichannel Wiener filter.

A single-channel denoiser says roughly which points are the talker's. Their spatial covariance and the noise's are
learned from that, afresh every few seconds, since both may move.
"""

import numpy as np

from ..compute.threads import even_spans, using_threads
from .rooms.microphones import Microphones
from .rooms.model import Room

SHORTEST_SECONDS = 2  # from which places can be learned
STRETCH_SECONDS = 12  # at most, in which they are taken to stay put
OVERLAP_SECONDS = 1
MOST_CHANNELS = 8  # that are filtered together, which bounds memory
MOST_REMOVED = 3  # times the power that the denoiser removed, within
LEVEL_SECONDS = 1


def wanted_image(audio: np.ndarray, estimate: np.ndarray, sr: int) -> np.ndarray:
    """The wanted sound as every microphone hears it, in one passage of `audio`, float32 (channels, samples).

    `estimate` is a first guess at it, of the same shape, and `sr` is their rate. Where the microphones cannot help,
    because they are copies of each other or the audio is too short, the `audio` comes back as it is.
    """
    channels, length = audio.shape
    image = audio.copy()
    if length < SHORTEST_SECONDS * sr:
        return image
    overlap = OVERLAP_SECONDS * sr
    fade = np.linspace(0, 1, overlap, dtype=np.float32)
    with using_threads(None):
        for first, last in even_spans(channels, -(-channels // MOST_CHANNELS)):
            for start, stop in even_spans(length - overlap, -(-(length - overlap) // (STRETCH_SECONDS * sr))):
                stretch = np.s_[first:last, start : stop + overlap]
                filtered = _filtered(audio[stretch], estimate[stretch], sr)
                if start:
                    filtered[:, :overlap] = fade * filtered[:, :overlap] + (1 - fade) * image[stretch][:, :overlap]
                image[stretch] = filtered
    return image


def _filtered(audio: np.ndarray, estimate: np.ndarray, sr: int) -> np.ndarray:
    peak = np.abs(audio).max() or 1
    heard = audio / peak
    microphones = Microphones.find([heard])
    if microphones is None:
        return audio.copy()
    guides = np.array([audio - estimate, estimate]) / peak
    levelled = np.array([microphones.levelled(guide) for guide in guides])
    noise, _ = Room(sr, microphones).sharpen(heard, levelled)
    return audio - peak * _no_louder(noise, guides[0], sr)


def _no_louder(noise: np.ndarray, removed: np.ndarray, sr: int) -> np.ndarray:
    """`noise`, turned down where it far exceeds what the denoiser `removed`.

    In a clean recording the model would otherwise find its second place in the talker's own echoes.
    """
    from scipy.ndimage import uniform_filter1d

    found, allowed = (
        np.abs(uniform_filter1d(np.sum(part**2, axis=0), LEVEL_SECONDS * sr)) for part in (noise, removed)
    )
    return noise * np.sqrt(np.minimum(MOST_REMOVED * allowed / (found + 1e-20), 1))
