"""`audiosep denoise`."""

from pathlib import Path
from typing import Any

import click

from ...denoising import KEEPS, MAX_ATTENUATION
from ...errors import InputError
from ...io.encoding import FORMATS, Encoding
from ...jobs import DenoiseJob, Excerpt
from ...output.folder import Output
from .. import options
from ..dispatch import run_many, run_one
from ..options import PATH

DENOISED = Path("denoised")


@click.command(epilog="Example: audiosep denoise talk.m4a -o clean.wav")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, default=DENOISED, help="A folder, or for one input a file.")
@click.option("--noise", type=PATH, help="A recording of the noise alone, or its .npz dictionary.")
@click.option(
    "--noise-range", type=options.time_range, metavar="START:END", help="Seconds of the input that hold only noise."
)
@click.option("--target", type=PATH, show_default="speech", help="A dictionary of the sound to keep.")
@click.option(
    "--keep",
    type=click.Choice(KEEPS, case_sensitive=False),
    default=DenoiseJob.keep,
    help="speech removes all else everywhere; all removes only steady noise.",
)
@click.option(
    "--protect",
    type=options.time_span,
    multiple=True,
    metavar="START:END",
    help="Seconds of the input to leave as they are. Give it once for each span.",
)
@click.option("--dereverb", is_flag=True, help="Also remove the room's reverberation.")
@click.option("--max-attenuation", default=MAX_ATTENUATION, metavar="DB", help="The most that anything is turned down.")
@click.option("--removed", is_flag=True, help="Also write what was removed, as NAME_removed.")
@click.option("--plot", is_flag=True, help="Also draw before and after, as NAME.png.")
@options.excerpt
@options.encoding
@options.no_metadata
@options.batch
@options.running
def denoise(
    inputs: tuple[Path, ...],
    output: Path,
    start: float,
    duration: float | None,
    track: int | None,
    format: str | None,
    no_metadata: bool,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    **settings: Any,
) -> int:
    """Take the noise out of speech, and steady noise out of anything.

    INPUTS are audio or video files, or folders of them.
    """
    one_input = len(inputs) == 1 and not inputs[0].is_dir()
    to_file = _names_a_file(output, one_input)
    if to_file:
        if scheduler or not one_input:
            raise InputError(f"{output} names one file, but this is a batch: give a folder")
        implied = Encoding.for_path(output).extension
        if format not in (None, implied):
            raise InputError(f"--format is {format}, but {output} is {implied}: leave --format out")
        format = implied
    job = DenoiseJob(
        excerpt=Excerpt(start, duration, track), format=format or Output.format, metadata=not no_metadata, **settings
    )
    if to_file:
        return run_one(job, inputs[0], output, quiet)
    return run_many(job, list(inputs), output, jobs, scheduler, quiet)


def _names_a_file(output: Path, one_input: bool) -> bool:
    """For a batch, only an audio extension says so: its folder may well be called clean.v2."""
    if not output.suffix or output.is_dir():
        return False
    return one_input or output.suffix[1:].lower() in FORMATS
