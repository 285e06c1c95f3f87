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
    if panned and panned.is_dry:
        return panned

    from .rooms.visit import visit_room  # the room models are slow to import

    visit = visit_room(evidence.recording, evidence.spans)
    if visit is None:
        return panned or Nowhere()
    if panned and visit.in_phase:  # pan pots, with some reverb
        return panned

    from .rooms.learning import learn_talkers

    if is_blind and not visit.steady and (talkers := learn_talkers(visit, k)):
        return Meeting(talkers)
    return Ensemble(visit.room, has_named_talkers=not is_blind and not visit.steady)
