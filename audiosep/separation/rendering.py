"""The second pass: from a model and its recording to the sources, block by block."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.blocks import BLOCK_POINTS, MARGIN, Block, Columns, block_runs, read_blocks
from . import refinement
from .layer import Split
from .model import Model
from .overview import Overview
from .progress import Progress, reported
from .spectrogram import Spectrogram


class Rendered(NamedTuple):
    """The model and overview have the sources in their final order. Source i was rendered as order[i]."""

    model: Model
    overview: Overview
    order: list[int]


def render(
    model: Model,
    recording: Recording,
    keep: Callable[["Rendering"], object],
    *,
    loudest_first: bool = False,
    progress: Progress = None,
) -> Rendered:
    """Make the sources for `keep`, which goes through them at least once, and then put them in order."""
    rendering = Rendering(model, recording, progress)
    keep(rendering)
    overview = rendering.overview
    order = list(range(len(model.names)))
    if loudest_first:
        order.sort(key=lambda source: -overview.source_energies[source])
    return Rendered(model.reordered(order), overview.reordered(order), order)


class _Masked(NamedTuple):
    image: np.ndarray  # (channels, frames, bins)
    mask: np.ndarray  # (bands, frames)


class _Part(NamedTuple):
    image: np.ndarray  # (channels, frames, bins)
    power: np.ndarray  # (bands, frames)
    masks: dict[int, np.ndarray]  # that share it out, by source


class _Piece(NamedTuple):
    frames: range
    audio: np.ndarray  # (sources, channels, samples)
    power: np.ndarray  # (sources, bands, frames)
    envelopes: dict[int, np.ndarray]  # (components, frames), by the number of a layer's first component


class Rendering:
    """Iterate over it for the sources, in blocks of (sources, channels, samples). That makes `overview`."""

    overview: Overview

    def __init__(self, model: Model, recording: Recording, progress: Progress) -> None:
        self.model = model
        self.recording = recording
        self._progress = progress
        self._columns = Columns(recording, model.framing)

    def __iter__(self) -> Iterator[np.ndarray]:
        model = self.model
        self.overview = Overview(
            power=self._columns.zeros(len(model.names), len(model.bands)),
            activations=self._columns.zeros(model.first_components[-1]),
            seconds=self._columns.seconds,
            source_energies=np.zeros(len(model.names)),
        )
        for audio in model.framing.join(self._pieces(), self.recording.length):
            self.overview.source_energies += np.einsum("sct,sct->s", audio, audio)
            yield self.recording.at_own_level(audio)

    def _pieces(self) -> Iterator[np.ndarray]:
        runs, margin = self._plan_blocks()
        blocks = read_blocks(self.recording, self.model.framing, runs, margin)
        for piece in reported(parallel_stream(self._render, blocks), len(runs), self._progress):
            self._columns.add(self.overview.power, piece.frames, piece.power)
            for first, envelopes in piece.envelopes.items():
                self._columns.add(self.overview.activations[first : first + len(envelopes)], piece.frames, envelopes)
            yield piece.audio

    def _plan_blocks(self) -> tuple[list[range], int]:
        """The runs of frames, each within one passage, and the context that they need."""
        model = self.model
        frame_points = self.recording.channels * model.framing.bins
        groups = max(len(layer.membership) for layer in model.layers)
        context = model.places.context(model.framing, self.recording.channels, groups)
        margin = max(MARGIN, context.margin)
        points = BLOCK_POINTS
        wanted = context.frames
        if refined := [len(layer.membership) for layer in model.layers if layer.refinement]:
            margin = max(margin, refinement.MARGIN)
            frames = min(refinement.GROUP_FRAMES // max(refined), refinement.MOST_FRAMES)
            points = min(frames * frame_points, 2 * BLOCK_POINTS)
            wanted = min(wanted, 2 * frames)
        points = max(points, wanted * frame_points)
        by_passage = (block_runs(self.recording, model.framing, points, margin, frames) for frames in model.passages)
        return list(chain(*by_passage)), margin

    def _render(self, block: Block) -> _Piece:
        model = self.model
        if model.is_steadied:
            block = block.steadied()
        own = block.own
        images = model.places.images(block)
        power = np.zeros((len(model.names), len(model.bands), len(block.frames)), np.float32)
        parts: list[list[_Masked]] = [[] for _ in model.names]
        envelopes = {}
        for layer, first_component in zip(model.layers, model.first_components, strict=False):
            if block.frames.start not in layer.frames:
                continue
            image = images[layer.place]
            spectrogram = Spectrogram.of(image, model.bands, with_channels=layer.refinement is not None)
            split = layer.split(spectrogram, block.with_context)
            envelopes[first_component] = split.envelopes[:, own]
            for part, part_power, masks in self._parts(block, image, spectrogram.power, split):
                for source, mask in masks.items():
                    parts[source].append(_Masked(part[:, own], mask[:, own]))
                    power[source] += mask[:, own] ** 2 * part_power[:, own]
        rest = model.layers[0].routing.of_groups[-1]
        order = np.argsort(power.sum(axis=(1, 2))).tolist()
        if model.marks:  # rounding errors would break the silence outside them
            order.sort(key=lambda source: source == rest)
        audio = self._synthesise(block, parts, order)
        audio[rest] += block.resynthesised_offset()
        return _Piece(block.frames, audio, power, envelopes)

    def _parts(self, block: Block, image: np.ndarray, power: np.ndarray, split: Split) -> list[_Part]:
        """A place's whole image, or each group's where the spatial model can improve on timbre's masks."""
        bands = self.model.bands
        sharpened = self.model.places.sharpened(block, split.group_masks, bands)
        if sharpened is None:
            return [_Part(image, power, split.masks)]
        return [_Part(group, bands.power(group), split.within_gate(index)) for index, group in enumerate(sharpened)]

    def _synthesise(self, block: Block, parts: list[list[_Masked]], order: list[int]) -> np.ndarray:
        """The last source in `order`, as a rule the loudest, is what the others leave. That spares it a transform."""
        *others, last = order
        mixture = block.resynthesised()
        audio = np.zeros((len(parts), *mixture.shape), np.float32)
        audio[last] = mixture
        for source in others:
            if parts[source]:
                first, *more = map(self._apply, parts[source])
                audio[source] = block.framing.synthesise(sum(more, first))
                audio[last] -= audio[source]
        return audio

    def _apply(self, masked: _Masked) -> np.ndarray:
        return masked.image if masked.mask.min() == 1 else masked.image * self.model.bands.spread(masked.mask)
