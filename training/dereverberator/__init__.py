"""Training the post-filter that follows the prediction of late reverberation."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from audiosep.spatial.reverberation.post_filter import BANDS

from ..loop import export, train
from ..material import Material
from .lessons import CHOICES, KINDS, Lesson, Teacher
from .network import PostFilter

STEPS = 24_000
LESSONS = 3600
HELD_OUT = 10  # one talker in so many, and as many times fewer lessons
BATCH = 10
FRAMES = 128
GOOD_ENOUGH = 1e-2  # an error, relative to what is wanted
COMPRESSION = 0.2  # of power, in an error in which quiet points count for more, as they do to the ear
DETAIL = 0.7  # the weight of that error
EVERY_BAND = torch.arange(len(BANDS), dtype=torch.float32)[None]


def train_dereverberator(material: Material, held_out: Material, speech: Path, path: Path) -> None:
    talkers = sorted(speech.glob("*.flac"))
    teacher = Teacher(material, [talker for index, talker in enumerate(talkers) if index % HELD_OUT])
    examiner = Teacher(held_out, talkers[::HELD_OUT])
    lessons = [teacher.lesson(seed)[1] for seed in material.seeds(LESSONS)]
    exams = [examiner.lesson(seed) for seed in held_out.seeds(LESSONS // HELD_OUT)]
    torch.manual_seed(0)
    network = PostFilter()

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        batch = _batch([lessons[index] for index in rng.integers(len(lessons), size=BATCH)], rng)
        overall, detail = _errors(network, batch)
        return {"error": overall.mean(), "detail": DETAIL * detail.mean()}

    def validate() -> str:
        overall, _ = _errors(network, _batch([lesson for _, lesson in exams], np.random.default_rng(0)))
        kinds = np.array([kind for kind, _ in exams])
        return ", ".join(f"{kind} {overall[kinds == kind].mean():.2f} dB" for kind in KINDS)

    checkpoint = material.work / "dereverberator.pt"
    train(network, losses, validate, steps=STEPS, rate=4e-3, decay=0.05, checkpoint=checkpoint)
    example = _batch(lessons[:1], np.random.default_rng(0))
    inputs = {"of_bands": example.of_bands, "of_bins": example.of_bins, "band_of_bin": EVERY_BAND}
    axes = {"of_bands": (None, None, None, "frames"), "of_bins": (None, None, "bins", "frames")}
    export(network, inputs, axes | {"band_of_bin": (None, "bins")}, path)


def _batch(lessons: list[Lesson], rng: np.random.Generator) -> Lesson:
    """Tensors that hold an excerpt of each lesson, with one bin of every band."""
    excerpts = []
    for of_bands, *of_bins in lessons:
        start = rng.integers(of_bands.shape[-1] - FRAMES)
        frames = slice(start, start + FRAMES)
        bins = np.arange(len(BANDS)) + len(BANDS) * rng.integers(CHOICES, size=len(BANDS))
        excerpts.append([of_bands[..., frames], *(array[:, bins, frames] for array in of_bins)])
    return Lesson(*(torch.from_numpy(np.stack(column)).float() for column in zip(*excerpts, strict=True)))


def _errors(network: PostFilter, batch: Lesson) -> tuple[Tensor, Tensor]:
    """Of each excerpt, in dB under what is wanted: that of its spectra, and that of their compressed magnitudes."""
    taken, gains = network(batch.of_bands, batch.of_bins, EVERY_BAND)
    output = (batch.heard - taken[:, None] * batch.late) * gains[:, None]
    widths = torch.tensor(BANDS.widths, dtype=torch.float32)

    def decibels(error: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
        error, wanted = (part.square().sum(dim=1).mean(dim=2) @ weights for part in (error, wanted))
        return 10 * torch.log10(error / (wanted + 1) + GOOD_ENOUGH)

    def compressed(spectra: Tensor) -> Tensor:
        return (spectra.square().sum(dim=1, keepdim=True) + 1e-5) ** COMPRESSION

    loudness = compressed(batch.wanted)
    overall = decibels(output - batch.wanted, batch.wanted, widths)
    return overall, decibels(compressed(output) - loudness, loudness, widths.sqrt())
