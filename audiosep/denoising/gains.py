"""From cues to a gain for each cell.

A Wiener mask of the factorisation harms speech that is nearly clean. So the gain is a small trained
function of a cell's cues, shared by all cells and applied in two rounds.
"""

from typing import NamedTuple

from ..compute.tensors import is_tensor
from ..nmf.arrays import Array, namespace
from .context import INSTANT, PARAGRAPH, PHRASE, SENTENCE, Context
from .cues import CUE_LIMIT, DEPTH, Cues, Noise, audible, gather_cues
from .factors import band_sum, shape_of
from .weights import Weights

TILE = 256  # frames whose hidden units stay in cache
KEPT_CUES = 3  # of the first round's, that the second sees again


class Gains(NamedTuple):
    speech: Array  # keeps speech alone
    unsteady: Array  # keeps all but steady noise
    target: Array  # keeps what a caller's templates explain
    speech_odds: Array  # for each frame, the log-odds that the passage holds speech; None with a target


def sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * namespace(x).tanh(0.5 * x)


def estimate_gains(V: Array, target: Array, noise: Noise | None, weights: Weights, context: Context) -> Gains:
    """Gains for magnitudes (..., frames, bands)."""
    V = audible(V)
    cues = gather_cues(V, target, noise, weights, context)
    first_odds = _network(cues, weights.first_cells, weights.first_frames, weights.first_bands, weights.first_out)
    second_round_cues = _second_round_cues(V, cues, first_odds, weights, context)
    corrections = _network(
        second_round_cues, weights.second_cells, weights.second_frames, weights.second_bands, weights.second_out
    )
    speech, unsteady, targeted = sigmoid(first_odds[0] + corrections)
    speech_odds = _guard(V, speech, unsteady, cues, weights, context) if target is None else None
    return Gains(speech, unsteady, targeted, speech_odds)


def _network(cues: Cues, from_cells: Array, from_frames: Array, from_bands: Array, to_outputs: Array) -> Array:
    """One hidden layer, applied to each cell: log-odds (outputs, ..., frames, bands)."""
    xp = namespace(to_outputs)
    units = len(from_cells)
    frame_bias = cues.frames @ from_frames  # (..., frames, units)
    outputs = []
    for first in range(0, frame_bias.shape[-2], TILE):
        frames = slice(first, first + TILE)
        inputs = xp.stack([cue[..., frames, :] for cue in cues.cells]).clip(-CUE_LIMIT, CUE_LIMIT)
        count, *cell_shape, bands = inputs.shape
        hidden = (from_cells @ inputs.reshape(count, -1)).reshape(units, -1, bands)
        hidden += frame_bias[..., frames, :].reshape(-1, units).T[:, :, None]
        hidden += from_bands[:, None, :]
        hidden = hidden.relu() if is_tensor(hidden) else hidden.clip(min=0, out=hidden)
        outputs.append((to_outputs @ hidden.reshape(units, -1)).reshape(-1, *cell_shape, bands))
    return xp.concatenate(outputs, axis=-2)


def _second_round_cues(V: Array, cues: Cues, first_odds: Array, weights: Weights, context: Context) -> Cues:
    """What the first round concluded nearby, and the noise that it would have removed.

    Its first output is a gain. The other three mean whatever training made of them.
    """
    xp = namespace(V)
    opinions = 4 * sigmoid(first_odds) - 2
    absence = (1.002 - opinions[0] / 2) ** 2  # of the wanted sound; never quite zero
    removed = context.ratio(absence * V, absence, PHRASE, "removed")
    cells = [
        *cues.cells[:KEPT_CUES],
        xp.log(V / removed),
        *first_odds,
        *context.mean(opinions, INSTANT, "opinions"),
        *(opinions @ weights.wide),
        context.before(opinions[1], "last opinion"),
        context.after(opinions[1]),
        opinions[2] @ weights.narrow,
        context.mean(opinions[3], PHRASE, "lasting opinion"),
    ]
    loudness = band_sum(V)
    pooled = xp.concatenate([*band_sum(opinions * V)], axis=-1)
    frames = [cues.frames, pooled / loudness, context.ratio(pooled, loudness, SENTENCE, "pooled opinions")]
    return Cues(cells, xp.concatenate(frames, axis=-1), cues.activations)


def _guard(V: Array, speech: Array, unsteady: Array, cues: Cues, weights: Weights, context: Context) -> Array:
    """Whether what the speech gain keeps is much of the passage, and sounds like speech: (..., frames, 1)."""
    xp = namespace(V)
    # In training the guard judges the rest of the model, and must not bend it.
    frame_cues = _detached(cues.frames)
    shapes = shape_of(_detached(cues.activations))
    kept_as_speech = band_sum((_detached(speech) + DEPTH) * V)
    kept_as_unsteady = band_sum((_detached(unsteady) + DEPTH) * V)

    amounts = xp.concatenate([kept_as_speech, band_sum(V), kept_as_unsteady], axis=-1)
    sums = context.sum(amounts, PARAGRAPH, "amounts kept")
    speech_sum = sums[..., :1]
    log_shares = xp.log(speech_sum / sums[..., 1:])

    evidence = (xp.concatenate([shapes, frame_cues], axis=-1) @ weights.evidence).clip(min=0)
    mean_evidence = context.sum(evidence * kept_as_speech, PARAGRAPH, "evidence of speech") / speech_sum
    return xp.concatenate([mean_evidence, log_shares, frame_cues], axis=-1) @ weights.verdict


def _detached(x: Array) -> Array:
    return x.detach() if is_tensor(x) else x
