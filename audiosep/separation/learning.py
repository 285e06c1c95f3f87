"""The first pass: from a recording to its model."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..compute.threads import parallel_stream
from ..dictionaries.dictionary import Dictionary
from ..errors import InputError
from ..io import Recording
from ..io.names import check_names
from ..signal.bands import Bands
from ..signal.blocks import Block, read_blocks
from ..signal.stft import Framing
from ..spatial.directions import Directions, find_directions, salient_points
from . import blind, known
from .layer import Layer
from .model import REST, Model
from .sampling import Sample, sample_runs
from .settings import Settings

MAX_FRAME = 1 << 22  # samples in one, over all channels
MOST_CHANNELS = 8  # that are told apart; more are pooled with their neighbours
GLANCE = 1024  # frames
# A layer that is one source needs no masks. Its components serve only to draw and to regroup.
LONE_RANK, LONE_ITERATIONS = 4, 4


def source_names(settings: Settings, dictionaries: Mapping[str, Dictionary]) -> tuple[str, ...]:
    if not isinstance(dictionaries, Mapping) or not all(isinstance(d, Dictionary) for d in dictionaries.values()):
        raise InputError("dictionaries must map names to what learn() returns, as in {'bird': bird}")
    unknown = range(1, settings.source_count(len(dictionaries)) - len(dictionaries) + 1)
    if not dictionaries:
        return tuple(f"source_{number}" for number in unknown)
    return check_names([*dictionaries, *(f"{REST}_{number}" if len(unknown) > 1 else REST for number in unknown)])


def learn_model(recording: Recording, settings: Settings, dictionaries: Mapping[str, Dictionary]) -> Model:
    names, framing, sr = source_names(settings, dictionaries), settings.framing(recording.sr), recording.sr
    if recording.channels * framing.n_fft > MAX_FRAME:
        most = MAX_FRAME // recording.channels
        raise InputError(f"n_fft is {framing.n_fft}, with {recording.channels} channels: give at most {most}")
    bands = Bands.widening(framing, sr, known.RESOLUTION if dictionaries else blind.RESOLUTION)
    runs = sample_runs(recording, framing)
    spatial = recording.channels == 2 and len(names) > 1 and not dictionaries and not settings.rank
    directions = _directions(recording, framing, runs) if spatial else None
    if directions and len(directions) >= len(names):  # timbre has nothing left to separate
        runs = _thinned(runs, GLANCE)
    power, frame_rate = read_power(recording, framing, bands, runs, directions), sr / framing.hop_length
    if directions:
        samples = [Sample(image, bands, frame_rate) for image in power]
    else:
        samples = [Sample(power.sum(axis=0), bands, frame_rate, power if len(power) > 1 else None)]
    owners = _allot(power, directions.nearness(framing.n_fft), len(names)) if directions else [list(range(len(names)))]
    if dictionaries:
        layers = [known.learn_known(samples[0], list(dictionaries.values()), len(names), settings)]
    else:
        layers = [_blind_layer(sample, len(sources), settings) for sample, sources in zip(samples, owners, strict=True)]
    routes = [np.tile(np.c_[sources], layer.banks[0].rank) for sources, layer in zip(owners, layers, strict=True)]
    return Model(sr, framing, bands, directions, tuple(layers), tuple(routes), names)


def read_power(
    recording: Recording, framing: Framing, bands: Bands, runs: list[range], directions: Directions | None
) -> np.ndarray:
    """(parts, bands, frames) that add up to the channels' mean: by direction, or else by channel."""

    def powers(block: Block) -> np.ndarray:
        spectra = images(block, directions)
        parts = spectra if directions else np.array_split(spectra[0], min(recording.channels, MOST_CHANNELS))
        return np.stack([bands.power(part) * (len(part) / recording.channels) for part in parts])

    return np.concatenate(list(parallel_stream(powers, read_blocks(recording, framing, runs, margin=0))), axis=-1)


def images(block: Block, directions: Directions | None) -> np.ndarray:
    """A block's spectra by layer, (layers, channels, frames, bins)."""
    if directions is None:
        return block.spectra()[None]
    from ..spatial.stereo_filter import split_by_direction

    return split_by_direction(block.spectra(), directions, block.framing.n_fft)


def _thinned(runs: list[range], frames: int) -> list[range]:
    """The start of every run, to about this many frames in all."""
    fraction = frames / sum(map(len, runs))
    return [run[: math.ceil(len(run) * fraction)] for run in runs]


def _directions(recording: Recording, framing: Framing, runs: list[range]) -> Directions | None:
    runs = _thinned(runs, 2 * GLANCE)
    frames = sum(map(len, runs))
    blocks = read_blocks(recording, framing, runs, margin=0)
    found = parallel_stream(lambda block: salient_points(block.spectra(), len(block.frames) / frames), blocks)
    bins, balance, cross = (np.concatenate(arrays, axis=-1) for arrays in zip(*found, strict=True))
    return find_directions(bins, balance, cross, framing.n_fft, recording.sr)


def _allot(power: np.ndarray, nearness: np.ndarray, k: int) -> list[list[int]]:
    """Each direction's sources. Spare ones go to the strongest; if they run out, weak directions join a neighbour."""
    strength = (power**0.8).sum(axis=(1, 2), dtype=float)  # energy alone would overrate the bass
    leaders = np.argsort(-strength)[:k]
    nearness = nearness[:, leaders]
    nearness[leaders, np.arange(len(leaders))] = np.inf
    owners = [[source] for source in nearness.argmax(axis=1).tolist()]
    for source in range(len(leaders), k):
        owners[int(np.argmax(strength / [len(sources) for sources in owners]))].append(source)
    return owners


def _blind_layer(sample: Sample, k: int, settings: Settings) -> Layer:
    if k > 1 or settings.rank:
        return blind.learn_blind(sample, k, settings)
    layer = blind.learn_blind(sample, 1, replace(settings, rank=LONE_RANK))
    return replace(layer, banks=tuple(replace(bank, iterations=LONE_ITERATIONS) for bank in layer.banks))
