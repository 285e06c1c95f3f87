"""What the network sees: how each cell (a band of a frame) compares with the factors, the floor and its neighbours.

Every cue is a ratio, so level never matters. Slow means are taken of logarithms, so a loud past is soon forgotten.
The constants only bring the cues to a similar range, and the trained weights depend on their order.
"""

from typing import NamedTuple

import numpy as np

from .analysis import BANDS, Magnitudes
from .context import INSTANT, PARAGRAPH, PHRASE, Context
from .factors import TINY, Noise, audible, band_sum, explain, speech_templates

# Seconds for which a level must hold to count as a floor.
BRIEF_FLOOR = 0.8
LASTING_FLOOR = PARAGRAPH
LIMIT = 6.0  # digital silence makes log-ratios far beyond those of any sound


class Cues(NamedTuple):
    cells: np.ndarray  # (cues, ..., frames, bands); the first is the log odds of the factorisation's own mask
    hints: np.ndarray  # whether the future is known, whether the noise is, and whether the wanted sound is
    over_floor: np.ndarray  # smoothed magnitudes over their lasting floor


def gather_cues(magnitudes: Magnitudes, target: np.ndarray | None, noise: Noise | None, context: Context) -> Cues:
    """Factorise the magnitudes, and describe the result. `target` holds templates to use in place of speech's."""
    V, early, late = (audible(part[..., :BANDS]) for part in magnitudes)
    smooth = context.mean(V, INSTANT, "smooth")
    brief_floor = context.floor(smooth, BRIEF_FLOOR, "brief floor")
    lasting_floor = context.floor(smooth, LASTING_FLOOR, "lasting floor")
    templates = speech_templates() if target is None else target
    parts = explain(V, np.sqrt(brief_floor * lasting_floor), templates, noise, context)
    steady = parts.background + parts.known
    model = parts.wanted + parts.transients + steady

    level = np.log(V)
    is_heard = np.sign(band_sum(magnitudes.whole)) + TINY  # digital silence would drag the means far down
    usual_level = context.ratio(is_heard * level, is_heard, PHRASE, "usual level")
    usual_loudness = context.ratio(is_heard * np.log(band_sum(V) / BANDS), is_heard, PHRASE, "usual loudness")
    cells = np.stack(
        [
            0.7 * np.log(parts.wanted / (parts.transients + steady) + TINY),
            2 * np.log(V / model),
            np.log(V / steady + TINY) - 0.7,
            3 * parts.known / model,
            np.log(V / _at_level(noise.spectrum, lasting_floor)) if noise else np.zeros_like(V),
            np.log(V / brief_floor) - 1,
            np.log(V / lasting_floor) - 1,
            0.7 * (level - usual_loudness) + 0.5,
            level - usual_level,
            2 * np.log(V / smooth),
            1.5 * (level - context.before(level, "level")),
            1.5 * (level - context.after(level)),
            2 * np.log(early / V),
            2 * np.log(late / V),
        ]
    )
    hints = np.array([not context.live, noise is not None, target is not None], np.float32)
    return Cues(cells.clip(-LIMIT, LIMIT, out=cells), hints, smooth / lasting_floor)


def _at_level(spectrum: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A noise's spectrum, scaled to the floor in the bands where little else lies on it."""
    third = BANDS // 3
    return spectrum * np.partition(floor / spectrum, third)[..., third, None]
