"""When each of a track's frames plays. Sound may start after the picture, or pause."""

import av
from av.container import InputContainer
from av.stream import Disposition

JITTER = 0.03  # seconds by which a timestamp may be off and mean nothing
JITTERY_FRAMES = {"vorbis": 1, "wmav1": 2, "wmav2": 2}  # these codecs' timestamps are off by whole frames too
MAX_GAP = 3600  # seconds; a longer one is a broken timestamp
MAX_BROADCAST_GAP = 10  # seconds; in MPEG's streams a longer one is a new clock, and players go straight on
BROADCAST = {"mpeg", "mpegts"}
# These store no times after the first. FFmpeg makes some up, and they go wrong when frames or rates vary.
UNTIMED = {"aac", "ac3", "avi", "dts", "eac3", "loas", "mp3", "wav"}


class Timeline:
    """Follows one track's timestamps. It adds silence where they leave room, and never drops a sample."""

    def __init__(self, container: InputContainer, track: av.AudioStream) -> None:
        self.seconds = 0.0  # played so far, with the silence
        self.broken = False
        self._format = container.format.name
        self._jittery_frames = JITTERY_FRAMES.get(track.codec_context.name, 0)
        self._longest_frame = 0.0
        self._origin = _start_of_others(container, track)  # the timestamp at which playing starts
        self._exact = True  # whether even a short gap before the next frame is real

    def note_loss(self) -> None:
        """A packet could not be decoded, so its time is to be filled."""
        self._exact = True

    def place(self, frame: av.AudioFrame) -> float:
        """The seconds of silence that come before `frame`."""
        duration = frame.samples / frame.sample_rate
        self._longest_frame = max(self._longest_frame, duration)
        silence = 0.0
        trusted = self._format not in UNTIMED or not self.seconds
        if trusted and frame.time is not None and frame.time_base:
            silence = self._gap_before(frame.time)
        self.seconds += silence + duration
        self._exact = False
        return silence

    def _gap_before(self, time: float) -> float:
        if self._origin is None or (not self.seconds and time < self._origin):
            self._origin = time - self.seconds
        gap = time - self._origin - self.seconds
        broadcast = self._format in BROADCAST
        went_back = broadcast and gap < -0.5
        leapt = gap > (MAX_BROADCAST_GAP if broadcast and self.seconds else MAX_GAP)
        if went_back or leapt:
            self.broken |= not broadcast
            self._origin += gap
            return 0.0
        tolerance = 0 if self._exact else JITTER + self._jittery_frames * self._longest_frame
        return gap if gap > tolerance else 0.0


def _start_of_others(container: InputContainer, track: av.AudioStream) -> float | None:
    """When the picture or another sound track starts. What lies before zero is an encoder's lead-in."""
    starts = [
        max(float(other.start_time * other.time_base), 0.0)
        for other in (*container.streams.video, *container.streams.audio)
        if other.index != track.index and not other.disposition & Disposition.attached_pic
        if other.start_time is not None and other.time_base
    ]
    return min(starts, default=None)
