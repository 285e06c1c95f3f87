"""Denoising a file in bounded memory."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..compute.threads import using_threads
from ..denoising import MAX_ATTENUATION, denoise_blocks
from ..denoising.noise_filter import check_keep
from ..denoising.offline import check_spans
from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_number
from ..io import Encoding, Recording
from ..io.names import with_ending
from ..output.claim import claiming
from ..output.comparison import Comparison
from ..output.records import record_of
from ..output.tracks import write_tracks
from .job import Excerpt, Outcome, Progress


@dataclass(frozen=True)
class DenoiseJob:
    """`audiosep denoise` for one file. The fields are its options, with `excerpt` for --start, --duration and --track.

    `noise` is a clip or a dictionary, and `target` a dictionary. `protect` holds (start, end) in seconds.
    """

    noise: Path | None = None
    noise_range: Excerpt | None = None
    target: Path | None = None
    max_attenuation: float = MAX_ATTENUATION
    excerpt: Excerpt = field(default_factory=Excerpt)
    format: str = "wav"
    bit_depth: int | str | None = None
    removed: bool = False
    plot: bool = False
    overwrite: bool = False
    resume: bool = False
    threads: int | None = None
    metadata: bool = True
    keep: str = "auto"
    protect: Sequence[tuple[float, float]] = ()
    dereverb: bool = False

    def __post_init__(self) -> None:
        if self.noise and self.noise_range:
            raise InputError("both --noise and --noise-range are given: choose one")
        check_number("max_attenuation", self.max_attenuation)
        check_keep(self.keep, has_target=self.target is not None)
        check_spans(self.protect)
        Encoding.choose(self.format, self.bit_depth)
        # Both are read now, so that a batch fails once, and not for every file.
        self._given_noise()
        self._target()
        for name in ("noise", "target"):
            if path := getattr(self, name):
                object.__setattr__(self, name, Path(path).absolute())  # a worker may be in another folder

    @property
    def endings(self) -> list[str]:
        return self._endings(f".{self.format}")

    @property
    def needs(self) -> list[Path]:
        return [path for path in (self.noise, self.target) if path]

    def __call__(self, source: Path, output: Path, progress: Progress = None) -> Outcome:
        began = time.perf_counter()
        recording = self.excerpt.of(source)
        noise = self._given_noise()
        if self.noise_range:
            noise = replace(self.noise_range, track=self.excerpt.track).of(source)
        target = self._target()
        encoding = Encoding.for_path(output, self.bit_depth, self.metadata)
        names = [with_ending(output.stem, ending) for ending in self._endings(output.suffix)]
        track_count = 2 if self.removed else 1
        options: dict[str, Any] = {
            "keep": self.keep,
            "protect": [list(span) for span in self.protect],
            "dereverb": self.dereverb,
            "max_attenuation": self.max_attenuation,
        }
        settings: dict[str, Any] = {
            "noise": noise.digest if noise else None,
            "target": target.digest if target else None,
            **options,
            "encoding": encoding.subtype,
            "files": names,
        }
        if not self.metadata:
            settings["metadata"] = False
        comparison = Comparison(recording) if self.plot else None

        def blocks() -> Iterator[np.ndarray]:
            done = 0
            for split in denoise_blocks(recording, noise=noise, target=target, **options):
                kept_and_removed = np.stack(split)  # (2, channels, samples)
                done += kept_and_removed.shape[-1]
                if comparison and comparison.samples < done:  # audio that would clip is made twice
                    comparison.add(kept_and_removed)
                if progress:
                    progress(done / recording.length)
                yield kept_and_removed[:track_count]

        with (
            using_threads(self.threads),
            claiming(record_of(output), recording.describe(), [source, *self.needs], recording.was_once) as claim,
        ):
            if self.resume and claim.is_done(settings):
                return Outcome(source, output, "skipped")
            claim.check(names, self.overwrite)
            encoding.check(recording, claim.staged("trial"))
            tracks = [claim.staged(name) for name in names[:track_count]]
            gain = write_tracks(tracks, blocks, recording, encoding)
            if comparison:
                comparison.write(claim.staged(names[-1]), source.name)
            details = {"settings": settings, "gain": gain, "seconds": round(time.perf_counter() - began, 3)}
            claim.commit(names, details, self.overwrite)
        return Outcome(source, output, "done", recording.warning, details)

    def _endings(self, suffix: str) -> list[str]:
        endings = [suffix]
        if self.removed:
            endings.append(f"_removed{suffix}")
        if self.plot:
            endings.append(".png")
        return endings

    def _given_noise(self) -> Recording | Dictionary | None:
        if not self.noise:
            return None
        if Path(self.noise).suffix.lower() == ".npz":
            return Dictionary.load(self.noise)
        return Recording.from_file(self.noise)

    def _target(self) -> Dictionary | None:
        return Dictionary.load(self.target) if self.target else None
