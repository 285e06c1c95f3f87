"""`audiosep rank`."""

from pathlib import Path
from typing import Any

import click

from ...compute.threads import using_threads
from ...io.names import MAX_SOURCES
from ...jobs import Excerpt
from ...jobs.analyse import rank_recording
from ...jobs.inputs import mirrored
from ...nmf import selection
from .. import options
from ..console import say, warn
from ..options import LOSS, PATH, SEPARATED


@click.command(epilog="Example: audiosep rank piano.wav")
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", type=PATH, default=SEPARATED, help="A .png file, or a folder for NAME/rank.png.")
@click.option("--max-rank", type=click.IntRange(2, MAX_SOURCES), default=12, help="Try every rank up to this.")
@click.option("--loss", type=LOSS, default=selection.LOSS, help="As in `separate`.")
@click.option("--restarts", type=click.IntRange(2, 100), default=selection.RESTARTS, help="Fits at each rank.")
@click.option("--seed", default=0, help="For the random starts.")
@options.excerpt
@options.running
def rank(
    source: Path,
    output: Path,
    max_rank: int,
    start: float,
    duration: float | None,
    track: int | None,
    threads: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Estimate how many components a recording holds.

    The curves and the answer go to standard output.
    """
    recording = Excerpt(start, duration, track).of(source)
    warn(recording.warning)
    if output.suffix.lower() == ".png":
        picture = output
    else:
        (folder,) = mirrored([source], [source], output, endings=[""])
        picture = folder / "rank.png"
    with using_threads(threads):
        found = rank_recording(recording, source, picture, ranks=range(1, max_rank + 1), **settings)
    click.echo("rank   objective  stability")
    for tried, cost, stability in zip(found.ranks, found.cost, found.stability, strict=True):
        click.echo(f"{tried:4}  {cost:10.4g}  {stability:9.2f}")
    click.echo(f"Suggested rank: {found.rank} (elbow at {found.elbow}, stable up to {found.stable})")
    if not quiet:
        say(f"Wrote {picture}")
