"""Training the denoiser: its speech templates, and then the network that polishes their masks."""

from collections import deque
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import audiosep
from audiosep.denoising.factors import SPEECH_TEMPLATES, normalised, speech_templates
from audiosep.denoising.network import blank_memory

from ..loop import export, train
from ..material import Material
from .dice import Dice
from .mixtures import Example, mixture
from .network import Denoiser
from .objective import objective, waveform_error
from .sounds import ANALYSIS, LOOPS, Sounds

STEPS = 22_400
BATCH = 8
FRESH = 2  # new examples in a step; making one takes nearly as long as learning from it
POOL = 300  # recent ones, from which a batch is drawn
VALIDATED = 96
SPEECH_RANK = 48
TEMPLATE_CLIPS = 400


def train_denoiser(
    material: Material, held_out: Material, voices: list[Path], path: Path, steps: int = STEPS, loops: int = LOOPS
) -> None:
    """`voices` are more files of clean speech. The templates go beside the network."""
    sounds = Sounds(material, voices, Dice(0), loops)
    np.save(path.with_name(SPEECH_TEMPLATES.name), _learn_templates(sounds))
    speech_templates.cache_clear()
    unheard = Sounds(held_out, [], Dice(1), max(loops // 8, 1))
    validation = _batch([mixture(unheard) for _ in range(min(VALIDATED, loops))])
    pool = deque((mixture(sounds) for _ in range(min(POOL, steps * BATCH))), POOL)
    torch.manual_seed(0)
    network = Denoiser(validation.cells.shape[-1], validation.hints.shape[-1])

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        sounds.dice = Dice(rng.integers(2**62))
        pool.extend(mixture(sounds) for _ in range(FRESH))
        batch = _batch([pool[index] for index in rng.choice(len(pool), BATCH, replace=False)])
        return objective(*_run(network.train(), batch), batch)

    checkpoint = material.work / "denoiser.pt"
    train(
        network,
        losses,
        lambda: _scores(network, validation),
        steps=steps,
        rate=2.5e-3,
        decay=0.05,
        checkpoint=checkpoint,
    )
    export_denoiser(network, path)


def export_denoiser(network: Denoiser, path: Path) -> None:
    cues, hints = network.stem.shape[-1], network.hint.in_features
    inputs = {"cells": torch.zeros(3, 2, len(ANALYSIS.bands), cues), "hints": torch.zeros(2, hints), **_memory(2)}
    axes = {
        "cells": ("frames", "signals"),
        "hints": ("signals",),
        "region_memory": (None, None, "regions"),
        "frame_memory": (None, None, "signals"),
    }
    export(network, inputs, axes, path)


def _learn_templates(sounds: Sounds) -> np.ndarray:
    spectra = np.vstack([sounds.speech(200, "studio speech")[::5] for _ in range(TEMPLATE_CLIPS)])
    V = ANALYSIS.pooled(spectra[None]) + 1e-4
    V /= np.sqrt(V.sum(axis=1, keepdims=True))  # so that quiet frames count, too
    return normalised(audiosep.factorize(V.T, SPEECH_RANK, "kl", init="kmeans", solver="gentle", max_iter=20).W.T)


def _batch(examples: list[Example]) -> Example:
    return Example(*(torch.from_numpy(np.stack(column)) for column in zip(*examples, strict=True)))


def _memory(signals: int) -> dict[str, Tensor]:
    return {name: torch.from_numpy(states) for name, states in blank_memory(signals).items()}


def _run(network: Denoiser, batch: Example) -> tuple[Tensor, ...]:
    cells = batch.cells.transpose(0, 1).to(torch.bfloat16, memory_format=torch.contiguous_format)
    with torch.autocast("cpu", torch.bfloat16):
        return network(cells, batch.hints, **_memory(len(batch.hints)))[:3]


def _scores(network: Denoiser, batch: Example) -> str:
    """By how much the wanted gain lowers the error in noisy talks, and how often talk is told from the rest."""
    wanted, _, talk = _run(network.eval(), batch)
    before = waveform_error(torch.ones(()), batch)[:, 0]
    after = waveform_error(wanted.transpose(0, 1).sigmoid()[:, None], batch)[:, 0]
    is_noisy_talk = (batch.importance[:, 0] == 1) & (before > -15)
    is_right = (talk[..., 0].T > 0) == (batch.is_talk > 0)
    return (
        f"{(before - after)[is_noisy_talk].mean():+.2f} dB, {is_right[batch.is_judged > 0].float().mean():.1%} judged"
    )
