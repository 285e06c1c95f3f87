"""Denoising a file in bounded memory."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..compute.threads import using_threads
from ..denoising import MAX_ATTENUATION, denoise_blocks
from ..dictionaries.dictionary import Dictionary
from ..errors import InputError, check_number
from ..io import Encoding, Recording
from ..output.claim import claiming
from ..output.comparison import Comparison
from ..output.records import record_of
from ..output.tracks import write_tracks
from .job import Excerpt, Outcome, Progress


@dataclass(frozen=True)
class DenoiseJob:
    """`audiosep denoise` for one file. `noise` is a clip or a dictionary, and `target` a dictionary."""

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

    def __post_init__(self) -> None:
        if self.noise and self.noise_range:
            raise InputError("both --noise and --noise-range are given: choose one")
        check_number("max_attenuation", self.max_attenuation)
        Encoding.choose(self.format, self.bit_depth)
        self._examples()  # so that a batch fails once, and not for every file
        for name in ("noise", "target"):
            object.__setattr__(self, name, getattr(self, name) and Path(getattr(self, name)).absolute())

    @property
    def endings(self) -> list[str]:
        return self._endings(f".{self.format}")

    @property
    def needs(self) -> list[Path]:
        return [path for path in (self.noise, self.target) if path]

    def __call__(self, source: Path, output: Path, progress: Progress = None) -> Outcome:
        began, recording, (noise, target) = time.perf_counter(), self.excerpt.of(source), self._examples()
        noise = self.noise_range.of(source) if self.noise_range else noise
        encoding = Encoding.for_path(output, self.bit_depth)
        names = [output.stem + ending for ending in self._endings(output.suffix)]
        tracks = names[: 1 + self.removed]
        settings = {
            "noise": noise and noise.digest,
            "target": target and target.digest,
            "max_attenuation": self.max_attenuation,
            "encoding": encoding.subtype,
            "files": names,
        }
        comparison = Comparison(recording) if self.plot else None

        def blocks() -> Iterator[np.ndarray]:
            done = 0
            for split in denoise_blocks(recording, noise=noise, target=target, max_attenuation=self.max_attenuation):
                pair = np.stack(split)
                done += pair.shape[-1]
                if comparison and comparison.samples < done:  # audio that would clip is made twice
                    comparison.add(pair)
                if progress:
                    progress(done / recording.length)
                yield pair[: len(tracks)]

        with (
            using_threads(self.threads),
            claiming(record_of(output), recording.describe(), [source, *self.needs]) as claim,
        ):
            if self.resume and claim.is_done(settings):
                return Outcome(source, output, "skipped")
            claim.check(names, self.overwrite)
            encoding.check(recording, claim.staged("trial"))
            gain = write_tracks([claim.staged(name) for name in tracks], blocks, recording, encoding)
            if comparison:
                comparison.write(claim.staged(names[-1]), source.name)
            details = {"settings": settings, "gain": gain, "seconds": round(time.perf_counter() - began, 3)}
            claim.commit(names, details, self.overwrite)
        return Outcome(source, output, "done", recording.warning, details)

    def _endings(self, suffix: str) -> list[str]:
        return [suffix, *[f"_removed{suffix}"] * self.removed, *[".png"] * self.plot]

    def _examples(self) -> tuple[Recording | Dictionary | None, Dictionary | None]:
        target = Dictionary.load(self.target) if self.target else None
        if not self.noise:
            return None, target
        is_dictionary = Path(self.noise).suffix.lower() == ".npz"
        return Dictionary.load(self.noise) if is_dictionary else Recording.from_file(self.noise), target
