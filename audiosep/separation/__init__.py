"""Separation in two passes: learn a model from a sample of the recording, then render it block by block."""

from .model import Model
from .overview import Overview
from .pipeline import learn_model
from .rendering import Rendered, render
from .request import Request
from .settings import Settings

__all__ = ["Model", "Overview", "Rendered", "Request", "Settings", "learn_model", "render"]
