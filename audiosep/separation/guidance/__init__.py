"""Separating with marks: which frames to learn from, which components are a label's, and where else it is heard."""

from .learning import learn_marked

__all__ = ["learn_marked"]
