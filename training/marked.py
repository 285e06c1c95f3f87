"""Scenes in which sounds come and go, with marks that say when."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from .material.scenes import Scene

FADE = 0.02  # seconds
LONGEST_TAKE = 12
Spans = list[tuple[float, float]]


class Marked(NamedTuple):
    sources: np.ndarray  # (sources, channels, samples); the last is the rest
    marks: dict[str, Spans]


def entrances(scene: Scene, seconds: float = LONGEST_TAKE) -> Marked:
    """Three parts, none ever alone. Two of them each rest for a while."""
    scene.recast(3)
    sources = scene.take(seconds, 0)
    slots = scene.rng.permutation(4)
    marks = {}
    for index, label in enumerate("ab"):
        pause = (slots[index] + np.array([0, scene.rng.uniform(0.7, 1)])) * seconds / 4
        marks[label] = [(start, end) for start, end in [(0, pause[0]), (pause[1], seconds)] if end - start > 0.1]
        sources[index] *= _gate(marks[label], sources.shape[-1], scene.sr)
    return Marked(sources, marks)


def events(scene: Scene, seconds: float = 15) -> Marked:
    """Over the steadiest of four sounds, one comes three times and another twice, each time with other material."""
    scene.recast(4)
    take = scene.take(LONGEST_TAKE, 0)
    repeated = take.take(np.arange(int(seconds * scene.sr)), axis=-1, mode="wrap")
    background, *others = sorted(repeated, key=_unsteadiness)
    sound, other, _ = scene.rng.permutation(others)
    starts = (scene.rng.permutation(5) + scene.rng.uniform(0.1, 0.3, 5)) * seconds / 5
    spans = [(start, start + scene.rng.uniform(0.8, 2)) for start in starts.tolist()]
    sound = _placed(sound, spans[:3], scene.sr)
    other = _placed(other, spans[3:], scene.sr)
    return Marked(np.stack([sound, background + other]), {"a": spans[:3]})


def turns(scene: Scene, seconds: float = LONGEST_TAKE) -> Marked:
    """Two talkers take turns, with overlaps and pauses, over faint hiss."""
    voices = scene.take(seconds, 0)
    marks: dict[str, Spans] = {"a": [], "b": []}
    start = 0.0
    for label in cycle(marks):
        end = min(start + scene.rng.uniform(2, 4), seconds)
        marks[label].append((start, end))
        start = end + scene.rng.uniform(-1.5, 0.6)
        if end > seconds - 1:
            break
    for voice, spans in zip(voices, marks.values(), strict=True):
        voice *= _gate(spans, voices.shape[-1], scene.sr)
    hiss = 0.02 * voices.std() * scene.rng.standard_normal(voices[:1].shape, np.float32)
    return Marked(np.concatenate([voices, hiss]), marks)


def _placed(sound: np.ndarray, spans: Spans, sr: int) -> np.ndarray:
    """Its loudest stretches of two seconds, one in each span."""
    size = 2 * sr
    stretches = [sound[:, first : first + size] for first in range(0, LONGEST_TAKE * sr, size)]
    loudest = sorted(stretches, key=np.std)[-len(spans) :]
    track = np.zeros_like(sound)
    for (start, end), stretch in zip(spans, reversed(loudest), strict=True):
        length = int((end - start) * sr)
        track[:, int(start * sr) :][:, :length] = stretch[:, :length] * _gate([(0, end - start)], length, sr)
    heard_share = sum(end - start for start, end in spans) * sr / sound.shape[1]
    return track * np.float32(sound.std() * heard_share**0.5 / (track.std() + 1e-9))


def _unsteadiness(sound: np.ndarray) -> float:
    levels = [piece.std() for piece in np.array_split(sound, 60, axis=1)]
    return float(np.std(levels) / np.mean(levels))


def _gate(spans: Spans, length: int, sr: int) -> np.ndarray:
    time = np.arange(length) / sr
    ramps = [np.clip(np.minimum(time - start, end - time) / FADE, 0, 1) for start, end in spans]
    return np.max(ramps, axis=0).astype(np.float32)
