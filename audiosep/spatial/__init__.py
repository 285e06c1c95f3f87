"""Where sounds come from, as the channels tell it."""

from .interface import Evidence, Places
from .nowhere import Nowhere
from .panned import Panned

# In the order in which they are tried. The last fits any recording.
MODELS: tuple[type[Places], ...] = (Panned, Nowhere)


def find_places(evidence: Evidence) -> Places:
    """The first spatial model that suits the recording."""
    fitted = (model.fit(evidence) for model in MODELS)
    return next(places for places in fitted if places is not None)


__all__ = ["MODELS", "Evidence", "Nowhere", "Panned", "Places", "find_places"]
