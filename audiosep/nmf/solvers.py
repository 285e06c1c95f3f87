"""A solver is a kind of step and a way to extrapolate it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, check_choice
from . import steps
from .arrays import Array
from .momentum import BOLD, GEOMETRIC, LINEAR, NONE, STEERED, Extrapolation
from .penalties import Penalty
from .views import Data, Gradient

SOLVERS = ("auto", "bold", "gentle", "mu", "hals", "als", "online")

# Takes a factor, its gradient, the rows that may move and the iteration's number.
LeastSquaresStep = Callable[[Array, Gradient, np.ndarray, int], Array]


@dataclass(frozen=True)
class Solver:
    least_squares: LeastSquaresStep | None = None  # None: multiplicative updates
    extrapolation: Extrapolation = NONE
    templates_first: bool = False


def choose_solver(name: str, data: Data, penalties: Sequence[Penalty] = ()) -> Solver:
    """The solver of that name, unless it has no sound update for this loss and these penalties."""
    check_choice("solver", name, SOLVERS)
    check_penalties(data, penalties)

    if name == "mu":
        return Solver()
    if name == "online":
        _refuse_any(name, [penalty.name for penalty in penalties if not penalty.suits_batches])
        return Solver(steps.hals) if data.least_squares else Solver()

    obstacles = _obstacles_to_least_squares(data, penalties)
    if name in ("hals", "als"):
        _refuse_any(name, obstacles)
        return Solver(steps.hals if name == "hals" else steps.als)
    if not obstacles:
        step = steps.hasty_hals if name == "auto" else steps.hals
        return Solver(step, LINEAR, templates_first=True)

    # Bold steps hold the columns' sums. Below β = 0, or where a penalty sets the scale, those have far to go.
    sums_move_slowly = data.beta < 0 or any(penalty.sets_scale for penalty in penalties)
    if name == "gentle" or sums_move_slowly:
        extrapolation = GEOMETRIC
    elif name == "bold" or not all(penalty.suits_least_squares for penalty in penalties):  # those tie entries together
        extrapolation = BOLD
    else:
        extrapolation = STEERED
    return Solver(extrapolation=extrapolation, templates_first=True)


def check_penalties(data: Data, penalties: Sequence[Penalty]) -> None:
    if penalties and not 0 <= data.beta <= 2:
        raise InputError(f"{penalties[0].name} has no sound update for loss={data.beta:g}: use a β from 0 to 2")


def _obstacles_to_least_squares(data: Data, penalties: Sequence[Penalty]) -> list[str]:
    obstacles = [penalty.name for penalty in penalties if not penalty.suits_least_squares]
    if data.beta != 2:
        obstacles.append(f"loss={data.beta:g}")
    if data.weights is not None:
        obstacles.append("weights")
    return obstacles


def _refuse_any(solver: str, obstacles: list[str]) -> None:
    if obstacles:
        raise InputError(f"solver={solver!r} has no sound update with {obstacles[0]}: use solver='auto'")
