"""Cleaning a recording in overlapping passages, so that memory does not depend on its length."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..compute.threads import even_spans, parallel_stream
from ..io import Recording

PASSAGE = 32.0  # seconds that are cleaned at once, at most
SHORTEST = 8.0  # to which passages shrink for many channels or a high rate
PASSAGE_SAMPLES = 1 << 22  # over all channels
MARGIN = 1 / 8  # of a passage: the context on each side
CROSSFADE = 0.25  # seconds
PROTECTION_FADE = 0.05  # seconds, which lie outside the protected span

Span = tuple[float, float]


def removed_by_passage(
    recording: Recording, clean: Callable[[np.ndarray], np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Consecutive pieces of the audio, each with what `clean` takes from it. Both are (channels, samples)."""
    sr = recording.sr
    seconds = min(max(PASSAGE_SAMPLES / (recording.channels * sr), SHORTEST), PASSAGE)
    margin = math.ceil(MARGIN * seconds * sr)
    spans = even_spans(recording.length, math.ceil(recording.duration / seconds))
    contexts = [(max(start - margin, 0), min(stop + margin, recording.length)) for start, stop in spans]

    def measure(audio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = audio * recording.gain
        scaled -= clean(scaled)
        return audio, recording.at_own_level(scaled)

    results = parallel_stream(measure, recording.windows(contexts))
    fading = np.zeros((recording.channels, 0), np.float32)  # the last passage's view of this one's start
    for (start, stop), (first, _), (audio, removed) in zip(spans, contexts, results, strict=True):
        own = slice(start - first, stop - first)
        joint = removed[:, own][:, : fading.shape[1]]
        joint += (fading - joint) * np.linspace(1, 0, fading.shape[1], dtype=np.float32)
        fading = removed[:, own.stop :][:, : round(CROSSFADE * sr)].copy()
        yield audio[:, own], removed[:, own]


def exposure(protected: Sequence[Span], first: int, count: int, sr: int) -> np.ndarray:
    """For `count` samples from the `first`: zero in the spans, which are in seconds, and one away from them."""
    weights = np.ones(count, np.float32)
    for start, end in protected:
        reach = np.array([start - PROTECTION_FADE, end + PROTECTION_FADE]) * sr - first
        low, high = np.ceil(reach).clip(0, count).astype(int)
        seconds = (first + np.arange(low, high)) / sr
        outside = np.maximum(start - seconds, seconds - end) / PROTECTION_FADE
        weights[low:high] *= outside.clip(0, 1)
    return weights
