"""Any span of a result's audio, made on demand from the same blocks that Save writes."""

import threading
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..io import Recording
from ..output.previews import for_two_speakers
from ..separation import Model
from ..separation.analysis import Analysis, analyse
from ..separation.rendering import plan_blocks, render_block
from ..signal.blocks import Block, read_blocks
from .version import isolated

KEPT_BLOCKS = 4  # one may take over 100 MB, with many microphones


class Preview:
    """Of the models that share one `fit`. What is slow does not depend on their routing, and is kept."""

    def __init__(self, fit: Model, recording: Recording) -> None:
        self.fit = fit
        self.recording = recording
        self.runs, self._margin = plan_blocks(fit, recording)
        self._locks = [threading.Lock() for _ in self.runs]
        self._kept_analysis: Callable[[int], Analysis] = lru_cache(KEPT_BLOCKS)(self.analyse)
        self._kept_piece: Callable[..., np.ndarray] = lru_cache(KEPT_BLOCKS)(self._piece)

    def block(self, run: int) -> Block:
        (block,) = read_blocks(self.recording, self.fit.framing, [self.runs[run]], self._margin)
        return block

    def analyse(self, run: int) -> Analysis:
        return analyse(self.fit, self.block(run))

    def kept_analysis(self, run: int) -> Analysis:
        with self._locks[run]:  # sound and picture often want the same one at the same time
            return self._kept_analysis(run)

    def audio(
        self, model: Model, sources: tuple[int, ...], components: tuple[int, ...], start: int, stop: int
    ) -> np.ndarray:
        """The sum of these `sources` and `components`, (one or two channels, samples). Being one sum, it is in step."""
        audio = np.zeros((min(self.recording.channels, 2), stop - start), np.float32)
        for run, frames in enumerate(self.runs):
            first, last = self.fit.framing.span(frames.start, frames.stop)
            begin = max(first, start)
            end = min(last, stop)
            if begin < end:
                piece = self._kept_piece(model, sources, components, run)
                audio[:, begin - start : end - start] += piece[:, begin - first : end - first]
        return self.recording.at_own_level(audio)

    def _piece(self, model: Model, sources: tuple[int, ...], components: tuple[int, ...], run: int) -> np.ndarray:
        chosen, _ = render_block(isolated(model, sources, components), self.kept_analysis(run)).audio
        return for_two_speakers(chosen, self.recording.speakers)
