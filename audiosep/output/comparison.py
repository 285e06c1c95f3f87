"""The before-and-after picture of denoising, gathered as the audio goes by."""

from pathlib import Path

import numpy as np

from ..io import Recording
from ..signal.bands import Bands
from ..signal.blocks import Columns
from ..signal.stft import Framing

WINDOW_SECONDS = 0.046
RESOLUTION = 40  # as in `Bands.widening`


class Comparison:
    """The spectrograms of `recording`, of what is kept of it, and of what is removed."""

    def __init__(self, recording: Recording) -> None:
        self.samples = 0  # added so far
        self._frames = 0  # analysed so far
        self._gain = recording.gain
        self._framing = Framing.choose(recording.sr, seconds=WINDOW_SECONDS)
        self._bands = Bands.widening(self._framing, recording.sr, resolution=RESOLUTION)
        self._columns = Columns(recording, self._framing)
        self._power = self._columns.zeros(3, len(self._bands))  # (input, kept and removed; bands; columns)
        self._waiting = np.zeros((2, recording.channels, self._framing.overlap), np.float32)

    def add(self, pair: np.ndarray) -> None:
        """`pair` has the next samples of the output and of what was removed, (2, channels, samples)."""
        self.samples += pair.shape[-1]
        self._waiting = np.concatenate([self._waiting, pair * self._gain], axis=-1)
        if self._waiting.shape[-1] < self._framing.n_fft:
            return
        clean, removed = self._framing.analyse(self._waiting)
        power = np.stack([self._bands.power(spectra) for spectra in (clean + removed, clean, removed)])
        new_frames = power.shape[-1]
        self._columns.add(self._power, range(self._frames, self._frames + new_frames), power)
        self._frames += new_frames
        self._waiting = self._waiting[..., new_frames * self._framing.hop_length :]

    def write(self, path: Path, title: str) -> None:
        """Draw the picture under `title`, as a PNG at `path`."""
        from ..plots import plot_before_after, write_png

        _, end_of_last_frame = self._framing.span(0, self._framing.frame_count(self.samples))
        padding = np.zeros((*self._waiting.shape[:2], end_of_last_frame - self.samples), np.float32)
        self.add(padding)
        figure = plot_before_after(self._power, self._bands, self._columns.seconds, title=title)
        write_png(figure, path)
