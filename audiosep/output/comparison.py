"""The before-and-after picture of denoising, gathered as the audio goes by."""

from pathlib import Path

import numpy as np

from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import Columns
from ..signal.stft import Framing


class Comparison:
    def __init__(self, recording: Recording) -> None:
        self._framing, self._gain = Framing.choose(recording.sr, seconds=0.046), recording.gain
        self._bands = Bands.widening(self._framing, recording.sr, resolution=40)
        self._columns = Columns(recording, self._framing)
        self._power = self._columns.zeros(3, len(self._bands))
        self._waiting = np.zeros((2, recording.channels, self._framing.overlap), np.float32)
        self._frames = self.samples = 0

    def add(self, pair: np.ndarray) -> None:
        """The next samples of the output and of what was removed, (2, channels, samples)."""
        self.samples += pair.shape[-1]
        self._waiting = np.concatenate([self._waiting, pair * self._gain], axis=-1)
        if self._waiting.shape[-1] >= self._framing.n_fft:
            clean, removed = self._framing.analyse(self._waiting)
            power = np.stack([self._bands.power(spectra) for spectra in (clean + removed, clean, removed)])
            frames = range(self._frames, self._frames + power.shape[-1])
            self._columns.add(self._power, frames, power)
            self._frames, self._waiting = (frames.stop, self._waiting[..., len(frames) * self._framing.hop_length :])

    def write(self, path: Path, title: str) -> None:
        from ..plots import plot_before_after, write_png

        missing = self._framing.span(0, self._framing.frame_count(self.samples))[1] - self.samples
        self.add(np.zeros((*self._waiting.shape[:2], missing), np.float32))
        write_png(plot_before_after(self._power, self._bands, self._columns.seconds, title=title), path)
