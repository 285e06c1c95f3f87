"""The first pass, from a recording to its model: sample, find places, fit, group."""

import numpy as np

from ..errors import InputError
from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import thinned
from ..spatial import Evidence, Nowhere, find_places
from .bank import Bank
from .fitting import blind, known
from .grouping import Components, Grouping, by_timbre
from .layer import Layer
from .model import Model
from .request import Request
from .routing import Routing
from .sampling import Sample, read_samples, sample_runs

MAX_FRAME = 1 << 22  # samples in one, over all channels
PREVIEW_FRAMES = 1024


def learn_model(recording: Recording, request: Request, grouping: Grouping = by_timbre) -> Model:
    framing = request.settings.framing(recording.sr)
    if recording.channels * framing.n_fft > MAX_FRAME:
        most = MAX_FRAME // recording.channels
        raise InputError(f"n_fft is {framing.n_fft}, with {recording.channels} channels: give at most {most}")
    bands = Bands.widening(framing, recording.sr, known.RESOLUTION if request.dictionaries else blind.RESOLUTION)
    runs = sample_runs(recording, framing)

    uses_places = request.k > 1 and request.is_blind and not request.settings.rank
    places = find_places(Evidence(recording, framing, runs)) if uses_places else Nowhere()
    if uses_places and len(places) >= request.k:  # timbre has nothing left to separate
        runs = thinned(runs, PREVIEW_FRAMES)
    samples = read_samples(recording, framing, bands, runs, places)

    frames = range(framing.frame_count(recording.length))
    layers = []
    for place, sources in enumerate(_allot(samples, places.nearness(framing), request.k)):
        learn = _learn_known if request.dictionaries else _learn_blind
        (components, *helpers), membership, exponent = learn(samples[place], len(sources), request, grouping)
        routing = Routing.unmoved(sources, components.rank)
        layers.append(
            Layer(place, frames, components, tuple(helpers), membership.astype(np.float32), exponent, routing)
        )
    return Model(recording.sr, framing, bands, places, tuple(layers), request.names(request.k))


def _allot(samples: list[Sample], nearness: np.ndarray, k: int) -> list[list[int]]:
    """Each place's sources. Spare ones go to the strongest; if they run out, weak places join a neighbour."""
    strength = np.array([np.sum(sample.power**0.8, dtype=float) for sample in samples])  # energy overrates the bass
    leaders = np.argsort(-strength)[:k]
    nearness = nearness[:, leaders]
    nearness[leaders, np.arange(len(leaders))] = np.inf
    allotted = [[source] for source in nearness.argmax(axis=1).tolist()]
    for source in range(len(leaders), k):
        strength_a_source = strength / [len(sources) for sources in allotted]
        allotted[strength_a_source.argmax()].append(source)
    return allotted


def _learn_blind(
    sample: Sample, k: int, request: Request, grouping: Grouping
) -> tuple[tuple[Bank, ...], np.ndarray, float]:
    settings = request.settings
    banks = blind.fit_blind(sample, k, settings.rank, settings.fitter)
    if sum(bank.rank for bank in banks) == k:
        return banks, np.eye(k), 1
    return banks, grouping(Components.pooled(sample, banks), k, np.random.default_rng(settings.seed)), 1


def _learn_known(
    sample: Sample, k: int, request: Request, grouping: Grouping
) -> tuple[tuple[Bank, ...], np.ndarray, float]:
    settings = request.settings
    bank, sizes = known.fit_known(sample, list(request.dictionaries.values()), k, settings.rank, settings.fitter)
    free_rank = bank.rank - sum(sizes)
    unknown = k - len(sizes)
    membership = np.repeat(np.eye(k, len(sizes) + 1), [*sizes, free_rank], axis=1)
    if unknown > 1 and free_rank == unknown:
        membership[-unknown:, -free_rank:] = np.eye(unknown)
    elif unknown > 1:
        free = Components.last_of(sample, bank, free_rank)
        membership[-unknown:, -free_rank:] = grouping(free, unknown, np.random.default_rng(settings.seed))
    return (bank,), membership, known.EXPONENT
