"""A bank is the templates of one fit, with what it takes to find their activations anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..nmf import History
from ..nmf.losses import BETAS
from ..nmf.penalties import Smoothness, Sparsity
from ..nmf.projection import project
from ..nmf.views import Data
from ..signal.domains import Domain

MEDIAN_FRAMES = 11  # a peak that lasts under half of them is brief


@dataclass(frozen=True, eq=False)
class Bank:
    templates: np.ndarray  # (span × bands, rank), each summing to one
    loss: str
    level: float  # the mean of what was fitted, which the floor and the penalties are relative to
    floor: float
    smoothness: float = 0
    sparsity: float = 0
    span: int = 1  # frames in a template
    stages: tuple[tuple[str, History], ...] = ()  # the named fits that made it
    iterations: int = 20  # to find activations
    brief: int = 0  # the last so many templates repeat those before them, and take their brief peaks

    @property
    def rank(self) -> int:
        return self.templates.shape[1]

    @property
    def domain(self) -> Domain:
        return Domain.of(self.loss)

    @property
    def spectra(self) -> np.ndarray:
        """The templates' middle frames, (bands, rank)."""
        return self.templates.reshape(self.span, -1, self.rank)[self.span // 2]

    def activations(self, power: np.ndarray) -> np.ndarray:
        """(rank, frames), for power (bands, frames)."""
        V = observed(power, self.loss, self.span)
        penalties = [Smoothness(self.smoothness * len(V)), Sparsity(self.sparsity)]
        data = Data(V, BETAS[self.loss], self.level, self.floor)
        distinct = self.templates[:, : self.rank - self.brief]
        H = project(data, distinct, self.iterations, [penalty for penalty in penalties if penalty.weight])
        return np.vstack([H[: -self.brief], *_lasting_and_brief(H[-self.brief :])]) if self.brief else H

    def split_in_time(self, count: int) -> Bank:
        """With the last `count` components doubled. Templates cannot tell a click from a burst of the same noise."""
        return replace(self, templates=np.hstack([self.templates, self.templates[:, -count:]]), brief=count)

    def envelopes(self, power: np.ndarray, H: np.ndarray) -> np.ndarray:
        """Each component's share of the power in each frame. A model's own total can be far from the real one."""
        modelled = self.spectra @ H + self.floor * self.level
        return H * (self.spectra.T @ (power / modelled))

    def group_power(self, H: np.ndarray, membership: np.ndarray) -> np.ndarray:
        """The modelled power, (groups, bands, frames), of the components weighted by membership (groups, rank)."""
        lags = self.templates.reshape(self.span, -1, self.rank)
        shifted = _shifted(H, self.span)[::-1]  # each frame hears the ends of earlier templates
        parts = np.zeros((len(membership), lags.shape[1], H.shape[1]), np.result_type(lags, H, membership))
        for part, weights in zip(parts, membership, strict=True):
            members = np.flatnonzero(weights)  # of many dictionaries, a group has only its own
            for W, activations in zip(lags, shifted, strict=True):
                part += (W[:, members] * weights[members]) @ activations[members]
        return self.domain.to_power(parts)


def pooled_power(banks: Sequence[Bank], activations: Sequence[np.ndarray], membership: np.ndarray) -> np.ndarray:
    """The sum of the banks' `group_power`, for a `membership` of all their templates."""
    ends = np.cumsum([bank.rank for bank in banks])
    memberships = np.split(membership, ends[:-1], axis=1)
    return np.sum(list(map(Bank.group_power, banks, activations, memberships, strict=True)), axis=0)


def observed(power: np.ndarray, loss: str, span: int = 1) -> np.ndarray:
    """What a loss is fitted to, (span × bands, frames): each frame of power or magnitude over its neighbours."""
    V = Domain.of(loss).from_power(power)
    return V if span == 1 else np.vstack(_shifted(V, span))


def _lasting_and_brief(H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two parts that add up to H: what lies under its running median, and the rest (FitzGerald 2010)."""
    median = np.sort(_shifted(H, MEDIAN_FRAMES), axis=0)[MEDIAN_FRAMES // 2]
    lasting = np.minimum(1.5 * median, 0.999 * H)
    return lasting, H - lasting


def _shifted(X: np.ndarray, span: int) -> list[np.ndarray]:
    """For each offset in a span, the earliest first: the frames of X at that offset from each frame."""
    if span == 1:
        return [X]
    padded = np.pad(X, ((0, 0), (span // 2, span // 2)), "edge")
    return [padded[:, lag : lag + X.shape[1]] for lag in range(span)]
