"""Every choice that shapes a separation, with its default."""

from dataclasses import dataclass
from typing import Any

from ..errors import InputError, check_choice, check_integer, check_number
from ..io.names import MAX_SOURCES
from ..nmf.arrays import check_device
from ..nmf.losses import BETAS
from ..nmf.starts import DETERMINISTIC, INITS
from ..signal.stft import MAX_WINDOW, Framing

DEFAULT_SOURCES = 2
MAX_RANK = 512
MAX_OVERLAP = 32  # windows over one sample
MAX_WEIGHT = 1e6


@dataclass(frozen=True)
class Settings:
    """The keywords of `separate`. None leaves the choice to audiosep."""

    k: int | None = None
    rank: int | None = None
    loss: str = "is"
    smoothness: float = 0.005
    sparsity: float = 0
    graph_weight: float = 0
    init: str = "random"
    restarts: int = 1
    max_iter: int = 25
    seed: int = 0
    n_fft: int | None = None
    hop_length: int | None = None
    device: Any = None

    def __post_init__(self) -> None:
        check_choice("loss", self.loss, BETAS)
        check_choice("init", self.init, INITS)
        for name in ("smoothness", "sparsity", "graph_weight"):
            object.__setattr__(self, name, check_number(name, getattr(self, name), 0, MAX_WEIGHT))
        spans = {"restarts": (1, 1000), "max_iter": (1, 1_000_000), "seed": (0, 2**63 - 1)}
        optional = {
            "k": (1, MAX_SOURCES),
            "rank": (1, MAX_RANK),
            "n_fft": (16, MAX_WINDOW),
            "hop_length": (1, MAX_WINDOW),
        }
        for name, span in (spans | optional).items():
            if name in spans or getattr(self, name) is not None:
                object.__setattr__(self, name, check_integer(name, getattr(self, name), *span))
        if self.restarts > 1 and self.init in DETERMINISTIC:
            raise InputError(f"restarts is {self.restarts}, but init {self.init} is deterministic: leave one out")
        if self.device is not None:
            object.__setattr__(self, "device", str(check_device(self.device)))

    def source_count(self, known: int) -> int:
        """How many sources come out, given this many dictionaries."""
        k = self.k or max(known, DEFAULT_SOURCES)
        if k < known or k > MAX_SOURCES:
            raise InputError(f"k is {k}, with {known} dictionaries: give a k from {known} to {MAX_SOURCES}")
        if self.rank and known == k:
            raise InputError(f"rank is {self.rank}, but every source has a dictionary: leave rank out, or raise k")
        if self.rank and self.rank < k - known:
            raise InputError(f"rank is {self.rank}, too few components for k={k}: give a rank of at least {k - known}")
        return k

    def framing(self, sr: int) -> Framing:
        framing = Framing.choose(sr, self.n_fft, self.hop_length)
        check_integer("hop_length", framing.hop_length, -(-framing.n_fft // MAX_OVERLAP), framing.n_fft)
        return framing
