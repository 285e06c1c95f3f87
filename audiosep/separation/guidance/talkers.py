"""Labels of people who take turns to speak.

Voices share most of their components. Each of those is heard outside any one talker's marks, and would go to the rest.
So all the speech goes to the talkers, and the gates decide between them wherever only one is marked.
"""

from collections.abc import Sequence

import numpy as np

from ..gate import Gate
from ..grouping import KINDS
from ..rows import TINY
from .context import GUARD
from .hearing import Hearing

VOICE = KINDS.index("voice")
# These two are of the power in a label's marks.
LEAST_SPEECH = 0.5
OWN_SOUND = 0.1  # in what else it has, beyond twice the level of that outside its marks
COVERAGE = 0.8  # of the speech lies in the talkers' marks; with less, they mark sounds beside the speech
SHARPNESS = 1.5


def find_talkers(hearings: Sequence[Hearing], memberships: Sequence[np.ndarray], gates: Sequence[Gate]) -> list[int]:
    """The labels whose marks hold speech, and no other sound that keeps to them. Empty unless there are several."""
    frames = np.concatenate([hearing.magnitudes.frames for hearing in hearings])
    total, speech, *others = np.hstack(list(map(_courses, hearings, memberships, strict=True)))
    talkers = []
    is_covered = np.zeros(len(frames), bool)
    for label, (gate, other) in enumerate(zip(gates, others, strict=True)):
        is_marked = gate.nears(frames)
        is_unmarked = ~gate.nears(frames, GUARD)
        if not is_marked.any() or not is_unmarked.any():
            continue
        level = total[is_marked].mean()
        has_speech = speech[is_marked].mean() > LEAST_SPEECH * level
        has_own_sound = other[is_marked].mean() - 2 * other[is_unmarked].mean() > OWN_SOUND * level
        if has_speech and not has_own_sound:
            talkers.append(label)
            is_covered |= ~is_unmarked
    return talkers if len(talkers) > 1 and speech[is_covered].sum() > COVERAGE * speech.sum() else []


def among_talkers(hearing: Hearing, membership: np.ndarray, gates: Sequence[Gate], talkers: list[int]) -> np.ndarray:
    """`membership` with the speech shared among the `talkers`, and with what else they had given to the rest."""
    frames = hearing.magnitudes.frames
    is_marked = np.array([gates[label].nears(frames) for label in talkers])
    if not is_marked.any():
        return membership
    turns = is_marked / np.maximum(is_marked.sum(axis=0), 1) ** 4  # overlaps say little of who is who
    usage = turns @ hearing.magnitudes.whole.T / (turns.sum(axis=1, keepdims=True) + TINY)
    usage = (usage / (usage.max(axis=0) + TINY) + 1e-6) ** (2 * SHARPNESS) * is_marked.any(axis=1, keepdims=True)

    shared = membership.copy()
    unclaimed = membership[talkers].sum(axis=0) + membership[-1]
    speech = unclaimed * hearing.judgement.kinds[:, VOICE]
    shared[talkers] = speech * usage / usage.sum(axis=0)
    shared[-1] = unclaimed - speech
    return shared


def _courses(hearing: Hearing, membership: np.ndarray) -> np.ndarray:
    """The power of everything, of the speech, and of what else each label has, (2 + labels, frames)."""
    is_voice = hearing.judgement.kinds[:, VOICE]
    weights = np.vstack([np.ones_like(is_voice), is_voice, membership[:-1] * (1 - is_voice)])
    return weights @ hearing.magnitudes.whole**2
