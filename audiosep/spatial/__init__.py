"""Where sounds come from, as the channels tell it."""

from .finding import find_places
from .in_rooms import Ensemble, Meeting
from .interface import Evidence, Places
from .nowhere import Nowhere
from .panned import Panned

MODELS: tuple[type[Places], ...] = (Nowhere, Panned, Meeting, Ensemble)

__all__ = ["MODELS", "Ensemble", "Evidence", "Meeting", "Nowhere", "Panned", "Places", "find_places"]
