"""Training the refiner, on the groups that the shipped grouper makes."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..examples import example_paths
from ..loop import export, train
from ..material import Material
from .exercises import Excerpt, Exercise, excerpt, set_exercises
from .network import Refiner

STEPS = 20_000
FRAMES = 72
BATCHES = 2  # in a step; each has one number of groups
GROUPS = 8  # in a batch, about
VALIDATED = 120
DETAIL = 0.25  # the weight of an error in which quiet points count for more, as they do to the ear


def train_refiner(material: Material, held_out: Material, path: Path, steps: int = STEPS) -> None:
    exercises = set_exercises(example_paths(material))
    validation = set_exercises(example_paths(held_out)[:VALIDATED], noise=0)
    sizes = list(exercises)
    odds = np.array([len(exercises[size]) * size**0.5 for size in sizes])
    torch.manual_seed(0)
    network = Refiner()

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        gains = []
        for size in rng.choice(sizes, BATCHES, p=odds / odds.sum()):
            chosen = rng.integers(len(exercises[size]), size=max(round(GROUPS / size), 1))
            gains.append(_gains(network, _batch([exercises[size][index] for index in chosen], FRAMES, rng)))
        overall, detail = torch.cat(gains).mean(dim=0)
        return {"error": -overall, "detail": -DETAIL * detail}

    checkpoint = material.work / "refiner.pt"
    train(
        network, losses, lambda: _scores(network, validation), steps=steps, rate=2e-3, decay=0.05, checkpoint=checkpoint
    )
    export_refiner(network, _batch(validation[2][:1], FRAMES, np.random.default_rng(0)), path)


def export_refiner(network: Refiner, example: Excerpt, path: Path) -> None:
    axes = {
        "power": (None, None, "frames"),
        "modelled": (None, None, "frames"),
        "stereo_cues": (None, None, None, "frames"),
        "masks": (None, "groups", None, "frames"),
        "hints": (None, "groups"),
    }
    export(network, {name: getattr(example, name) for name in axes}, axes, path)


def _batch(exercises: list[Exercise], frames: int, rng: np.random.Generator) -> Excerpt:
    excerpts = [excerpt(exercise, frames, rng) for exercise in exercises]
    return Excerpt(*(torch.from_numpy(np.stack(column)) for column in zip(*excerpts, strict=True)))


def _gains(network: Refiner, batch: Excerpt) -> Tensor:
    """The dB by which refining lowers the error, (batch, 2): overall, and in detail."""
    with torch.autocast("cpu", torch.bfloat16):
        refined = network(batch.power, batch.modelled, batch.stereo_cues, batch.masks, batch.hints)
    compressed = batch.weights**0.4
    weights = torch.stack([batch.weights, compressed], dim=3).flatten(1, 2)
    floors = torch.stack([batch.floors, 0.01 * compressed.sum(dim=(1, 2))[:, None].expand_as(batch.floors) + 1e-6], 2)

    def errors(masks: Tensor) -> Tensor:
        return 10 * torch.log10((masks - batch.ideal_masks).square().flatten(2) @ weights + floors).mean(dim=1)

    return errors(batch.masks) - errors(refined)


def _scores(network: Refiner, exercises: dict[int, list[Exercise]]) -> str:
    gains: dict[str, list[float]] = {"blind": [], "stems": [], "dictionaries": []}
    rng = np.random.default_rng(0)
    for exercise in (exercise for size in exercises for exercise in exercises[size]):
        is_stem, has_dictionary = exercise.hints[0, -2:]
        task = "dictionaries" if has_dictionary else "stems" if is_stem else "blind"
        gains[task].append(_gains(network, _batch([exercise], 2 * FRAMES, rng))[0, 0].item())
    return ", ".join(f"{task} {np.mean(values):+.2f} dB" for task, values in gains.items())
