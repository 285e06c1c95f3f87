"""FFmpeg's frames, whatever their rate and channels, to blocks of one form."""

from collections import defaultdict

import av
import numpy as np

from ..speakers import in_wav_order
from .stream import BLOCK, Blocks, Form, Stream

LASTING = 0.25  # seconds; a form that is over sooner comes from a false frame in damaged data


class Converter:
    """Gives blocks in the form that the stream has, or else in that of the first frame."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._seconds = defaultdict[Form, float](float)
        self._run: _Run | None = None

    def add(self, frame: av.AudioFrame, silence: float) -> Blocks:
        """The blocks that are complete after `silence` seconds and then `frame`."""
        if silence or not self._run or not self._run.takes(frame):
            yield from self._end_run()
            form = Form(frame.sample_rate, frame.layout.nb_channels, frame.layout.name)
            self._stream.form = self._stream.form or form
            self._run = _Run(frame, form, self._stream.form)
            self._stream.speakers = self._run.speakers
            yield from _zeros(self._stream.form.channels, round(silence * self._stream.sr))
        self._run.add(frame)
        if self._run.is_full:
            yield from self._drain(self._run)

    def finish(self) -> Blocks:
        """The last blocks."""
        return self._end_run()

    def _end_run(self) -> Blocks:
        run, self._run = self._run, None
        if run:
            yield from self._drain(run, last=True)

    def _drain(self, run: _Run, last: bool = False) -> Blocks:
        self._seconds[run.form] += run.waiting / run.form.sr
        lasting = [form for form, seconds in self._seconds.items() if seconds >= LASTING]
        if lasting and len(self._seconds) > 1:
            widest = max(lasting, key=lambda form: form.channels)
            self._stream.fullest_form = widest._replace(sr=max(form.sr for form in lasting))
        yield from run.drain(last)


class _Run:
    """Frames of one kind in a row. They are gathered first, since converting them one by one is slow."""

    def __init__(self, first: av.AudioFrame, form: Form, target: Form) -> None:
        self.form = form
        self._kind = _kind(first)
        self._gathered = av.AudioFifo()
        self._order, self.speakers = in_wav_order([channel.name for channel in av.AudioLayout(target.layout).channels])
        # Players give mono to both speakers at its own level, where FFmpeg would turn it down.
        doubled = form.channels == 1 and target.channels == 2
        if doubled:
            self._order = [0, 0]
        layout = None if doubled or form.layout == target.layout else target.layout
        self._resampler = av.AudioResampler("flt", layout, target.sr)

    @property
    def waiting(self) -> int:
        return self._gathered.samples

    @property
    def is_full(self) -> bool:
        return self.waiting * self.form.channels >= BLOCK // 4

    def takes(self, frame: av.AudioFrame) -> bool:
        return _kind(frame) == self._kind

    def add(self, frame: av.AudioFrame) -> None:
        frame.pts = None  # the queue would refuse a gap
        self._gathered.write(frame)

    def drain(self, last: bool) -> Blocks:
        converted = self._resampler.resample(self._gathered.read()) if self.waiting else []
        if last:
            converted += self._resampler.resample(None)
        for frame in converted:
            if frame:
                yield frame.to_ndarray().reshape(frame.samples, -1).T[self._order]


def _kind(frame: av.AudioFrame) -> tuple[int, av.AudioLayout, str]:
    return frame.sample_rate, frame.layout, frame.format.name


def _zeros(channels: int, length: int) -> Blocks:
    size = BLOCK // channels
    for first in range(0, length, size):
        yield np.zeros((channels, min(size, length - first)), np.float32)
