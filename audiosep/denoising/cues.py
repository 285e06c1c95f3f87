"""How each cell (one band of one frame) compares with the factorisation, the floor and its neighbours.

Every cue is a ratio, so level never matters. The constants only bring cues to a similar range, and the
trained weights depend on their order.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ..compute.tensors import is_tensor
from ..nmf.arrays import Array, floored, namespace
from .context import INSTANT, PARAGRAPH, SENTENCE, WORD, Context
from .factors import band_sum, explain
from .weights import Weights

# Seconds for which a level must hold to count as a floor.
BRIEF_FLOOR = 1.0
LASTING_FLOOR = PARAGRAPH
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
    return floored(V + band_sum(V) * (DEPTH / V.shape[-1]))


def gather_cues(V: Array, target: Array, noise: Noise | None, weights: Weights, context: Context) -> Cues:
    """Factorise `audible` magnitudes, (..., frames, bands), and describe the result."""
    xp = namespace(V)
    log = xp.log
    smooth = context.mean(V, INSTANT, "smooth")
    usual = context.mean(V, SENTENCE, "usual")
    brief_floor = context.floor(smooth, BRIEF_FLOOR, "brief floor")
    lasting_floor = context.floor(smooth, LASTING_FLOOR, "lasting floor")
    loudness = band_sum(V)
    usual_loudness = band_sum(usual)

    noise_templates = None if noise is None else noise.templates
    parts = explain(V, brief_floor**0.5 * lasting_floor**0.5, target, noise_templates, weights, context)
    steady = parts.background + parts.known
    model = parts.wanted + parts.transients + steady
    mask = parts.wanted / model
    usually_wanted = context.mean(mask * V, SENTENCE, "usually wanted")

    level = log(V)
    floor_level = log(lasting_floor)
    noise_level = floor_level if noise is None else log(_noise_at_level(noise, lasting_floor))
    over_noise = level - noise_level
    prominence = 4 * mask - 2
    ripple = level - log(V @ weights.narrow)  # partials make it deep, and a held pitch makes it last
    yardsticks = (brief_floor, smooth, parts.wanted, parts.transients, steady, parts.background)
    cells = [
        over_noise,
        level - log(usual),
        prominence,
        level - floor_level,
        level - context.before(level, "level"),
        level - context.after(level),
        *(level - log(floored(yardstick)) for yardstick in yardsticks),
        ripple,
        0.5 * (level - log(usual_loudness / V.shape[-1])),
        over_noise @ weights.wide,
        floor_level - floor_level @ weights.wide,
        log(usually_wanted / usual + DEPTH),
        context.mean(prominence, INSTANT, "prominence"),
        prominence @ weights.wide,
        4 * parts.known / model,
    ]

    misfit = band_sum(abs(V - model))
    wanted_share = band_sum(mask * V) / loudness
    held_ripple = context.mean(ripple, WORD, "ripple")
    unrest = xp.concatenate([misfit, band_sum(abs(V - smooth)), band_sum(parts.transients)], axis=-1)
    levels = xp.concatenate([loudness, band_sum(brief_floor), band_sum(lasting_floor), band_sum(steady)], axis=-1)
    yes = xp.ones_like(loudness)
    no = xp.zeros_like(loudness)
    frames = [
        4 * wanted_share - 2,
        4 * context.mean(wanted_share, WORD, "wanted share") - 2,
        4 * misfit / loudness - 1,
        8 * band_sum(V * ripple * ripple) / loudness - 1,
        8 * band_sum(V * ripple * held_ripple) / loudness - 1,
        6 * band_sum(usually_wanted) / usual_loudness - 3,
        8 * context.mean(unrest, SENTENCE, "unrest") / usual_loudness - 2,
        log(levels / usual_loudness).clip(min=-CUE_LIMIT) + 1,
        yes,  # the bias
        yes if context.live else no,
        yes if noise is not None else no,
        yes if target is not None else no,
    ]
    return Cues(cells, xp.concatenate(frames, axis=-1), parts.activations)


def _noise_at_level(noise: Noise, floor: Array) -> Array:
    """The example's spectrum, scaled to the floor in the bands where little else lies on it."""
    ratios = floor / noise.spectrum
    third = floor.shape[-1] // 3
    if is_tensor(ratios):
        lower_tertile = ratios.kthvalue(third + 1, keepdim=True).values
    else:
        ratios.partition(third)
        lower_tertile = ratios[..., third : third + 1]
    return noise.spectrum * lower_tertile
