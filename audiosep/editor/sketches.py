"""What pictures are drawn from. Sketches do not depend on the routing, so an edit redraws an hour without rendering it.

Threads in the background make them: first those in view, then the mixture's, which are quick, and then all others.
"""

import math
import threading
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..compute.threads import using_threads
from ..separation import Model
from .preview import Preview

MOST_VALUES = 16 << 20  # in the coarse sketches of a whole recording
MOST_FINE = 16  # runs in view that get a column for every frame


class LayerSketch(NamedTuple):
    layer: int
    groups: np.ndarray  # those that are heard
    magnitudes: np.ndarray  # (groups, bands, columns)
    activations: np.ndarray  # (components, columns)
    envelopes: np.ndarray  # (components, columns)


class Sketch(NamedTuple):
    """Of one run of frames, which are averaged into columns."""

    edges: np.ndarray  # of the columns, in frames of the recording
    mixture: np.ndarray  # power, (bands, columns)
    layers: list[LayerSketch]


class _Job(NamedTuple):
    run: int
    stride: int  # frames in a column
    has_layers: bool = True


class Sketcher:
    def __init__(self, preview: Preview, workers: int) -> None:
        self.peak = 0.0  # the mixture's highest power in a bin, so far
        self._preview = preview
        self._stride = _coarse_stride(preview.fit)
        self._wanted: list[_Job] = []
        self._made: dict[_Job, Sketch | None] = {}  # None while a worker is at it
        self._failure: Exception | None = None
        self._is_closed = False
        self._changed = threading.Condition()
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]
        for worker in self._workers:
            worker.start()

    def look_at(self, frames: range) -> tuple[list[Sketch], float]:
        """The best sketches of these `frames` so far, and the fraction that will get no better. Others come next."""
        runs = [
            run for run, own in enumerate(self._preview.runs) if own.start < frames.stop and own.stop > frames.start
        ]
        wanted = [_Job(run, 1 if len(runs) <= MOST_FINE else self._stride) for run in runs]
        with self._changed:
            if self._failure:
                raise self._failure
            self._wanted = wanted
            self._forget_fine_sketches_far_from(runs[0])
            self._changed.notify_all()
            done = sum(self._made.get(job) is not None for job in wanted)
            return self._best(wanted), done / len(wanted)

    def outline(self) -> tuple[list[Sketch], float]:
        """As `look_at`, for the whole mixture."""
        with self._changed:
            sketches = self._best(self._all(has_layers=False))
        return sketches, len(sketches) / len(self._preview.runs)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for worker in self._workers:
            worker.join()

    def _all(self, has_layers: bool) -> list[_Job]:
        return [_Job(run, self._stride, has_layers) for run in range(len(self._preview.runs))]

    def _best(self, jobs: list[_Job]) -> list[Sketch]:
        made = self._made.get
        best = (
            made(job) or made(_Job(job.run, self._stride)) or made(_Job(job.run, self._stride, False)) for job in jobs
        )
        return list(filter(None, best))

    def _forget_fine_sketches_far_from(self, run: int) -> None:
        for job, sketch in list(self._made.items()):
            if sketch and job.stride < self._stride and abs(job.run - run) > 2 * MOST_FINE:
                del self._made[job]

    def _work(self) -> None:
        while job := self._take_job():
            try:
                with using_threads(1):
                    sketch = self._sketch(job)
            except Exception as error:  # the next request tells of it
                self._failure = error
                return
            with self._changed:
                self._made[job] = sketch
                self.peak = max(self.peak, float((sketch.mixture.max(axis=1) / self._preview.fit.bands.widths).max()))

    def _take_job(self) -> _Job | None:
        """Waits for one. None once it is closed."""
        with self._changed:
            while not self._is_closed:
                close_up = self._wanted if len(self._wanted) <= MOST_FINE else []
                for job in chain(close_up, self._all(has_layers=False), self._wanted, self._all(has_layers=True)):
                    if job not in self._made:
                        self._made[job] = None
                        return job
                self._changed.wait()
        return None

    def _sketch(self, job: _Job) -> Sketch:
        preview = self._preview
        block = preview.block(job.run)
        edges = np.append(np.arange(0, len(block.frames), job.stride), len(block.frames))

        def pooled(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(values[..., block.own], edges[:-1], axis=-1) / np.diff(edges).astype(np.float32)

        layers = []
        if job.has_layers:
            may_be_played_soon = job in self._wanted[:2]
            analysis = preview.kept_analysis(job.run) if may_be_played_soon else preview.analyse(job.run)
            for part in analysis.layers:
                split = part.split
                magnitudes = np.sqrt(pooled(split.masks**2 * part.power))
                layers.append(
                    LayerSketch(
                        part.layer, split.groups, magnitudes, pooled(split.activations), pooled(split.envelopes)
                    )
                )
        mixture = preview.fit.bands.power(block.steadied().spectra())
        return Sketch(edges + block.frames.start, pooled(mixture), layers)


def _coarse_stride(fit: Model) -> int:
    values = sum(
        len(layer.frames) * ((len(layer.membership) + 1) * len(fit.bands) + 2 * layer.components.rank)
        for layer in fit.layers
    )
    return math.ceil(values / MOST_VALUES)
