"""The manual says that docstrings give all the arguments."""

import inspect
import re

import pytest

import audiosep


def public_callables():
    for module in (audiosep, audiosep.plots):
        yield from (getattr(module, name) for name in module.__all__ if inspect.isfunction(getattr(module, name)))
    made_by_callers = [audiosep.Denoiser, audiosep.Dictionary, audiosep.NMF]
    yield from made_by_callers
    for cls in [*made_by_callers, audiosep.Separation, audiosep.Fit]:
        for name in vars(cls):
            member = getattr(cls, name, None)
            is_ours = inspect.isroutine(member) and getattr(member, "__module__", "").startswith("audiosep")
            if is_ours and callable(member) and not name.startswith("_"):
                yield member


def documented(docstring):
    """The names that head an entry under "Parameters", or stand in backticks."""
    heads = re.findall(r"^([\w*, ]+) : ", docstring, re.MULTILINE)
    quoted = re.findall(r"`\**(\w+)`", docstring)
    return set(re.findall(r"\w+", " ".join(heads + quoted)))


@pytest.mark.parametrize("function", list(public_callables()), ids=lambda function: function.__qualname__)
def test_the_docstring_gives_every_argument(function):
    arguments = set(inspect.signature(function).parameters) - {"self"}
    assert arguments - documented(inspect.getdoc(function) or "") == set()
