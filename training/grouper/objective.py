"""What the grouper is trained for: separating, above all; and naming, counting and knowing sounds again."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from audiosep.separation.grouping.grouper import MOST_COUNTED, SHARPNESS, SOFT_ROUNDS, count_hint

from ..examples import Lesson
from ..kinds import kind_table
from .network import Outputs

TINY = 1e-9
BEST_SNR = 25  # dB; more counts for little
IDENTITY_SHARPNESS = 8
RIVALS = 4  # clusterings from random seeds, beside the one from the truth
CHOICE_SOFTNESS = 0.03  # audiosep takes the tightest clustering; here the others keep a chance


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
    def of(cls, scenes: list[list[Lesson]], is_told: np.ndarray) -> Batch:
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

    memberships, spreads = _clusterings(outputs, owners, is_source)
    choice = (-spreads / CHOICE_SOFTNESS).softmax(dim=1)
    mean_gains = (choice * _matched_scores(memberships, batch)).sum(dim=1)
    return {
        "separation": -0.1 * (mean_gains * (counts > 1)).mean(),
        "pairs": 2 * torch.einsum("bi,bij,bj->b", importance, pair_errors, importance).mean(),
        "kinds": 0.5 * (importance * kind_errors).sum(dim=1).mean(),
        "count": 0.3 * (count_errors * is_counted).mean(),
        "identity": 0.15 * _identity_error(outputs, owners, batch),
    }


def _clusterings(outputs: Outputs, owners: Tensor, is_source: Tensor) -> tuple[Tensor, Tensor]:
    """`Judgement.cluster`, in a form that has gradients.

    Returns memberships (batch, starts, sources, components), and their mean squared distances (batch, starts).
    """
    points = outputs.points[:, None]
    weights = outputs.weights[:, None, None]
    absent = 1e4 * ~is_source[:, None, :, None]
    seeded = (-SHARPNESS * (_distances_to_seeds(outputs, owners.shape[1]) + absent)).softmax(dim=2)
    memberships = torch.cat([owners[:, None], seeded], dim=1)
    for _ in range(SOFT_ROUNDS + 1):
        centres = _normalised(memberships * weights + 1e-12, dim=3) @ points
        distances = 1 - 2 * centres @ points.mT + centres.square().sum(dim=3, keepdim=True) + absent
        memberships = (-SHARPNESS * distances).softmax(dim=2)
    return memberships, (distances.amin(dim=2) * weights[:, 0]).sum(dim=2)


@torch.no_grad()
def _distances_to_seeds(outputs: Outputs, count: int) -> Tensor:
    """k-means++: (batch, rivals, seeds, components)."""
    between = (2 - 2 * outputs.points @ outputs.points.mT).clamp(min=0)
    rows = torch.arange(len(between))[:, None]
    nearest = torch.full((len(between), RIVALS, between.shape[1]), 4.0)
    distances = []
    for _ in range(count):
        seeds = (outputs.weights[:, None] * nearest / torch.empty_like(nearest).exponential_()).argmax(dim=2)
        distances.append(between[rows, seeds])
        nearest = torch.minimum(nearest, distances[-1])
    return torch.stack(distances, dim=2)


def _matched_scores(memberships: Tensor, batch: Batch) -> Tensor:
    """The mean SI-SDR in dB under the best matching, (batch, starts), kept from running away at either end."""
    group_energies = (memberships @ batch.products[:, None] * memberships).sum(dim=3, keepdim=True)
    products = memberships @ batch.overlaps[:, None].mT  # (batch, starts, groups, sources)
    explained = (products**2 / (group_energies * batch.source_energies[:, None, None] + 1e-14)).clamp(max=1)
    scores = 10 * torch.log10((explained + 0.02) / (1 - explained + 10 ** (-BEST_SNR / 10)))
    matching = np.zeros(scores.shape, np.float32)
    for take, k in enumerate((batch.source_energies > 0).sum(dim=1).tolist()):
        for start, table in enumerate(scores[take, :, :k, :k].detach().numpy()):
            matching[take, start][linear_sum_assignment(table, maximize=True)] = 1 / k
    return (scores * torch.from_numpy(matching)).sum(dim=(2, 3))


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
