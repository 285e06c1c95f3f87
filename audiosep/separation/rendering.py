"""The second pass: from a model and its recording to the sources, block by block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..compute.threads import parallel_stream
from ..io import Recording
from ..signal.blocks import MARGIN, Block, Columns, block_runs, read_blocks
from .learning import images
from .model import Model

_Masked = tuple[np.ndarray, np.ndarray]  # a layer's spectra, and a mask on its bands


@dataclass(eq=False)
class Overview:
    """What a pass leaves to draw and to report. Its size does not depend on the recording's length."""

    power: np.ndarray  # (sources, bands, columns)
    activations: np.ndarray  # (components, columns): each one's share of the power
    seconds: np.ndarray  # the columns' edges
    energy: np.ndarray  # (sources,)

    @property
    def shares(self) -> np.ndarray:
        return self.energy / (self.energy.sum() or 1)

    @property
    def mixture(self) -> np.ndarray:
        """Masks that add up to one make magnitudes add up."""
        return np.sqrt(self.power).sum(axis=0) ** 2

    @property
    def energies(self) -> np.ndarray:
        """Each component's."""
        return self.activations.sum(axis=1, dtype=float)


class _Piece(NamedTuple):
    audio: np.ndarray
    frames: range
    power: np.ndarray
    activations: np.ndarray


class Rendering:
    """Iterate over it for the sources, in blocks of (sources, channels, samples). That makes `overview`."""

    overview: Overview

    def __init__(self, model: Model, recording: Recording, progress: Callable[[float], object] | None = None) -> None:
        self.model, self.recording, self._progress = model, recording, progress
        self._columns = Columns(recording, model.framing)

    def __iter__(self) -> Iterator[np.ndarray]:
        model, recording, columns = self.model, self.recording, self._columns
        self.overview = Overview(
            columns.zeros(len(model.names), len(model.bands)),
            columns.zeros(model.templates.shape[1]),
            columns.seconds,
            np.zeros(len(model.names)),
        )
        for audio in model.framing.join(self._pieces(), recording.length):
            self.overview.energy += np.einsum("sct,sct->s", audio, audio)
            yield recording.at_own_level(audio)

    def arranged(self, by_loudness: bool) -> tuple[Model, Overview, list[int]]:
        """After a pass: the model and overview with the sources in their final order, and that order."""
        overview = self.overview
        order = np.argsort(-overview.energy * by_loudness, kind="stable").tolist()
        return (
            self.model.reordered(order),
            replace(overview, power=overview.power[order], energy=overview.energy[order]),
            order,
        )

    def _pieces(self) -> Iterator[np.ndarray]:
        runs = block_runs(self.recording, self.model.framing, margin=MARGIN)
        blocks = read_blocks(self.recording, self.model.framing, runs)
        for done, piece in enumerate(parallel_stream(self._render, blocks), 1):
            self._columns.add(self.overview.power, piece.frames, piece.power)
            self._columns.add(self.overview.activations, piece.frames, piece.activations)
            yield piece.audio
            if self._progress:
                self._progress(done / len(runs))

    def _render(self, block: Block) -> _Piece:
        model, own = self.model, block.own
        power = np.zeros((len(model.names), len(model.bands), len(block.frames)), np.float32)
        pieces: list[list[_Masked]] = [[] for _ in power]
        activations = []
        for layer, routes, image in zip(model.layers, model.routes, images(block, model.directions), strict=True):
            layer_power = model.bands.power(image)
            masks, H = layer.masks(layer_power)
            activations.append(layer.banks[0].loudness(layer_power[:, own], H[:, own]))
            for source, mask in layer.routed(masks, H, routes).items():
                pieces[source].append((image[:, own], mask[:, own]))
                power[source] += mask[:, own] ** 2 * layer_power[:, own]
        audio = self._synthesise(block, pieces, np.argsort(power.sum(axis=(1, 2))))
        return _Piece(audio, block.frames, power, np.vstack(activations))

    def _synthesise(self, block: Block, pieces: list[list[_Masked]], quietest_first: np.ndarray) -> np.ndarray:
        """The loudest source is what the others leave, which spares it a transform."""
        (*others, loudest), mixture, bands = quietest_first, block.resynthesised(), self.model.bands
        audio = np.empty((len(pieces), *mixture.shape), np.float32)
        audio[loudest] = mixture
        for source in others:
            spectra = [image if mask.min() == 1 else image * bands.spread(mask) for image, mask in pieces[source]]
            audio[source] = block.framing.synthesise(sum(spectra[1:], spectra[0])) if spectra else 0
            audio[loudest] -= audio[source]
        return audio
