"""What the user asks for: the settings, and the sounds that are known."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..dictionaries.dictionary import Dictionary
from ..errors import InputError
from ..io.names import MAX_SOURCES, SOURCE_NAME, check_names, file_stems, folded
from ..marks import Marks
from .settings import AUTO, DEFAULT_SOURCES, Settings

REST = "rest"


@dataclass(frozen=True)
class Request:
    """Checked as a whole, before any audio is read."""

    settings: Settings
    dictionaries: Mapping[str, Dictionary] = field(default_factory=dict)
    marks: Marks = field(default_factory=Marks)
    everywhere: bool = False  # whether the marks are only examples

    def __post_init__(self) -> None:
        is_mapping = isinstance(self.dictionaries, Mapping)
        if not is_mapping or not all(isinstance(value, Dictionary) for value in self.dictionaries.values()):
            raise InputError("dictionaries must map names to what learn() returns, as in {'bird': bird}")
        if self.everywhere and not self.marks:
            raise InputError("everywhere needs marks: give an example of the sound to find")
        k = self.k or len(self.named) + 1
        known = len(self.dictionaries)
        rank = self.settings.rank
        if not self._fewest <= k <= MAX_SOURCES:
            given = f"{len(self.named)} named sounds and the rest" if self._has_rest else f"{known} dictionaries"
            raise InputError(f"k is {k}, with {given}: give a k from {self._fewest} to {MAX_SOURCES}")
        if rank and known == k:
            raise InputError(f"rank is {rank}, but every source has a dictionary: leave rank out, or raise k")
        if rank and rank < k - known:
            raise InputError(f"rank is {rank}, too few components for k={k}: give a rank of at least {k - known}")
        check_names(self.names(k))

    @property
    def stems(self) -> tuple[str, ...]:
        return tuple(self.settings.stems)

    @cached_property
    def label_names(self) -> dict[str, str]:
        """Each label's source. A dictionary or a stem of the same name is that source, and is held to the marks."""
        others = {folded(name): name for name in (*self.dictionaries, *self.stems)}
        own = [label for label in self.marks if folded(label) not in others]
        stems = file_stems([*others.values(), *own])[len(others) :]
        names = {label: label if SOURCE_NAME.fullmatch(label) else stem for label, stem in zip(own, stems, strict=True)}
        return {label: names.get(label) or others[folded(label)] for label in self.marks}

    @property
    def marked(self) -> tuple[str, ...]:
        """The sources that are known by their marks alone."""
        return tuple(name for name in self.label_names.values() if name not in (*self.dictionaries, *self.stems))

    @property
    def named(self) -> tuple[str, ...]:
        """The sources that the user named, which come first."""
        return (*self.dictionaries, *self.stems, *self.marked)

    @property
    def is_blind(self) -> bool:
        """Blind sources have only numbers, which go by loudness."""
        return not self.named

    @property
    def k(self) -> int | None:
        """The number of sources, or None if they are to be counted."""
        if self.settings.k == AUTO:
            return None
        return int(self.settings.k or max(self._fewest, DEFAULT_SOURCES))

    @property
    def _has_rest(self) -> bool:
        return bool(self.stems or self.marks)

    @property
    def _fewest(self) -> int:
        return len(self.named) + 1 if self._has_rest else len(self.named)

    def names(self, count: int) -> tuple[str, ...]:
        """Of that many sources."""
        numbers = range(1, count - len(self.named) + 1)
        if self.is_blind:
            return tuple(f"source_{number}" for number in numbers)
        others = [REST] if len(numbers) == 1 else [f"{REST}_{number}" for number in numbers]
        if self.marks:  # a label may be "rest" too
            others = file_stems([*self.named, *others])[len(self.named) :]
        return (*self.named, *others)

    def describe(self, sr: int) -> dict[str, Any]:
        """Every setting, with those that were left to audiosep filled in where they have one value."""
        described = asdict(self.settings) | asdict(self.settings.framing(sr))
        described["k"] = self.k or AUTO
        described["dictionaries"] = {name: dictionary.digest for name, dictionary in self.dictionaries.items()}
        if stems := described.pop("stems"):
            described["stems"] = list(stems)
        if self.marks:
            described["marks"] = self.marks.digest
            described["everywhere"] = bool(self.everywhere)
        return described
