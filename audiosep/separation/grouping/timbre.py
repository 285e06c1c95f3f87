"""Weighted k-means on what the components sound like, with soft edges."""

import numpy as np

from ...nmf.clustering import k_means
from ..rows import TINY
from .components import Components
from .features import describe

SHARPNESS = 4.0  # of the memberships, in log odds per variance of the points
RESTARTS = 32
ROUNDS = 12


def by_timbre(components: Components, k: int, rng: np.random.Generator) -> np.ndarray:
    """Soft memberships, (k, components)."""
    points, energies = describe(components.sample, components.W, components.H)
    # Weighted by energy itself, k-means would halve a loud source before it found a quiet one.
    weights = np.sqrt(energies + TINY)
    weights /= weights.sum()
    points -= weights @ points
    variance = np.square(points).sum(axis=1) @ weights + TINY
    distances = k_means(points, k, rng, weights=weights, restarts=RESTARTS, rounds=ROUNDS).distances / variance
    odds = np.exp(-SHARPNESS * (distances - distances.min(axis=0)))
    return odds / odds.sum(axis=0)
