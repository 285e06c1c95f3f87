"""Semi-supervised KL-NMF: fixed templates of the wanted sound, and noise learned from the recording.

Its few updates are unfolded, with trained step sizes (Le Roux, Hershey & Weninger 2015). Arrays are
(..., frames, bands), in NumPy or, for training, PyTorch. Templates are (rank, bands), and activations
are (..., frames, rank).
"""

from dataclasses import dataclass

from ..nmf.arrays import Array, floored, namespace
from ..nmf.unfolded import unfolded_step
from .context import PHRASE, SENTENCE, SYLLABLE, Context
from .weights import Weights

PRIOR_STEP = 2  # by which the activations say enough to be judged
PRIOR_LIMIT = 3  # on the logarithm of the prior's factors

# The order of the parts in `Weights.starts` and `Weights.shrinkages`.
WANTED, TRANSIENTS, BACKGROUND, KNOWN = range(4)


@dataclass(frozen=True, eq=False)
class Parts:
    """Magnitudes that add up to a model of the recording."""

    wanted: Array
    transients: Array  # smooth templates, coloured by the recording
    background: Array  # one template, which drifts
    known: Array  # the templates of a noise example
    activations: Array  # of the wanted sound's templates, then of the transients'


def band_sum(x: Array) -> Array:
    """(..., frames, 1)"""
    return x.sum(axis=-1, keepdims=True)


def shape_of(activations: Array) -> Array:
    """Unit vectors, which say which templates sound but not how loudly."""
    return (activations / band_sum(activations)) ** 0.5


def explain(V: Array, floor: Array, target: Array, W_known: Array, weights: Weights, context: Context) -> Parts:
    """Fit V, starting the background at `floor`. `target` and `W_known` are templates, or None."""
    xp = namespace(V)
    loudness = band_sum(V)
    W_wanted = weights.speech if target is None else target
    W_transients = weights.transients
    usual = context.sum(V, SENTENCE, "usual spectrum")
    colour = (usual / (usual @ weights.wide)) ** 0.5
    background_shape = floor
    background_level = weights.starts[BACKGROUND]

    # Every template starts equally active, so the first model needs no matrix product.
    H_wanted = loudness * (weights.starts[WANTED] / W_wanted.shape[-2])
    wanted = H_wanted * _sum_of(W_wanted)
    H_transients = loudness * (weights.starts[TRANSIENTS] / len(W_transients))
    transients = H_transients * _sum_of(W_transients) * colour
    known = xp.zeros_like(loudness)
    if W_known is not None:
        H_known = loudness * (weights.starts[KNOWN] / W_known.shape[-2])
        known = H_known * _sum_of(W_known)

    for step, (exponents, shrinkage) in enumerate(zip(weights.exponents, weights.shrinkages, strict=True)):
        activation_exponent, level_exponent, colour_exponent = exponents
        background = background_shape * background_level
        model = wanted + transients + background + known
        ratio = V / model

        if step == PRIOR_STEP and target is None:
            prior = _prior(xp.concatenate([H_wanted, H_transients], axis=-1), weights, context)
            H_wanted = H_wanted * prior[..., : len(W_wanted)]
            H_transients = H_transients * prior[..., len(W_wanted) :]

        H_wanted = unfolded_step(H_wanted, ratio @ W_wanted.mT, activation_exponent, shrinkage[WANTED])
        transient_ratio = (ratio * colour) @ W_transients.T / (colour @ W_transients.T)
        H_transients = unfolded_step(H_transients, transient_ratio, activation_exponent, shrinkage[TRANSIENTS])
        level_ratio = band_sum(background * ratio) / band_sum(background)
        background_level = unfolded_step(background_level, level_ratio, level_exponent, shrinkage[BACKGROUND])
        if W_known is not None:
            H_known = unfolded_step(H_known, ratio @ W_known.mT, 1, shrinkage[KNOWN])
            known = H_known @ W_known

        if step % 2 == 1:  # the free templates learn from nearby frames alone, so they follow the noise
            colour_ratio = context.ratio(transients * ratio, transients, SENTENCE, f"colour {step}")
            colour = unfolded_step(colour, colour_ratio, colour_exponent)
            share = floored(background / model)  # weighting by it, as IS does, learns from the pauses
            evidence = share * background_shape * ratio
            background_shape = floored(context.ratio(evidence, share, PHRASE, f"background {step}"))

        wanted = H_wanted @ W_wanted
        transients = (H_transients @ W_transients) * colour

    activations = xp.concatenate([H_wanted, H_transients], axis=-1)
    return Parts(wanted, transients, background_shape * background_level, known, activations)


def _sum_of(templates: Array) -> Array:
    return templates.sum(axis=-2, keepdims=True)


def _prior(activations: Array, weights: Weights, context: Context) -> Array:
    """A factor on each activation, from which templates sound with it, just around it and of late."""
    xp = namespace(activations)
    now = shape_of(activations)
    around = context.mean(now, SYLLABLE, "activations around")
    of_late = shape_of(context.sum(activations, SENTENCE, "activations of late"))
    hidden = (xp.concatenate([now, around, of_late], axis=-1) @ weights.prior_in).clip(min=0)
    return xp.exp(PRIOR_LIMIT * xp.tanh(hidden @ weights.prior_out))
