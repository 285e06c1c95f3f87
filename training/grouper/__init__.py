"""Training the grouper."""

from pathlib import Path

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from audiosep.separation.grouping.grouper import Judgement

from ..examples import Lesson, example_paths, read_takes
from ..loop import export, train
from ..material import Material
from .network import Grouper, Outputs
from .objective import Batch, objective

STEPS = 10_000
SCENES = 8  # in a batch
TOLD_SHARE = 0.5  # of the scenes come with their number of sources
NOISE = 0.15  # on the features, so that it leans on none too much


def train_grouper(material: Material, held_out: Material, path: Path, steps: int = STEPS) -> None:
    scenes = _read_lessons(material)
    validation = _read_lessons(held_out)
    example = Batch.of(scenes[:1], np.ones(1))
    torch.manual_seed(0)
    network = Grouper(example.single.shape[-1], example.paired.shape[-1])

    def losses(rng: np.random.Generator) -> dict[str, torch.Tensor]:
        chosen = [scenes[index] for index in rng.integers(len(scenes), size=SCENES)]
        batch = Batch.of(chosen, rng.random(SCENES) < TOLD_SHARE)
        # Noise that a take's components share stands for other instruments and studios.
        noise = torch.randn_like(batch.single) + torch.randn_like(batch.single[:, :1])
        return objective(_run(network, batch._replace(single=batch.single + NOISE * noise)), batch)

    checkpoint = material.work / "grouper.pt"
    train(
        network, losses, lambda: _scores(network, validation), steps=steps, rate=3e-3, decay=0.15, checkpoint=checkpoint
    )
    inputs = {name: getattr(example, name)[:1].float() for name in ("single", "paired", "energies", "count")}
    components = (None, "components")
    axes = {"single": components, "paired": (*components, "components"), "energies": components, "count": ()}
    export(network, inputs, axes, path)


def matched(membership: np.ndarray, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
    """The groups in the order of the sources that they suit best, and each one's SI-SDR in dB."""
    group_energies = np.einsum("gc,cd,gd->g", membership, lesson.products, membership, optimize=True)
    explained = (lesson.overlaps @ membership.T) ** 2 / (np.outer(lesson.source_energies, group_energies) + 1e-20)
    explained = explained.clip(1e-4, 0.9999)
    scores = 10 * np.log10(explained / (1 - explained))
    sources, groups = linear_sum_assignment(scores, maximize=True)
    return membership[groups], scores[sources, groups]


def _read_lessons(material: Material) -> list[list[Lesson]]:
    scenes = ([take.lesson for take in read_takes(path) if take.lesson] for path in example_paths(material))
    return [lessons for lessons in scenes if lessons]


def _run(network: Grouper, batch: Batch) -> Outputs:
    with torch.autocast("cpu", torch.bfloat16):
        return network(batch.single, batch.paired, batch.energies, batch.count)


def _scores(network: Grouper, scenes: list[list[Lesson]]) -> str:
    """The mean SI-SDR after grouping as audiosep does, and how often the count is right."""
    scores = []
    counted = []
    for lesson, *_ in scenes:
        k = len(lesson.families)
        outputs = _run(network, Batch.of([[lesson], [lesson]], np.array([True, False])))
        counted.append(outputs.counts[1].argmax() + 1 == k)
        if k > 1:
            judgement = Judgement(lesson.energies, *(output[0].numpy() for output in outputs))
            scores.append(matched(judgement.cluster(k, np.random.default_rng(0)), lesson)[1].mean())
    return f"{np.mean(scores):.2f} dB, {np.mean(counted):.0%} counted"
