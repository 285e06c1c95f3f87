"""How each cell (one band of one frame) compares with the factorisation, the floor and its neighbours.

Every cue is a ratio, so level never matters. The constants only bring cues to a similar range, and the
trained weights depend on their order.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ..compute.tensors import is_tensor
from ..nmf.arrays import Array, floored, namespace
from .context import INSTANT, PARAGRAPH, SENTENCE, WORD, Context
from .factors import explain, total
from .weights import Weights

BRIEF_FLOOR, LASTING_FLOOR = 1.0, PARAGRAPH  # seconds for which a level must hold to count as a floor
DEPTH = 1e-4  # below a frame's mean, where nothing can be heard
CUE_LIMIT = 8.0  # digital silence makes log-ratios far beyond those of any sound


class Noise(NamedTuple):
    """What an example says of the noise: its templates, and its mean spectrum as (..., 1, bands)."""

    templates: Array
    spectrum: Array


@dataclass(frozen=True, eq=False)
class Cues:
    cells: list[Array]  # each (..., frames, bands), the most telling first
    frames: Array  # (..., frames, cues)
    activations: Array


def audible(V: Array) -> Array:
    """V without zeros."""
    return floored(V + total(V) * (DEPTH / V.shape[-1]))


def gather_cues(V: Array, target: Array, noise: Noise | None, weights: Weights, context: Context) -> Cues:
    """Factorise `audible` magnitudes, (..., frames, bands), and describe the result."""
    xp = namespace(V)
    log, wide = xp.log, weights.wide
    smooth, usual = context.mean(V, INSTANT), context.mean(V, SENTENCE)
    brief, lasting = context.floor(smooth, BRIEF_FLOOR), context.floor(smooth, LASTING_FLOOR)
    parts = explain(V, brief**0.5 * lasting**0.5, target, noise and noise.templates, weights, context)
    steady = parts.background + parts.known
    model = parts.wanted + parts.transients + steady
    share = parts.wanted / model
    usually_wanted = context.mean(share * V, SENTENCE)
    loudness, usual_loudness = total(V), total(usual)

    level, log_lasting, prominence = log(V), log(lasting), 4 * share - 2
    over_noise = level - (log_lasting if noise is None else log(_noise_at_level(noise, lasting)))
    ripple = level - log(V @ weights.narrow)  # partials make it deep, and a held pitch makes it last
    yardsticks = brief, smooth, parts.wanted, parts.transients, steady, parts.background
    cells = [
        over_noise,
        level - log(usual),
        prominence,
        level - log_lasting,
        level - context.before(level),
        level - context.after(level),
        *(level - log(floored(yardstick)) for yardstick in yardsticks),
        ripple,
        0.5 * (level - log(usual_loudness / V.shape[-1])),
        over_noise @ wide,
        log_lasting - log_lasting @ wide,
        log(usually_wanted / usual + DEPTH),
        context.mean(prominence, INSTANT),
        prominence @ wide,
        4 * parts.known / model,
    ]

    misfit, wanted_share = total(abs(V - model)), total(share * V) / loudness
    unrest = xp.concatenate([misfit, total(abs(V - smooth)), total(parts.transients)], axis=-1)
    levels = xp.concatenate([loudness, total(brief), total(lasting), total(steady)], axis=-1)
    one = xp.ones_like(loudness)
    frames = [
        4 * wanted_share - 2,
        4 * context.mean(wanted_share, WORD) - 2,
        4 * misfit / loudness - 1,
        *(8 * total(V * ripple * x) / loudness - 1 for x in (ripple, context.mean(ripple, WORD))),
        6 * total(usually_wanted) / usual_loudness - 3,
        8 * context.mean(unrest, SENTENCE) / usual_loudness - 2,
        log(levels / usual_loudness).clip(min=-CUE_LIMIT) + 1,
        *(one * flag for flag in (1, context.live, noise is not None, target is not None)),
    ]
    return Cues(cells, xp.concatenate(frames, axis=-1), parts.activations)


def _noise_at_level(noise: Noise, floor: Array) -> Array:
    """The example's spectrum, scaled to the floor in the bands where little else lies on it."""
    ratios, rank = floor / noise.spectrum, floor.shape[-1] // 3
    if is_tensor(ratios):
        return noise.spectrum * ratios.kthvalue(rank + 1, keepdim=True).values
    ratios.partition(rank)
    return noise.spectrum * ratios[..., rank : rank + 1]
