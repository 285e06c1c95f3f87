"""What a model makes of a block, up to its groups' masks: the slow half of rendering, which no regrouping changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..signal.blocks import Block
from .layer import Split
from .model import Model
from .spectrogram import Spectrogram


class LayerAnalysis(NamedTuple):
    layer: int
    image: np.ndarray  # of its place, (channels, frames, bins)
    power: np.ndarray  # (bands, frames)
    split: Split


@dataclass(frozen=True, eq=False)
class Analysis:
    model: Model
    block: Block
    layers: list[LayerAnalysis]  # those that sound in the block

    @cached_property
    def sharpened(self) -> list[np.ndarray | None]:
        """For each of `layers`, its groups' images, where the spatial model can improve on timbre's masks."""
        return [self.model.places.sharpened(self.block, part.split.masks, self.model.bands) for part in self.layers]


def analyse(model: Model, block: Block) -> Analysis:
    """`block` must lie within one passage."""
    if model.is_steadied:
        block = block.steadied()
    images = model.places.images(block)
    layers = []
    for index, layer in enumerate(model.layers):
        if block.frames.start in layer.frames:
            image = images[layer.place]
            spectrogram = Spectrogram.of(image, model.bands, with_channels=layer.refinement is not None)
            layers.append(LayerAnalysis(index, image, spectrogram.power, layer.split(spectrogram, block.with_context)))
    return Analysis(model, block, layers)
