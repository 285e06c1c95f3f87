"""A solver is a kind of step and a way to extrapolate it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, check_choice
from . import steps
from .arrays import Array
from .momentum import BOLD, GEOMETRIC, LINEAR, NONE, Extrapolation
from .views import Data, Gradient

SOLVERS = ("auto", "gentle", "mu", "hals", "als", "online")


@dataclass(frozen=True)
class Solver:
    least_squares: Callable[[Array, Gradient, np.ndarray, int], Array] | None  # None: multiplicative updates
    extrapolation: Extrapolation = NONE
    templates_first: bool = False


def choose_solver(name: str, data: Data, penalties: Sequence[str] = ()) -> Solver:
    """The solver of that name, unless it has no sound update for this loss and these penalties."""
    check_choice("solver", name, SOLVERS)
    if penalties and not 0 <= data.beta <= 2:
        raise InputError(f"{penalties[0]} has no sound update for loss={data.beta:g}: use a β from 0 to 2")
    if name == "online":
        obstacles = [penalty for penalty in penalties if penalty != "sparsity"]
    else:
        obstacles = [penalty for penalty in penalties if penalty not in ("sparsity", "l2")]
        obstacles += [f"loss={data.beta:g}"] * (data.beta != 2) + ["weights"] * (data.weights is not None)
    if obstacles and name not in ("auto", "gentle", "mu"):
        raise InputError(f"solver={name!r} has no sound update with {obstacles[0]}: use solver='auto'")
    if name in ("auto", "gentle"):
        # Below β = 0, or where a penalty sets the templates' scale, the columns' sums have far to go as well.
        gentle = name == "gentle" or data.beta < 0 or "l2" in penalties or "orthogonality" in penalties
        return Solver(None, GEOMETRIC if gentle else BOLD, True) if obstacles else Solver(steps.hals, LINEAR, True)
    if name == "online" and data.least_squares:
        name = "hals"
    return Solver({"hals": steps.hals, "als": steps.als}.get(name))
