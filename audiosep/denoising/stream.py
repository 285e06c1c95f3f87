"""Denoising live audio."""

from copy import deepcopy
from typing import Any

import numpy as np

from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_integer
from ..io.samples import MAX_CHANNELS, Layout, as_array, as_floats, check_finite, check_rate
from .analysis import HOPS, Analysis, Magnitudes
from .context import Memory, Moment
from .cues import LASTING_FLOOR
from .linking import linked
from .live_hum import LiveHum
from .noise_filter import MAX_ATTENUATION, NoiseFilter


class Denoiser:
    """`denoise` for audio that arrives in chunks. The output never depends on their sizes.

    Parameters
    ----------
    sr, noise, target, keep, max_attenuation : As in `denoise`.
    channels : How many each chunk has. For one, chunks may be (samples,).
    axis : Which axis of a chunk is time, if it has two. By default, the one that is not `channels` long.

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
        keep: str = "auto",
        max_attenuation: float = MAX_ATTENUATION,
        channels: int = 1,
        axis: int | None = None,
    ) -> None:
        self.sr = check_rate(sr)
        self.channels = check_integer("channels", channels, 1, MAX_CHANNELS)
        self._axis = None if axis is None else check_integer("axis", axis, -2, 1) % 2
        self._analysis = Analysis(self.sr)
        self._filter = NoiseFilter.choose(self.sr, noise, target, keep, max_attenuation)
        self._layout = Layout(1, 0, np.dtype(np.float32))  # that of the last chunk
        if channels > 1:
            self._layout = Layout(2, 0 if self._axis == 0 else 1, self._layout.dtype)
        clip = self._end_of_clip()
        self._first_memory = self._listen_to(clip)
        is_hum_noise = target is None or clip.size  # a target may itself be a tone
        self._first_hums = [LiveHum(self.sr, channel if clip.size else None) for channel in clip if is_hum_noise]
        self._restart()
        self._advance(np.zeros((channels, self.latency)))  # loads all that it needs, so that no chunk waits for that
        self._restart()

    @property
    def latency(self) -> int:
        """The samples by which the output is late: just under 60 ms."""
        return self._analysis.framing.n_fft - 1

    def process(self, chunk: Any) -> np.ndarray:
        """As many samples as `chunk` holds, in its layout and dtype, `latency` samples late."""
        array = as_array(chunk, "chunk")
        layout = self._layout_of(array)
        audio = np.atleast_2d(array.T if layout.axis == 0 else array)
        check_finite(as_floats(audio), "the stream", self._position)
        self._layout = layout
        return self._advance(as_floats(audio, float))

    def flush(self) -> np.ndarray:
        """The last `latency` samples. The next chunk starts a new stream."""
        # A mirror image follows the end, because a step to silence would sound like a click.
        tail = self._advance(self._input[0, :, ::-1])
        self._restart()
        return tail

    def _layout_of(self, chunk: np.ndarray) -> Layout:
        if chunk.ndim == 1 and self.channels == 1:
            return Layout(1, 0, chunk.dtype)
        if chunk.ndim != 2:
            wanted = f"(samples, {self.channels}) or ({self.channels}, samples)"
            raise InputError(f"chunk has shape {chunk.shape}, but channels={self.channels}: give {wanted}")
        likely = self._layout.axis if self._layout.ndim == 2 else 1  # a square chunk is taken as the last one was
        for axis in [likely, 1 - likely] if self._axis is None else [self._axis]:
            if chunk.shape[1 - axis] == self.channels:
                return Layout(2, axis, chunk.dtype)
        longer = int(np.argmax(chunk.shape))
        given = f"channels={self.channels}" + ("" if self._axis is None else f" and axis={self._axis}")
        remedy = f"channels={chunk.shape[1 - longer]}, axis={longer}"
        raise InputError(f"chunk has shape {chunk.shape}, but {given}: make the Denoiser with {remedy}")

    def _restart(self) -> None:
        framing = self._analysis.framing
        self._memory = self._first_memory
        self._hums = deepcopy(self._first_hums)
        self._position = 0  # samples taken in so far
        self._input = np.zeros((2, self.channels, self.latency))  # the audio, and the hum in it
        self._noise = np.zeros((self.channels, framing.hop_length - 1 + framing.overlap))

    def _advance(self, audio: np.ndarray) -> np.ndarray:
        """Both buffers begin at the next sample to go out."""
        framing = self._analysis.framing
        count = audio.shape[1]
        hum = np.zeros_like(audio)
        for channel, follower in enumerate(self._hums):
            hum[channel] = follower.process(audio[channel])
        heard = np.concatenate([self._input, [audio, hum]], axis=2)
        samples, hum = heard
        noise = np.concatenate([self._noise, np.zeros_like(audio)], axis=1)
        first_frame = (-self._position - 1) % framing.hop_length
        for start in range(first_frame, count, framing.hop_length):
            frame = slice(start, start + framing.n_fft)
            found, self._memory = self._noise_in(samples[:, frame] - hum[:, frame], self._memory)
            noise[:, frame] += found
        noise[:, : max(self.latency - self._position, 0)] = 0  # nothing sounds before the start
        self._input = heard[..., count:].copy()
        self._noise = noise[:, count:].copy()
        self._position += count
        removed = self._filter.depth * (hum[:, :count] + noise[:, :count])
        return self._layout.cast(self._layout.restore(samples[:, :count] - removed))

    def _noise_in(self, frame: np.ndarray, past: Memory) -> tuple[np.ndarray, Memory]:
        """One frame at a time, so that not even rounding depends on chunk sizes."""
        analysis = self._analysis
        framing = analysis.framing
        moment = Moment(past)
        spectra = np.fft.rfft(frame * framing.window)
        apart = analysis.magnitudes(spectra[None])  # the channels stand where frames would, so none are pooled
        magnitudes = Magnitudes(*(part[:, None] for part in apart))
        gains, _ = self._filter.gains(magnitudes, moment)
        gains = linked(gains, magnitudes.whole, moment)[:, 0]
        noise = np.fft.irfft(spectra * analysis.spread(1 - gains), framing.n_fft)
        # Digital silence says nothing of the noise, and would hold the floor down for seconds.
        hops_with_sound = frame.reshape(self.channels, HOPS, -1).any(axis=(0, 2))
        return noise * framing.synthesis_window, moment.memory if hops_with_sound.all() else past

    def _end_of_clip(self) -> np.ndarray:
        """The noise clip's last seconds on this stream's channels, or no samples if there is none."""
        clip = self._filter.clip
        if clip is None or clip.sr != self.sr:
            return np.zeros((self.channels, 0))
        (audio,) = clip.windows([(max(clip.length - round(LASTING_FLOOR * self.sr), 0), clip.length)])
        return audio[np.arange(self.channels) % clip.channels].astype(float)

    def _listen_to(self, clip: np.ndarray) -> Memory:
        """Start with the noise already known, as if its clip had just been played."""
        framing = self._analysis.framing
        memory: Memory = {}
        for start in range(0, clip.shape[1] - framing.n_fft + 1, framing.hop_length):
            _, memory = self._noise_in(clip[:, start : start + framing.n_fft], memory)
        return memory
