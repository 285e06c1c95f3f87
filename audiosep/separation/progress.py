"""Telling a caller the fraction of the work that is done. To cancel the work, their function raises."""

from collections.abc import Callable, Iterable, Iterator

Progress = Callable[[float], object] | None


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """For the part of the work that lies between these fractions."""
    if progress is None:
        return None
    return lambda fraction: progress(start + fraction * (end - start))


def reported[Item](items: Iterable[Item], count: int, progress: Progress) -> Iterator[Item]:
    """The `count` `items`, with a report after each."""
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(done / count)
