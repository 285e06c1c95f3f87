"""What the grouper is trained for: separating, above all; and naming, counting and knowing sounds again."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from audiosep.separation.grouping.grouper import MOST_COUNTED, SHARPNESS, SOFT_ROUNDS, count_hint

from ..examples import Lesson
from ..kinds import kind_table
from .network import Outputs

TINY = 1e-9
BEST_SNR = 25  # dB; more counts for little
IDENTITY_SHARPNESS = 8


class Batch(NamedTuple):
    """Lessons, padded with zeros to the same numbers of components and sources."""

    single: Tensor
    paired: Tensor
    energies: Tensor
    count: Tensor  # as the network is told it
    products: Tensor
    overlaps: Tensor
    source_energies: Tensor
    kinds: Tensor  # (batch, sources, kinds)
    identities: Tensor  # (batch, sources), equal for one source in two takes

    @classmethod
    def of(cls, scenes: list[list[Lesson]], is_told: np.ndarray) -> "Batch":
        """`is_told` says for each scene whether the network hears how many sources there are."""
        rows = [
            (
                lesson.single,
                lesson.paired,
                lesson.energies,
                count_hint(len(lesson.families) if is_told[scene] else None),
                lesson.products,
                lesson.overlaps,
                lesson.source_energies,
                kind_table(lesson.families),
                np.add(lesson.identities, 1 + scene * MOST_COUNTED),
            )
            for scene, lessons in enumerate(scenes)
            for lesson in lessons
        ]
        single, paired, *others = (_stacked(column) for column in zip(*rows, strict=True))
        return cls(single.float(), paired.bfloat16().mul_(1 / 127), *(values.float() for values in others))


def objective(outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
    is_source = batch.source_energies > 0
    overlaps = batch.overlaps.clamp(min=0)
    owners = _normalised(overlaps**2, dim=1)  # (batch, sources, components)
    # Each source counts equally, however quiet.
    importance = _normalised(_normalised(overlaps, dim=2).sum(dim=1) ** 0.7, dim=1)

    together = (owners.mT @ owners).clamp(0, 1)
    pair_errors = functional.binary_cross_entropy_with_logits(outputs.affinities, together, reduction="none")
    kind_errors = -(owners.mT @ batch.kinds * torch.log(outputs.kinds + TINY)).sum(dim=2)
    counts = is_source.sum(dim=1)
    is_counted = batch.count[:, 0]
    count_errors = functional.nll_loss(torch.log(outputs.counts + TINY), counts - 1, reduction="none")

    gains = si_sdr(_memberships(outputs, owners, is_source), batch)
    mean_gains = (gains * is_source).sum(dim=1) / counts
    return {
        "separation": -0.1 * (mean_gains * (counts > 1)).mean(),
        "pairs": 2 * torch.einsum("bi,bij,bj->b", importance, pair_errors, importance).mean(),
        "kinds": 0.5 * (importance * kind_errors).sum(dim=1).mean(),
        "count": 0.3 * (count_errors * is_counted).mean(),
        "identity": 0.15 * _identity_error(outputs, owners, batch),
    }


def si_sdr(memberships: Tensor, batch: Batch) -> Tensor:
    """In dB, (batch, sources), kept from running away at either end."""
    estimate_energies = (memberships @ batch.products * memberships).sum(dim=2)
    products = (memberships * batch.overlaps).sum(dim=2)
    explained = (products**2 / (estimate_energies * batch.source_energies + 1e-14)).clamp(max=1)
    return 10 * torch.log10((explained + 0.02) / (1 - explained + 10 ** (-BEST_SNR / 10)))


def _memberships(outputs: Outputs, owners: Tensor, is_source: Tensor) -> Tensor:
    """The soft rounds of `Judgement.cluster`, started from the true groups."""
    memberships = owners
    for _ in range(SOFT_ROUNDS):
        centres = _normalised(memberships * outputs.weights[:, None], dim=2) @ outputs.points
        nearness = 2 * centres @ outputs.points.mT - centres.square().sum(dim=2, keepdim=True)
        memberships = (SHARPNESS * nearness).masked_fill(~is_source[..., None], -1e4).softmax(dim=1)
    return memberships


def _identity_error(outputs: Outputs, owners: Tensor, batch: Batch) -> Tensor:
    """Contrastive (van den Oord et al. 2018). Sounds of its kind in other scenes could be the same, and are spared."""
    pooled = _normalised(owners**2 * outputs.weights.detach()[:, None], dim=2) @ outputs.identities
    is_source = batch.source_energies > 0
    vectors = functional.normalize(pooled[is_source], dim=1)
    identities = batch.identities[is_source]
    scenes = (identities - 1) // MOST_COUNTED
    kinds = batch.kinds[is_source]
    is_other = ~torch.eye(len(vectors), dtype=torch.bool)
    is_match = (identities[:, None] == identities) & is_other
    is_rival = ((scenes[:, None] == scenes) | (kinds @ kinds.T == 0)) & is_other
    chances = (IDENTITY_SHARPNESS * vectors @ vectors.T).masked_fill(~is_rival, -1e4).log_softmax(dim=1)
    return -chances[is_match].sum() / is_match.sum().clamp(min=1)


def _normalised(values: Tensor, dim: int) -> Tensor:
    return values / (values.sum(dim=dim, keepdim=True) + 1e-20)


def _stacked(arrays: tuple[np.ndarray, ...]) -> Tensor:
    stack = np.zeros((len(arrays), *np.max([array.shape for array in arrays], axis=0)), arrays[0].dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stack)
