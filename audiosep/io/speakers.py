"""Which speaker each channel is for. Inside audiosep, channels are in WAV's order and have FFmpeg's names."""

from collections.abc import Sequence

Speakers = tuple[str, ...]  # empty where a file does not say

# The bits of a WAV's channel mask, from the lowest.
WAV_ORDER = (
    *("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR"),
    *("TC", "TFL", "TFC", "TFR", "TBL", "TBC", "TBR"),
)
# What Vorbis and Opus take each number of channels for, in the order that they store them.
VORBIS_ORDER: dict[int, Speakers] = {
    1: ("FC",),
    2: ("FL", "FR"),
    3: ("FL", "FC", "FR"),
    4: ("FL", "FR", "BL", "BR"),
    5: ("FL", "FC", "FR", "BL", "BR"),
    6: ("FL", "FC", "FR", "BL", "BR", "LFE"),
    7: ("FL", "FC", "FR", "SL", "SR", "BC", "LFE"),
    8: ("FL", "FC", "FR", "SL", "SR", "BL", "BR", "LFE"),
}


def usual_speakers(channels: int) -> Speakers:
    """What FLAC, and a player that is not told, assume of this many `channels`."""
    _, speakers = in_wav_order(VORBIS_ORDER.get(channels, ()))
    return _with_side_surrounds(speakers) if channels > 4 else speakers


def from_mask(mask: int, channels: int) -> Speakers:
    """The speakers that a `mask` gives to this many `channels`. Any channels beyond them are for no speaker."""
    return tuple(name for bit, name in enumerate(WAV_ORDER) if mask >> bit & 1)[:channels]


def to_mask(speakers: Speakers) -> int:
    """The channel mask of `speakers`, or 0 if they are in an order that no mask can express."""
    mask = sum(1 << WAV_ORDER.index(name) for name in speakers)
    return mask if from_mask(mask, len(speakers)) == speakers else 0


def in_wav_order(names: Sequence[str]) -> tuple[list[int], Speakers]:
    """The channels to take, so that those with these `names` come in WAV's order, and their speakers then."""
    order = list(range(len(names)))
    if len(set(names) & set(WAV_ORDER)) < len(names):
        return order, ()
    order.sort(key=lambda channel: WAV_ORDER.index(names[channel]))
    return order, tuple(names[channel] for channel in order)


def in_vorbis_order(speakers: Speakers, channels: int) -> list[int] | None:
    """Which of `channels` to take for an Ogg file, or None if it has no place for these `speakers`."""
    if channels <= 2 or channels not in VORBIS_ORDER:
        return list(range(channels))
    given = _with_side_surrounds(speakers or usual_speakers(channels))
    wanted = _with_side_surrounds(VORBIS_ORDER[channels])
    if set(given) != set(wanted):
        return None
    return [given.index(name) for name in wanted]


def _with_side_surrounds(speakers: Speakers) -> Speakers:
    """A single pair of surround speakers goes by either name."""
    if "SL" in speakers:
        return speakers
    return tuple({"BL": "SL", "BR": "SR"}.get(name, name) for name in speakers)
