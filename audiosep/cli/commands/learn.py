"""`audiosep learn`."""

from pathlib import Path

import click

from ...compute.threads import using_threads
from ...dictionaries import dictionary
from ...jobs import Excerpt
from ...jobs.analyse import learn_files
from ...jobs.inputs import find_recordings
from .. import options
from ..console import bar, say, warn
from ..options import PATH


@click.command(epilog="Example: audiosep learn bird1.wav bird2.wav -o bird.npz")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The dictionary. Its name becomes the source's.")
@options.marks
@click.option("--rank", default=dictionary.RANK, help="Templates to keep, at most.")
@click.option("--seed", default=0, help="For the draw of templates.")
@options.excerpt
@options.running
def learn(
    inputs: tuple[Path, ...],
    output: Path,
    marks: Path | None,
    rank: int,
    seed: int,
    start: float,
    duration: float | None,
    track: int | None,
    overwrite: bool,
    threads: int | None,
    quiet: bool,
) -> None:
    """Make a dictionary from examples of one sound.

    INPUTS are files or folders. Give the result to `separate --dictionary`, or to `denoise`.
    With --marks, the sound need not be alone.
    """
    files = find_recordings(inputs)
    with using_threads(threads), bar(quiet, total=len(files), unit="file") as shown:

        def on_file(warning: str | None) -> None:
            warn(warning)
            shown.update()

        learned = learn_files(
            files,
            output,
            excerpt=Excerpt(start, duration, track),
            marks=marks,
            rank=rank,
            seed=seed,
            overwrite=overwrite,
            on_file=on_file,
        )
    if not quiet:
        say(f"Wrote {output}: {learned.rank} templates at {learned.sr} Hz")
