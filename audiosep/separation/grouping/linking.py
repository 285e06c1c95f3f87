"""Linking the groups of many passages, so that a sound keeps its source.

A group is drawn to the source that sounds most like it, above all in the passages beside its own. Within a passage,
groups attract or repel each other by the grouper's odds that they are one sound. Mean-field iterations balance the two.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...nmf.clustering import k_means
from ...signal.odds import softmax
from ..rows import TINY, unit_rows
from .grouper import Judgement

LIKENESS = 8  # log odds, for a cosine of one between identities
COHESION = 1.0  # of the log odds between a passage's groups
RELUCTANCE = 2  # log odds against joining two of them, which loses a sound if it is wrong
NEIGHBOURS = 1.5  # their weight in what a source sounds like, beside that of the whole recording
STRANGER = 0.3  # a group is a new sound if its cosine with every source is lower
MIN_WEIGHT = 0.15  # of its passage, for a group to found a source
ROUNDS = 8
RESTARTS = 3


class Passage(NamedTuple):
    identities: np.ndarray  # (groups, dimensions)
    affinities: np.ndarray  # (groups, groups), with zeros on the diagonal
    weights: np.ndarray  # (groups,)

    @classmethod
    def of(cls, judgement: Judgement, membership: np.ndarray) -> Passage:
        affinities = judgement.affinities_of(membership) - RELUCTANCE
        np.fill_diagonal(affinities, 0)
        return cls(judgement.identities_of(membership), affinities, membership @ judgement.weights + TINY)


def link(passages: Sequence[Passage], k: int, rng: np.random.Generator, most: int) -> np.ndarray:
    """One-hot, (passages, sources, groups). There are k sources, and up to `most` if some groups fit none of them."""
    linking = _Linking(*map(np.array, zip(*passages, strict=True)))
    links = linking.best(k, rng)
    while links.shape[1] < most and linking.fits(links).min() < STRANGER:
        links = linking.settled(np.pad(links, ((0, 0), (0, 1), (0, 0))))
    return links


class _Linking(NamedTuple):
    """As `Passage`, with the passages in front. `links` are chances, (passages, sources, groups)."""

    identities: np.ndarray
    affinities: np.ndarray
    weights: np.ndarray

    def best(self, k: int, rng: np.random.Generator) -> np.ndarray:
        points = self.identities.reshape(self.weights.size, -1)
        candidates = []
        # k-means would rather halve a common sound than find a rare one, so one start leaves a source for that.
        for clusters in [k] * RESTARTS + [max(k - 1, 1)]:
            labels = k_means(points, clusters, rng, weights=self.weights.ravel(), restarts=4).labels
            candidates.append(self.settled(_one_hot(labels.reshape(self.weights.shape), k)))
        return max(candidates, key=self._score)

    def settled(self, links: np.ndarray) -> np.ndarray:
        for _ in range(ROUNDS):
            links = self._with_none_empty(links)
            likeness = LIKENESS * self._cosines(links)
            for group in range(links.shape[2]):
                odds = likeness[..., group] + COHESION * np.vecdot(links, self.affinities[:, None, group])
                links[..., group] = softmax(odds, axis=1)
        return self._with_none_empty(_one_hot(links.argmax(axis=1), links.shape[1]))

    def fits(self, links: np.ndarray) -> np.ndarray:
        """Each group's cosine with its source, (passages, groups). Faint groups count as fitting."""
        cosines = (self._centres(links) @ self.identities.swapaxes(1, 2) * links).sum(axis=1)
        return np.where(self.weights >= MIN_WEIGHT * self.weights.sum(axis=1, keepdims=True), cosines, cosines + 2)

    def _with_none_empty(self, links: np.ndarray) -> np.ndarray:
        """An empty source takes the group that fits its own source worst, unless that would empty another."""
        links = links.copy()
        for source in range(links.shape[1]):
            labels = links.argmax(axis=1)
            sizes = np.bincount(labels.ravel(), minlength=links.shape[1])
            if not sizes[source]:
                fits = np.where(sizes[labels] > 1, self.fits(links), np.inf)
                passage, group = np.unravel_index(fits.argmin(), fits.shape)
                links[passage, :, group] = np.arange(links.shape[1]) == source
        return links

    def _sums(self, links: np.ndarray) -> np.ndarray:
        """(passages, sources, dimensions)"""
        return links * self.weights[:, None] @ self.identities

    def _centres(self, links: np.ndarray) -> np.ndarray:
        return unit_rows(self._sums(links).sum(axis=0))

    def _cosines(self, links: np.ndarray) -> np.ndarray:
        """Between each source, as it sounds around each passage, and that passage's groups."""
        sums = np.pad(self._sums(links), ((1, 1), (0, 0), (0, 0)))
        beside = (sums[:-2] + sums[2:]) / (2 * self.weights.mean())
        return unit_rows(self._centres(links) + NEIGHBOURS * beside) @ self.identities.swapaxes(1, 2)

    def _score(self, links: np.ndarray) -> float:
        return float(np.sum(links * (LIKENESS * self._cosines(links) + COHESION * links @ self.affinities / 2)))


def _one_hot(labels: np.ndarray, sources: int) -> np.ndarray:
    return np.eye(sources)[labels].swapaxes(1, 2)
