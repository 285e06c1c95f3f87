"""Denoising live audio."""

from typing import Any

import numpy as np

from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_integer
from ..io.samples import MAX_CHANNELS, Layout, as_array, as_floats, check_finite, check_rate
from .analysis import FRAME_RATE, HOPS, Analysis
from .context import Memory, Moment
from .cues import LASTING_FLOOR
from .noise_filter import MAX_ATTENUATION, NoiseFilter


class Denoiser:
    """`denoise` for audio that arrives in chunks. The output never depends on their sizes.

    Parameters
    ----------
    sr, noise, target, max_attenuation : As in `denoise`.
    channels : How many each chunk has. For one, chunks may be (samples,).
    axis : Which axis of a chunk is time, if it has two.

    Examples
    --------
    >>> stream = Denoiser(16_000)
    >>> len(stream.process(np.zeros(160))), stream.latency, len(stream.flush())
    (160, 959, 959)
    """

    def __init__(
        self,
        sr: int,
        *,
        noise: Any = None,
        target: Dictionary | None = None,
        max_attenuation: float = MAX_ATTENUATION,
        channels: int = 1,
        axis: int = -1,
    ) -> None:
        self.sr = check_rate(sr)
        self.channels = check_integer("channels", channels, 1, MAX_CHANNELS)
        self._axis = check_integer("axis", axis, -2, 1) % 2
        self._analysis = Analysis(self.sr)
        self._filter = NoiseFilter.choose(self.sr, noise, target, max_attenuation)
        self._layout = self._layout_of(1 if channels == 1 else 2, np.dtype(np.float32))  # that of the last chunk
        self._first_memory = self._listen_to_clip()
        self._restart()

    @property
    def latency(self) -> int:
        """The samples by which the output is late: just under 60 ms."""
        return self._analysis.framing.n_fft - 1

    def process(self, chunk: Any) -> np.ndarray:
        """As many samples as `chunk` holds, in its layout and dtype, `latency` samples late."""
        array = as_array(chunk, "chunk")
        layout = self._layout_of(array.ndim, array.dtype)
        audio = np.atleast_2d(array.T if layout.axis == 0 else array)
        if array.ndim > 2 or len(audio) != self.channels:
            raise InputError(
                f"chunk has shape {array.shape}, but channels={self.channels} and axis={self._axis}: make them agree"
            )
        check_finite(as_floats(audio), "the stream", self._position)
        self._layout = layout
        return self._advance(as_floats(audio, float))

    def flush(self) -> np.ndarray:
        """The last `latency` samples. The next chunk starts a new stream."""
        # A mirror image follows the end, because a step to silence would sound like a click.
        tail = self._advance(self._input[:, ::-1])
        self._restart()
        return tail

    def _layout_of(self, ndim: int, dtype: np.dtype) -> Layout:
        return Layout(ndim, self._axis if ndim == 2 else 0, dtype)

    def _restart(self) -> None:
        framing = self._analysis.framing
        self._memory = self._first_memory
        self._position = 0  # samples taken in so far
        self._input = np.zeros((self.channels, self.latency))
        self._removed = np.zeros((self.channels, framing.hop_length - 1 + framing.overlap))

    def _advance(self, audio: np.ndarray) -> np.ndarray:
        """Both buffers begin at the next sample to go out."""
        framing = self._analysis.framing
        count = audio.shape[1]
        samples = np.concatenate([self._input, audio], axis=1)
        removed = np.concatenate([self._removed, np.zeros_like(audio)], axis=1)
        first_frame = (-self._position - 1) % framing.hop_length
        for start in range(first_frame, count, framing.hop_length):
            frame = slice(start, start + framing.n_fft)
            removed[:, frame] += self._noise_in(samples[:, frame])
        removed[:, : max(self.latency - self._position, 0)] = 0  # nothing sounds before the start
        self._input = samples[:, count:].copy()
        self._removed = removed[:, count:].copy()
        self._position += count
        return self._layout.cast(self._layout.restore(samples[:, :count] - removed[:, :count]))

    def _noise_in(self, frame: np.ndarray) -> np.ndarray:
        """One frame at a time, so that not even rounding depends on chunk sizes."""
        analysis = self._analysis
        framing = analysis.framing
        moment = Moment(self._memory)
        spectrum = np.fft.rfft(frame * framing.window)
        gains = self._filter.gains(analysis.magnitudes(spectrum[:, None]), moment)
        # Digital silence says nothing of the noise, and would hold the floor down for seconds.
        hops_with_sound = frame.reshape(self.channels, HOPS, -1).any(axis=(0, 2))
        if hops_with_sound.all():
            self._memory = moment.memory
        return np.fft.irfft(spectrum * analysis.spread(1 - gains), framing.n_fft) * framing.synthesis_window

    def _listen_to_clip(self) -> Memory:
        """Start with the noise already known, as if its clip had just been played."""
        memory: Memory = {}
        if self._filter.clip is None:
            return memory
        for magnitudes in self._filter.clip[-round(LASTING_FLOOR * FRAME_RATE) :]:
            frame = np.zeros((1, self._analysis.columns))  # a clip at another rate has other bands at the top
            frame[0, : len(magnitudes)] = magnitudes[: frame.size]
            moment = Moment(memory)
            self._filter.gains(frame, moment)
            memory = moment.memory
        return memory
