"""What the jobs have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ..errors import check_integer, check_number
from ..io import Recording
from ..io.microphones import read_microphones

Progress = Callable[[float], object] | None


@dataclass(frozen=True)
class Excerpt:
    """A time range, in seconds, of a sound track. Tracks count from one, and None is a file's default."""

    start: float = 0
    duration: float | None = None
    track: int | None = None

    def __post_init__(self) -> None:
        check_number("start", self.start)
        check_number("duration", self.duration or 0)
        if self.track is not None:
            check_integer("track", self.track)

    def of(self, path: Path) -> Recording:
        """This part of the file at `path`."""
        return Recording.from_file(path, self.start, self.duration, track=self.track)

    def of_microphones(self, paths: Sequence[Path]) -> Recording:
        """This part of the recording whose channels are in the files at `paths`."""
        return read_microphones(paths, self.start, self.duration, self.track)


@dataclass(frozen=True)
class Outcome:
    """What became of one input. `status` is "done", "skipped" or "failed"; `details` is as in run.json."""

    input: Path
    output: Path
    status: str
    message: str | None = None  # the error, or a warning
    details: dict[str, Any] = field(default_factory=dict)


class Job(Protocol):
    """Settings and paths, never audio, so that it is cheap to send to another process."""

    @property
    def endings(self) -> list[str]:
        """What the names of an input's outputs end in, the main one first."""

    @property
    def needs(self) -> list[Path]:
        """The other files that it reads."""

    def __call__(self, source: Path, output: Path, progress: Progress = None) -> Outcome:
        """Make `output` from the file `source`, calling `progress` with the fraction that is done."""
