"""Deciding which components belong together."""

from .components import Components, Grouping
from .timbre import by_timbre

__all__ = ["Components", "Grouping", "by_timbre"]
