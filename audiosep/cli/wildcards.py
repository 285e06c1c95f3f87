"""Expanding arguments on Windows, whose shells leave that to the program.

Click's own expansion takes [1] for a pattern, so take[1].wav would become take1.wav.
"""

import glob
import os
from collections.abc import Iterable


def expand_wildcards(arguments: Iterable[str]) -> list[str]:
    """`arguments` with ~, * and ? expanded. One that names a file, or matches none, stays as it is."""
    expanded = []
    for argument in arguments:
        if os.path.lexists(argument):
            expanded.append(argument)
            continue
        path = os.path.expanduser(argument)  # noqa: PTH111 (an argument need not be a path)
        pattern = path.replace("[", "[[]")
        matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
        expanded += matches or [path]
    return expanded
