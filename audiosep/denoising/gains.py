"""From the network's odds to a gain for every band, with rules for what it cannot know or was never shown.

Magnitudes and gains are (signals, frames, bands).
"""

import numpy as np

from ..signal.odds import sigmoid
from .analysis import BANDS
from .context import INSTANT, PHRASE, SYLLABLE, Context
from .cues import BRIEF_FLOOR, LASTING_FLOOR, Cues
from .factors import audible, band_sum
from .noise_range import NoiseRange

# Taken from the log odds of talk, since a false verdict does more harm than a missed one.
DOUBT = 1.0
LIVE_DOUBT = -1.5  # a stream has heard less, and is seldom of anything else
DECISIVENESS = 2.5  # a factor on them

CLEAR_OF_EXAMPLE = 1.2  # times its ceiling, which is matched only roughly
LIVE_CLEAR_OF_EXAMPLE = 1.5  # a stream smooths over half as many frames, so its floor lies lower
CLEAR_OF_FLOOR = 4  # steady noise never rises this far above its floor, even in a single bin
# Of plain noise. At twice these, a sound is surely something else.
MOST_UNREST = 0.08
MOST_RIPPLE = 0.13

DEEP_BANDS = slice(9)  # up to 140 Hz
ABOVE_DEEP_BANDS = slice(12, 30)
ALONE = 10  # times the magnitude of those above

VOWEL_BANDS = slice(9, 56)
HISS_BANDS = slice(56, BANDS)  # above 1 kHz
SOFT = 12  # times the floor's magnitude, at most: how loudly an "f" begins

AS_GOOD_AS_ONE = 0.985  # gains never quite reach one, and clean sound should come through untouched
TRUSTED_BANDS = 125  # up to 7.4 kHz, where the speech that the network was trained on begins to fade
TOP_BANDS = 8  # the highest of those, which lead the ones above
OVER_FLOOR = 1.5  # steady noise seldom rises this far above its floor in a wide band


def talk_chance(odds: np.ndarray, context: Context) -> np.ndarray:
    doubt = LIVE_DOUBT if context.live else DOUBT
    return sigmoid(DECISIVENESS * (context.mean(odds, SYLLABLE, "talk") - doubt))


def unsteady_gains(V: np.ndarray, odds: np.ndarray, cues: Cues, context: Context) -> np.ndarray:
    """Those that remove only steady noise."""
    gains = np.maximum(sigmoid(odds), _wiener(CLEAR_OF_FLOOR / cues.over_floor))
    if context.live:  # the network waits for seconds before it believes that a new stream's noise is steady
        gains *= 1 - _is_plain_noise(V, context)
    gains[..., DEEP_BANDS] = np.maximum(gains[..., DEEP_BANDS], _is_deep_roll(V, context))
    return gains


def without_example(V: np.ndarray, odds: np.ndarray, example: NoiseRange, context: Context) -> np.ndarray:
    """Gains that remove only the example's noise, as far up as it reaches. The network alone would take any drone."""
    clearance = LIVE_CLEAR_OF_EXAMPLE if context.live else CLEAR_OF_EXAMPLE
    gains = _wiener(clearance * example.share_of(V, context))
    gains[..., :TRUSTED_BANDS] = np.maximum(gains[..., :TRUSTED_BANDS], sigmoid(odds[..., :TRUSTED_BANDS]))
    return gains


def _wiener(noise_share: np.ndarray) -> np.ndarray:
    """The gain, where noise is this share of the magnitude."""
    return np.maximum(1 - noise_share**2, 0)


def _is_deep_roll(V: np.ndarray, context: Context) -> np.ndarray:
    """From zero to one. A quick roll of deep beats is as steady as rumble, but stands alone in the spectrum."""
    usual = context.mean(audible(V[..., : ABOVE_DEEP_BANDS.stop]), PHRASE, "deep")
    deep = usual[..., DEEP_BANDS].max(axis=-1, keepdims=True)
    above = usual[..., ABOVE_DEEP_BANDS].mean(axis=-1, keepdims=True)
    return (deep / above / ALONE - 1).clip(0, 1)


def _is_plain_noise(V: np.ndarray, context: Context) -> np.ndarray:
    """From zero to one: whether the frame is like all those just before it, and they have no partials."""
    V = audible(V[..., DEEP_BANDS.stop : TRUSTED_BANDS])
    usual = context.mean(V, PHRASE, "plain spectrum")
    surprise = np.abs(np.log(band_sum(V) / band_sum(usual)))
    unrest = np.maximum(context.mean(surprise, PHRASE, "unrest"), surprise / 2)
    neighbours = (usual[..., :-4] + usual[..., 4:]) / 2
    ripple = band_sum(np.abs(usual[..., 2:-2] - neighbours)) / band_sum(usual)
    return (2 - unrest / MOST_UNREST).clip(0, 1) * (2 - ripple / MOST_RIPPLE).clip(0, 1)


def possible_consonants(V: np.ndarray, speech: np.ndarray, cues: Cues, context: Context) -> np.ndarray:
    """Gains for a brief, soft, broad hiss beside a vowel. A stream cannot wait to hear whether one follows."""
    loudness = band_sum(audible(V[..., HISS_BANDS]))
    is_soft = (SOFT * context.floor(loudness, BRIEF_FLOOR, "hiss floor") / loudness).clip(max=1) ** 2
    risen = _wiener(2 / cues.over_floor[..., HISS_BANDS])
    breadth = risen.mean(axis=-1, keepdims=True)
    is_new = (3 * (breadth - context.mean(breadth, 3 * SYLLABLE, "hiss breadth")) - 0.5).clip(0, 1)
    if not context.live:
        vowels = speech[..., VOWEL_BANDS].mean(axis=-1, keepdims=True)
        is_new *= (8 * context.mean(vowels, SYLLABLE, "vowels")).clip(max=1) * (1 - 3 * vowels).clip(min=0)
    gains = np.zeros_like(speech)
    gains[..., HISS_BANDS] = is_soft * is_new * risen
    return gains


def for_all_bands(
    V: np.ndarray, wanted: np.ndarray, others: np.ndarray, talk: np.ndarray, context: Context
) -> np.ndarray:
    """The gains for what is `wanted` in `talk`, and those for `others` elsewhere.

    Above the network's bands, speech comes with speech just below. Any other sound is kept where it clears the floor,
    and else as `others` says, or as the bands just below where that does not reach.
    """
    low = talk * wanted[..., :TRUSTED_BANDS] + (1 - talk) * others[..., :TRUSTED_BANDS]
    low = np.minimum(low / AS_GOOD_AS_ONE, 1)
    smooth = context.mean(audible(V[..., TRUSTED_BANDS:]), INSTANT, "smooth top")
    floor = context.floor(smooth, LASTING_FLOOR, "top floor")
    wiener_gain = _wiener(OVER_FLOOR * floor / smooth)
    gain_below = band_sum(low[..., -TOP_BANDS:]) / TOP_BANDS
    for_speech = wiener_gain.clip(gain_below**4, gain_below)
    guide = gain_below.repeat(smooth.shape[-1], axis=-1)
    if others.shape[-1] > BANDS:
        guide[..., : others.shape[-1] - TRUSTED_BANDS] = others[..., TRUSTED_BANDS:]
    for_others = np.maximum(wiener_gain, guide)
    return np.concatenate([low, talk * for_speech + (1 - talk) * for_others], axis=-1)
