"""Every choice that shapes a separation, with its default."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..compute.tensors import check_device
from ..errors import InputError, check_choice, check_integer, check_number
from ..io.names import MAX_SOURCES
from ..nmf.losses import BETAS
from ..nmf.starts import DETERMINISTIC, INITS
from ..signal.stft import MAX_WINDOW, Framing
from .fitting.fitter import Fitter
from .grouping import STEMS

AUTO = "auto"
DEFAULT_SOURCES = 2
MAX_RANK = 512
MAX_OVERLAP = 32  # windows over one sample
MAX_WEIGHT = 1e6


@dataclass(frozen=True)
class Settings:
    """The keywords of `separate`. None leaves the choice to audiosep."""

    k: int | str | None = None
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
    stems: Sequence[str] = ()

    def __post_init__(self) -> None:
        checked = {
            "k": _check_k(self.k),
            "stems": _check_stems(self.stems),
            "rank": _optional_integer("rank", self.rank, 1, MAX_RANK),
            "loss": check_choice("loss", self.loss, BETAS),
            "smoothness": check_number("smoothness", self.smoothness, 0, MAX_WEIGHT),
            "sparsity": check_number("sparsity", self.sparsity, 0, MAX_WEIGHT),
            "graph_weight": check_number("graph_weight", self.graph_weight, 0, MAX_WEIGHT),
            "init": check_choice("init", self.init, INITS),
            "restarts": check_integer("restarts", self.restarts, 1, 1000),
            "max_iter": check_integer("max_iter", self.max_iter, 1, 1_000_000),
            "seed": check_integer("seed", self.seed, 0, 2**63 - 1),
            "n_fft": _optional_integer("n_fft", self.n_fft, 16, MAX_WINDOW),
            "hop_length": _optional_integer("hop_length", self.hop_length, 1, MAX_WINDOW),
            "device": None if self.device is None else str(check_device(self.device)),
        }
        for name, value in checked.items():  # as plain numbers, which JSON can hold
            object.__setattr__(self, name, value)
        if self.restarts > 1 and self.init in DETERMINISTIC:
            raise InputError(f"restarts is {self.restarts}, but init {self.init} is deterministic: leave one out")

    @property
    def fitter(self) -> Fitter:
        return Fitter(
            loss=self.loss,
            smoothness=self.smoothness,
            sparsity=self.sparsity,
            graph_weight=self.graph_weight,
            init=self.init,
            restarts=self.restarts,
            max_iter=self.max_iter,
            seed=self.seed,
            device=self.device,
        )

    def framing(self, sr: int) -> Framing:
        framing = Framing.choose(sr, self.n_fft, self.hop_length)
        check_integer("hop_length", framing.hop_length, math.ceil(framing.n_fft / MAX_OVERLAP), framing.n_fft)
        return framing


def _check_k(k: Any) -> int | str | None:
    if not isinstance(k, str):
        return _optional_integer("k", k, 1, MAX_SOURCES)
    if k != AUTO:
        raise InputError(f"k is {k!r}: give a whole number from 1 to {MAX_SOURCES}, or {AUTO!r}")
    return k


def _check_stems(stems: Any) -> tuple[str, ...]:
    """A list of names, or one string with commas. Spaces and letter case do not count."""
    listed = stems.split(",") if isinstance(stems, str) else stems if isinstance(stems, Iterable) else [stems]
    return tuple(check_choice("a stem", str(name).strip().lower(), STEMS) for name in listed)


def _optional_integer(name: str, value: Any, low: int, high: int) -> int | None:
    return None if value is None else check_integer(name, value, low, high)
