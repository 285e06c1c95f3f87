"""From cues to a gain for each cell.

A Wiener mask of the factorisation harms speech that is nearly clean. So the gain is a small trained
function of a cell's cues, shared by all cells and applied in two rounds.
"""

from typing import NamedTuple

from ..compute.tensors import is_tensor
from ..nmf.arrays import Array, namespace
from .context import INSTANT, PARAGRAPH, PHRASE, SENTENCE, Context
from .cues import CUE_LIMIT, DEPTH, Cues, Noise, audible, gather_cues
from .factors import shape_of, total
from .weights import Weights

TILE = 256  # frames whose hidden units stay in cache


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
    first = _rule(cues, weights.first_cells, weights.first_frames, weights.first_bands, weights.first_out)
    news = _second_cues(V, cues, first, weights, context)
    second = _rule(news, weights.second_cells, weights.second_frames, weights.second_bands, weights.second_out)
    speech, unsteady, targeted = sigmoid(first[0] + second)
    odds = _guard(V, speech, unsteady, cues, weights, context) if target is None else None
    return Gains(speech, unsteady, targeted, odds)


def _rule(cues: Cues, from_cells: Array, from_frames: Array, from_bands: Array, outputs: Array) -> Array:
    """One hidden layer, applied to each cell: (outputs, ..., frames, bands)."""
    xp, units, frame_bias, tiles = namespace(outputs), len(from_cells), cues.frames @ from_frames, []
    for first in range(0, frame_bias.shape[-2], TILE):
        tile = (..., slice(first, first + TILE), slice(None))
        stack = xp.stack([cue[tile] for cue in cues.cells]).clip(-CUE_LIMIT, CUE_LIMIT)
        hidden = (from_cells @ stack.reshape(len(stack), -1)).reshape(units, -1, stack.shape[-1])
        hidden += frame_bias[tile].reshape(-1, units).T[:, :, None]
        hidden += from_bands[:, None, :]
        hidden = hidden.relu() if is_tensor(hidden) else hidden.clip(min=0, out=hidden)
        tiles.append((outputs @ hidden.reshape(units, -1)).reshape(-1, *stack.shape[1:]))
    return xp.concatenate(tiles, axis=-2)


def _second_cues(V: Array, cues: Cues, first: Array, weights: Weights, context: Context) -> Cues:
    """What the first round concluded nearby, and the noise that it would have removed."""
    xp = namespace(V)
    opinions = 4 * sigmoid(first) - 2
    absence = (1.002 - opinions[0] / 2) ** 2
    removed = context.sum(absence * V, PHRASE) / context.sum(absence, PHRASE)
    cells = [
        *cues.cells[:3],
        xp.log(V / removed),
        *first,
        *context.mean(opinions, INSTANT),
        *(opinions @ weights.wide),
        context.before(opinions[1]),
        context.after(opinions[1]),
        opinions[2] @ weights.narrow,
        context.mean(opinions[3], PHRASE),
    ]
    loudness, pooled = total(V), xp.concatenate([*total(opinions * V)], axis=-1)
    frames = [cues.frames, pooled / loudness, context.sum(pooled, SENTENCE) / context.sum(loudness, SENTENCE)]
    return Cues(cells, xp.concatenate(frames, axis=-1), cues.activations)


def _guard(V: Array, speech: Array, unsteady: Array, cues: Cues, weights: Weights, context: Context) -> Array:
    """Whether what the speech gain keeps is much of the passage, and sounds like speech."""
    xp, activations, frames = namespace(V), cues.activations, cues.frames
    if is_tensor(V):  # in training the guard judges the rest of the model, and must not bend it
        speech, unsteady, activations, frames = (x.detach() for x in (speech, unsteady, activations, frames))
    kept, spared = (total((gain + DEPTH) * V) for gain in (speech, unsteady))
    sums = context.sum(xp.concatenate([kept, total(V), spared], axis=-1), PARAGRAPH)
    evidence = (xp.concatenate([shape_of(activations), frames], axis=-1) @ weights.evidence).clip(min=0)
    evidence = context.sum(evidence * kept, PARAGRAPH) / sums[..., :1]
    shares = xp.log(sums[..., :1] / sums[..., 1:])
    return xp.concatenate([evidence, shares, frames], axis=-1) @ weights.verdict
