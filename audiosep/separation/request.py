"""What the user asks for: the settings, and the sounds that are known."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from ..dictionaries.dictionary import Dictionary
from ..errors import InputError
from ..io.names import MAX_SOURCES, check_names
from .settings import DEFAULT_SOURCES, Settings

REST = "rest"


@dataclass(frozen=True)
class Request:
    """Checked as a whole, before any audio is read."""

    settings: Settings
    dictionaries: Mapping[str, Dictionary] = field(default_factory=dict)

    def __post_init__(self) -> None:
        is_mapping = isinstance(self.dictionaries, Mapping)
        if not is_mapping or not all(isinstance(value, Dictionary) for value in self.dictionaries.values()):
            raise InputError("dictionaries must map names to what learn() returns, as in {'bird': bird}")
        k = self.k
        known = len(self.dictionaries)
        rank = self.settings.rank
        if not known <= k <= MAX_SOURCES:
            raise InputError(f"k is {k}, with {known} dictionaries: give a k from {known} to {MAX_SOURCES}")
        if rank and known == k:
            raise InputError(f"rank is {rank}, but every source has a dictionary: leave rank out, or raise k")
        if rank and rank < k - known:
            raise InputError(f"rank is {rank}, too few components for k={k}: give a rank of at least {k - known}")
        check_names(self.names(k))

    @property
    def k(self) -> int:
        return self.settings.k or max(len(self.dictionaries), DEFAULT_SOURCES)

    @property
    def is_blind(self) -> bool:
        """Blind sources have only numbers, which go by loudness."""
        return not self.dictionaries

    def names(self, count: int) -> tuple[str, ...]:
        """Of that many sources: those that the user named come first."""
        numbers = range(1, count - len(self.dictionaries) + 1)
        if self.is_blind:
            return tuple(f"source_{number}" for number in numbers)
        others = [REST] if len(numbers) == 1 else [f"{REST}_{number}" for number in numbers]
        return (*self.dictionaries, *others)

    def describe(self, sr: int) -> dict[str, Any]:
        """Every setting, with those that were left to audiosep filled in where they have one value."""
        digests = {name: dictionary.digest for name, dictionary in self.dictionaries.items()}
        return asdict(self.settings) | asdict(self.settings.framing(sr)) | {"k": self.k, "dictionaries": digests}
