"""Messages and progress, on stderr."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..io.text import printable
from ..jobs import Outcome
from ..output.folder import FOUND, MODEL, PICTURES, RECORD
from ..separation.settings import AUTO

ABSENT = 0.001  # of the energy
NAMED_FAILURES = 10
BAR_STEPS = 1000


def say(message: str) -> None:
    """Print `message` on one line."""
    print(printable(message), file=sys.stderr)


def warn(message: str | None) -> None:
    """Print `message` as a warning, if there is one."""
    if message:
        say(f"warning: {message}")


def bar(quiet: bool, **options: Any) -> Any:
    """A progress bar with tqdm's `options`. It shows only on a terminal, and not if `quiet`."""
    from tqdm import tqdm

    return tqdm(disable=True if quiet else None, leave=False, dynamic_ncols=True, **options)


@contextmanager
def fraction_bar(quiet: bool, path: Path) -> Iterator[Callable[[float], object]]:
    """A function that shows how much of the work on `path` is done, unless `quiet`."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with bar(quiet, total=BAR_STEPS, desc=printable(path.name), bar_format=layout) as shown:
        yield lambda fraction: shown.update(round(BAR_STEPS * fraction) - shown.n)


def tell_outcome(outcome: Outcome, quiet: bool) -> None:
    """Say what `outcome` wrote where. If `quiet`, give only its warning."""
    warn(outcome.message)
    if quiet:
        return
    if outcome.status == "skipped":
        say(f"{outcome.output} is already complete")
        return
    if "sources" in outcome.details:
        _tell_folder(outcome.output, outcome.details)
    else:
        _tell_files(outcome.output, outcome.details)
    if outcome.details["gain"] != 1:
        say(f"A gain of {outcome.details['gain']:.3g} was applied, so that nothing clips")


def tell_batch(outcomes: Iterable[Outcome], total: int, folder: Path, quiet: bool) -> int:
    """Show one bar for `total` `outcomes`, each problem as it comes, and what was written to `folder`.

    If `quiet`, only problems are told. Returns the exit status.
    """
    counts = Counter[str]()
    failed = []
    with bar(quiet, total=total, unit="file") as shown:
        for outcome in outcomes:
            counts[outcome.status] += 1
            if outcome.status == "failed":
                failed.append(str(outcome.input))
            if outcome.message:
                shown.clear()
                _tell_problem(outcome)
            shown.update()
    if failed or not quiet:
        say(f"{counts['done']} written to {folder}, {counts['skipped']} already complete, {len(failed)} failed")
    if not failed:
        return 0
    named = sorted(failed)[:NAMED_FAILURES]
    if len(failed) > NAMED_FAILURES:
        named.append("...")
    say(f"Failed: {', '.join(named)}")
    return 1


def _tell_folder(folder: Path, details: dict[str, Any]) -> None:
    if not details["regrouped"] and (places := _describe_places(details)):
        say(places)
    if details["settings"].get("k") == AUTO and not details["regrouped"]:
        count = len(details["sources"])
        say("Found one sound" if count == 1 else f"Found {count} sounds")
    say(f"Wrote {folder} in {details['seconds']:.1f} s:")
    settings = details["settings"]
    for source in details["sources"]:
        channel = f", from channel {source['channel']}" if "channel" in source else ""
        say(f"  {source['file']:16} {_describe(source, settings.get('stems', ()))}{channel}")
    pictures = PICTURES if settings["plots"] else ()
    if "found" in details:
        counts = ", ".join(f"{count} of {label}" for label, count in details["found"].items())
        say(f"  {FOUND:16} has the marks, with the examples: {counts}")
    say(f"  {', '.join([*pictures, RECORD, MODEL])}")


def _describe_places(details: dict[str, Any]) -> str | None:
    """Which kind of place was found. There is nothing to say of a recording with one channel."""
    match details["places"]:
        case "panned":
            return f"Found a panned mix, with {len(details['directions'])} directions"
        case "meeting":
            return (
                f"Found a room, with sound from {details['seats']} places, on {len(details['microphones'])} microphones"
            )
        case "room":
            return f"Found a room, on {len(details['microphones'])} microphones: separating by timbre and place"
        case _ if details["channels"] > 1:
            return "Found no place to use in the channels: separating by timbre"
    return None


def _describe(source: dict[str, Any], stems: Sequence[str]) -> str:
    if source["name"] in stems and source["energy_share"] < ABSENT:
        return f"is nearly silent: the recording seems to have no {source['name']}"
    share = f"{source['energy_share']:4.0%} of the energy"
    return share if source["kind"] in (None, source["name"]) else f"{share}, probably {source['kind']}"


def _tell_files(output: Path, details: dict[str, Any]) -> None:
    written = [str(output.with_name(name)) for name in details["settings"]["files"]]
    say(f"Wrote {', '.join(written)} in {details['seconds']:.1f} s")


def _tell_problem(outcome: Outcome) -> None:
    kind = "error" if outcome.status == "failed" else "warning"
    if str(outcome.input) in str(outcome.message):
        say(f"{kind}: {outcome.message}")
    else:
        say(f"{kind}: {outcome.input}: {outcome.message}")
