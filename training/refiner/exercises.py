"""What the refiner practises on: short excerpts of the examples, with the masks that audiosep would hand it."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from audiosep.separation.fitting import known
from audiosep.separation.grouping import KINDS, STEMS
from audiosep.separation.grouping.features import Features
from audiosep.separation.grouping.grouper import judge_features
from audiosep.separation.refinement import fitted_to_network, hints
from audiosep.signal.masks import shares

from ..examples import Lesson, Take, ideal_masks, read_takes
from ..grouper import matched
from ..kinds import kind_table

NOISE = 0.25  # on the grouper's features: it knows these examples, and errs more on real recordings
STEMS_SHARE = 0.3  # of the takes are also set as a request for stems


class Exercise(NamedTuple):
    take: Take
    membership: np.ndarray | None  # (groups, components) of a blind fit
    targets: np.ndarray  # (groups, sources): which sources each group should hold
    hints: np.ndarray


class Excerpt(NamedTuple):
    """The network's inputs, and then the truth."""

    power: np.ndarray
    modelled: np.ndarray
    stereo_cues: np.ndarray
    masks: np.ndarray
    hints: np.ndarray
    ideal_masks: np.ndarray
    weights: np.ndarray  # (bands, frames), of a mask's squared error
    floors: np.ndarray  # (groups,), error that no mask can avoid, or that is not worth avoiding


def set_exercises(paths: list[Path], noise: float = NOISE) -> dict[int, list[Exercise]]:
    """By their number of groups."""
    exercises = defaultdict(list)
    for path in paths:
        rng = np.random.default_rng(int(path.stem))
        for take in read_takes(path):
            k = len(take.families)
            if take.lesson is None:
                settings = [(None, np.eye(k, dtype=np.float32), hints(np.zeros((k, len(KINDS))), has_dictionary=True))]
            else:
                settings = _blind_settings(take.lesson, noise, rng)
            for membership, targets, told in settings:
                exercises[len(targets)].append(Exercise(replace(take, lesson=None), membership, targets, told))
    return dict(exercises)


def _blind_settings(lesson: Lesson, noise: float, rng: np.random.Generator) -> list[tuple]:
    k = len(lesson.families)
    jitter = rng.standard_normal(lesson.single.shape) + rng.standard_normal(lesson.single.shape[1])
    features = Features(lesson.single + noise * rng.random() * jitter, lesson.paired / 127, lesson.energies)
    judgement = judge_features(features, k if rng.random() < 0.6 else None)
    settings = []
    if k > 1:
        membership, _ = matched(judgement.cluster(k, rng), lesson)
        settings.append((membership, np.eye(k, dtype=np.float32), hints(judgement.kinds_of(membership))))

    true_kinds = kind_table(lesson.families)
    stems = [0, 1, 2] if rng.random() < 0.45 else [2] if rng.random() < 0.6 else [int(rng.integers(len(STEMS)))]
    is_likely_request = true_kinds[:, stems].any() and k > 2
    if rng.random() < (2 * STEMS_SHARE if is_likely_request else STEMS_SHARE / 2):
        membership = _with_rest(judgement.kinds.T[stems])
        kinds = judgement.kinds_of(membership)
        kinds[:-1] = np.eye(len(KINDS))[stems]
        settings.append((membership, _with_rest(true_kinds.T[stems]), hints(kinds, np.arange(len(kinds)) < len(stems))))
    return settings


def _with_rest(shares_of_named: np.ndarray) -> np.ndarray:
    return np.vstack([shares_of_named, np.maximum(1 - shares_of_named.sum(axis=0), 0)])


def excerpt(exercise: Exercise, frames: int, rng: np.random.Generator) -> Excerpt:
    """At a random time and level, and through a random equaliser."""
    take = exercise.take
    bands, length = take.log_power.shape
    span = (rng.integers(max(length - frames, 0) + 1) + np.arange(frames)) % length
    power = np.exp(take.log_power[:, span], dtype=np.float32)
    gains = take.gains[span]
    masks, modelled = _fitted(take, exercise.membership, span)
    cues = np.zeros((2, bands, frames)) if take.stereo_cues is None else take.stereo_cues[..., span]
    ideal = np.tensordot(exercise.targets, ideal_masks(take.coded_masks[..., span]), 1)

    # An excerpt in which a source rests is judged by that source's usual level.
    sparse = slice(None, None, 8)
    usual_power = np.exp(take.log_power[:, sparse], dtype=np.float32) * take.gains[sparse]
    usual = (ideal_masks(take.coded_masks[..., sparse]) ** 2 * usual_power).sum(axis=1).mean(axis=1)
    residuals = take.residuals[:, span] @ gains
    floors = exercise.targets @ (residuals + 0.005 * frames * usual) + 2e-4 * frames * usual.sum() + 1e-6

    knots = rng.normal(0, 0.5, 6) + rng.normal(0, 0.6)
    colour = np.exp(np.interp(np.log(np.arange(bands) + 8), np.linspace(2, 6, 6), knots))[:, None].astype(np.float32)
    return Excerpt(
        power=fitted_to_network(power * colour),
        modelled=fitted_to_network(modelled / gains * colour),
        stereo_cues=fitted_to_network(cues),
        masks=fitted_to_network(masks),
        hints=exercise.hints,
        ideal_masks=fitted_to_network(ideal),
        weights=fitted_to_network(power * gains),
        floors=floors.astype(np.float32),
    )


def _fitted(take: Take, membership: np.ndarray | None, span: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups' masks, and the power that they model together."""
    if membership is None:
        group_power = np.exp(take.log_group_power[..., span], dtype=np.float32)
        return shares(group_power, known.EXPONENT), group_power.sum(axis=0)
    W = np.exp(take.log_W, dtype=np.float32)
    H = np.exp(take.log_H[:, span], dtype=np.float32)
    group_power = W @ (membership[:, :, None].astype(np.float32) * H)
    return shares(group_power), group_power.sum(axis=0)
