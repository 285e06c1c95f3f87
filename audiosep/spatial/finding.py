"""Choosing the spatial model that suits a recording."""

from .in_rooms import Ensemble, Meeting
from .interface import Evidence, Places
from .nowhere import Nowhere
from .panned import Panned


def find_places(evidence: Evidence, k: int | None, is_blind: bool) -> Places:
    """The places in `evidence`, for `k` sources or as many as there are.

    Unless the separation `is_blind`, timbre must find the named sounds, and a room can only sharpen them.
    """
    if evidence.recording.channels < 2:
        return Nowhere()
    panned = Panned.fit(evidence) if is_blind else None
    # Delays mean microphones in a dry room. A room's model does better there, unless the sounds outnumber them.
    if panned is not None and (not panned.has_delays or len(panned) > 2):
        return panned

    from .rooms.learning import learn_talkers
    from .rooms.visit import visit_room

    visit = visit_room(evidence.recording, evidence.spans)
    if visit and is_blind and not visit.steady and (talkers := learn_talkers(visit, k)):
        return Meeting(talkers)
    if panned is not None:
        return panned
    if visit:
        return Ensemble(visit.room, has_named_talkers=not is_blind and not visit.steady)
    return Nowhere()
