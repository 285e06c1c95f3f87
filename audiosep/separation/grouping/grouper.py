"""The trained grouper: what it makes of some components. training/grouper/ defines the network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...compute.networks import Network
from ...nmf.clustering import k_means
from ...signal.odds import softmax
from ..rows import TINY, unit_rows
from .components import Components
from .features import Features, describe

KINDS = ("drums", "bass", "voice", "instrument", "other")
MOST_COUNTED = 8
SHARPNESS = 5  # of memberships, in log odds per squared distance
RESTARTS = 16
SOFT_ROUNDS = 2

GROUPER = Network(Path(__file__).parent.parent / "networks" / "grouper.onnx")


@dataclass(frozen=True, eq=False)
class Judgement:
    """Each array but the last has a row for each component."""

    energies: np.ndarray
    points: np.ndarray  # on a sphere, where one source's lie together
    weights: np.ndarray  # how much each should count in a group
    affinities: np.ndarray  # the log odds that it shares a source with each other one
    kinds: np.ndarray  # the chance that it is of each kind
    identities: np.ndarray  # by which its source is known again in another passage
    counts: np.ndarray  # the chance that there is one source, two, and so on

    def cluster(self, k: int, rng: np.random.Generator) -> np.ndarray:
        """Soft memberships (k, components)."""
        weights = self.weights + TINY
        distances = k_means(self.points, k, rng, weights=weights, restarts=RESTARTS).distances
        for _ in range(SOFT_ROUNDS):
            pulls = softmax(-SHARPNESS * distances) * weights
            centres = pulls @ self.points / (pulls.sum(axis=1, keepdims=True) + TINY)
            distances = np.square(centres[:, None] - self.points).sum(axis=2)
        return softmax(-SHARPNESS * distances)

    def kinds_of(self, membership: np.ndarray) -> np.ndarray:
        """(groups, kinds), for membership (groups, components)."""
        return self._mean(self.kinds, membership)

    def identities_of(self, membership: np.ndarray) -> np.ndarray:
        """Unit vectors, (groups, dimensions)."""
        return unit_rows(self._mean(self.identities, membership))

    def affinities_of(self, membership: np.ndarray) -> np.ndarray:
        """The log odds that two groups are one source, (groups, groups)."""
        return self._mean(self._mean(self.affinities, membership).T, membership)

    def _mean(self, values: np.ndarray, membership: np.ndarray) -> np.ndarray:
        pulls = membership**2 * self.weights + TINY
        return pulls @ values / pulls.sum(axis=1, keepdims=True)


def judge(components: Components, k: int | None) -> Judgement:
    """`k` is the number of sources, if it is known."""
    return judge_features(describe(components), k)


def judge_features(features: Features, k: int | None) -> Judgement:
    outputs = GROUPER(
        single=features.single[None],
        paired=features.paired[None],
        energies=features.energies[None],
        count=count_hint(k)[None],
    )
    return Judgement(features.energies, *(output[0] for output in outputs))


def count_hint(k: int | None) -> np.ndarray:
    """One-hot, with the first place for an unknown number."""
    return np.eye(MOST_COUNTED + 1, dtype=np.float32)[min(k or 0, MOST_COUNTED)]
