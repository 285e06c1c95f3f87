"""Messages and progress, on stderr."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..io.text import printable
from ..jobs import Outcome
from ..output.folder import MODEL, PICTURES, RECORD

NAMED_FAILURES = 10


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(message: str | None) -> None:
    if message:
        say(f"warning: {message}")


def bar(quiet: bool, **options: Any) -> Any:
    """It shows only on a terminal."""
    from tqdm import tqdm

    return tqdm(disable=quiet or None, leave=False, dynamic_ncols=True, **options)


@contextmanager
def fraction_bar(quiet: bool, path: Path) -> Iterator[Callable[[float], object]]:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with bar(quiet, total=1000, desc=printable(path.name), bar_format=layout) as shown:
        yield lambda fraction: shown.update(round(1000 * fraction) - shown.n)


def tell_outcome(outcome: Outcome, quiet: bool) -> None:
    """What was written where."""
    warn(outcome.message)
    details = outcome.details
    if quiet:
        return
    if outcome.status == "skipped":
        say(f"{outcome.output} is already complete")
        return
    if "sources" in details:
        say(f"Wrote {outcome.output} in {details['seconds']:.1f} s:")
        for source in details["sources"]:
            say(f"  {source['file']:16} {source['energy_share']:4.0%} of the energy")
        say(f"  {', '.join([*PICTURES * details['settings']['plots'], RECORD, MODEL])}")
    else:
        written = (str(outcome.output.with_name(name)) for name in details["settings"]["files"])
        say(f"Wrote {', '.join(written)} in {details['seconds']:.1f} s")
    if details["gain"] != 1:
        say(f"A gain of {details['gain']:.3g} was applied, so that nothing clips")


def tell_batch(outcomes: Iterable[Outcome], total: int, folder: Path, quiet: bool) -> int:
    """One bar, each problem as it comes, and a summary. Returns the exit status."""
    counts, failed = Counter[str](), []
    with bar(quiet, total=total, unit="file") as shown:
        for outcome in outcomes:
            counts[outcome.status] += 1
            if outcome.status == "failed":
                failed.append(str(outcome.input))
            if outcome.message:
                shown.clear()
                subject = "" if str(outcome.input) in outcome.message else f"{outcome.input}: "
                say(f"{'error' if outcome.status == 'failed' else 'warning'}: {subject}{outcome.message}")
            shown.update()
    if failed or not quiet:
        say(f"{counts['done']} written to {folder}, {counts['skipped']} already complete, {len(failed)} failed")
    if failed:
        say(f"Failed: {', '.join(sorted(failed)[:NAMED_FAILURES])}{', ...' * (len(failed) > NAMED_FAILURES)}")
    return 1 if failed else 0
