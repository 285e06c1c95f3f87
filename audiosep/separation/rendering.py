"""The second pass: from a model and its recording to the sources, block by block."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import BLOCK_POINTS, FEWEST_FRAMES, MARGIN, Block, Columns, block_runs, read_blocks
from . import refinement
from .analysis import Analysis, LayerAnalysis, analyse
from .layer import routed
from .model import Model
from .overview import Overview
from .progress import Progress, reported

PIECE_SAMPLES = 4 << 20  # over all sources and channels: past this, blocks are shorter than is efficient


class Rendered(NamedTuple):
    """The model and overview have the sources in their final order. Source i was rendered as order[i]."""

    model: Model
    overview: Overview
    order: list[int]


def render(
    model: Model,
    recording: Recording,
    keep: Callable[[Rendering], object],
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


class Piece(NamedTuple):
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
        runs, margin = plan_blocks(self.model, self.recording)
        blocks = read_blocks(self.recording, self.model.framing, runs, margin)
        for piece in reported(parallel_stream(self._render, blocks), len(runs), self._progress):
            self._columns.add(self.overview.power, piece.frames, piece.power)
            for first, envelopes in piece.envelopes.items():
                self._columns.add(self.overview.activations[first : first + len(envelopes)], piece.frames, envelopes)
            yield piece.audio

    def _render(self, block: Block) -> Piece:
        return render_block(self.model, analyse(self.model, block))


def plan_blocks(model: Model, recording: Recording) -> tuple[list[range], int]:
    """The runs of frames, each within one passage, and the context that they need."""
    frame_points = recording.channels * model.framing.bins
    groups = max(len(layer.membership) for layer in model.layers)
    context = model.places.context(model.framing, recording.channels, groups)
    margin = max(MARGIN, context.margin)
    points = BLOCK_POINTS
    wanted = context.frames
    if refined := [len(layer.membership) for layer in model.layers if layer.refinement]:
        margin = max(margin, refinement.MARGIN)
        frames = min(refinement.GROUP_FRAMES // max(refined), refinement.MOST_FRAMES)
        points = min(frames * frame_points, BLOCK_POINTS)
        wanted = min(wanted, 2 * frames)
    points = max(points, wanted * frame_points)
    frame_samples = len(model.names) * recording.channels * model.framing.hop_length
    fewest = min(max(PIECE_SAMPLES // frame_samples, MARGIN), FEWEST_FRAMES)
    by_passage = (block_runs(recording, model.framing, points, margin, frames, fewest) for frames in model.passages)
    return list(chain(*by_passage)), margin


def render_block(model: Model, analysis: Analysis) -> Piece:
    """The `analysis` may be that of a model with another routing."""
    block = analysis.block
    own = block.own
    power = np.zeros((len(model.names), len(model.bands), len(block.frames)), np.float32)
    parts: list[list[_Masked]] = [[] for _ in model.names]
    envelopes = {}
    for analysed, sharpened in zip(analysis.layers, analysis.sharpened, strict=True):
        envelopes[model.first_components[analysed.layer]] = analysed.split.envelopes[:, own]
        for part, part_power, masks in _parts(model, analysed, sharpened):
            for source, mask in masks.items():
                parts[source].append(_Masked(part[:, own], mask[:, own]))
                power[source] += mask[:, own] ** 2 * part_power[:, own]
    rest = model.layers[0].routing.of_groups[-1]
    order = np.argsort(power.sum(axis=(1, 2))).tolist()
    if model.marks:  # rounding errors would break the silence outside them
        order.sort(key=lambda source: source == rest)
    audio = _synthesise(block, model.bands, parts, order)
    audio[rest] += block.resynthesised_offset()
    return Piece(block.frames, audio, power, envelopes)


def _parts(model: Model, analysed: LayerAnalysis, sharpened: np.ndarray | None) -> list[_Part]:
    """A place's whole image, or each group's `sharpened` one. Where a group's gate is shut, the open ones share it."""
    split = analysed.split
    portions = model.layers[analysed.layer].portions(split.activations, split.groups)
    masks = routed(split.masks, portions)
    if sharpened is None:
        return [_Part(analysed.image, analysed.power, masks)]
    parts = []
    for image, own, is_open in zip(sharpened, portions, split.is_open, strict=True):
        if not is_open.all():
            own = {source: np.where(is_open, own.get(source, 0), mask) for source, mask in masks.items()}
        parts.append(_Part(image, model.bands.power(image), own))
    return parts


def _synthesise(block: Block, bands: Bands, parts: list[list[_Masked]], order: list[int]) -> np.ndarray:
    """The last source in `order`, as a rule the loudest, is what the others leave. That spares it a transform."""
    *others, last = order
    mixture = block.resynthesised()
    audio = np.zeros((len(parts), *mixture.shape), np.float32)
    audio[last] = mixture
    for source in others:
        if parts[source]:
            first, *more = (image if mask.min() == 1 else image * bands.spread(mask) for image, mask in parts[source])
            audio[source] = block.framing.synthesise(sum(more, first))
            audio[last] -= audio[source]
    return audio
