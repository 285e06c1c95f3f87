"""Deciding which components belong together, and what they are."""

from .components import Components
from .grouper import KINDS, Judgement, judge
from .stems import STEMS, by_kind
from .timbre import Grouping, by_timbre

__all__ = ["KINDS", "STEMS", "Components", "Grouping", "Judgement", "by_kind", "by_timbre", "judge"]
