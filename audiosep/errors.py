"""The one error that bad input raises, and the checks that every layer shares."""

import errno
import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """An argument or a file cannot be used. The message is one line: the cause, then the remedy."""


class InputWarning(UserWarning):
    """A file could be used only in part."""


def check_integer(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """`value` as an int from `low` to `high`. The error calls it `name`."""
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_whole or not low <= int(value) <= high:
        raise InputError(f"{name} is {value!r}: give a whole number {_span(low, high)}")
    return int(value)


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    """`value` as a float from `low` to `high`. The error calls it `name`."""
    is_finite = isinstance(value, Real) and math.isfinite(value)
    if not is_finite or not low <= float(value) <= high:
        raise InputError(f"{name} is {value!r}: give a finite number {_span(low, high)}")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """`value`, if it is one of `choices`. The error calls it `name`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}: choose one of {', '.join(choices)}")
    return value


@contextmanager
def file_errors(verb: str, path: object) -> Iterator[None]:
    """Turn the system's errors about a file into one line with a remedy."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "free some space or write elsewhere" if full else "check the path and its permissions"
        raise InputError(f"cannot {verb} {path} ({error.strerror or error}): {remedy}") from error


def _span(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"
