"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..compute.threads import MAX_THREADS
from ..io.encoding import BIT_DEPTHS, FORMATS
from ..jobs import Excerpt
from ..nmf.losses import BETAS
from ..separation.settings import AUTO, DEFAULT_SOURCES

PATH = click.Path(path_type=Path, readable=False)  # the jobs report what cannot be read
LOSS = click.Choice(BETAS, case_sensitive=False)
SEPARATED = Path("separated")
MAX_JOBS = 256


def together(*options: Callable[..., Any]) -> Callable[..., Any]:
    """One decorator that adds all these `options`, in this order."""

    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def time_span(text: str) -> tuple[float, float]:
    """The seconds that `text` gives as START:END."""
    mistake = click.BadParameter(f"{text!r} is not START:END in seconds, such as 0:1.5.")
    try:
        start, end = map(float, text.split(":"))
    except ValueError:
        raise mistake from None
    if not 0 <= start < end:
        raise mistake
    return start, end


def time_range(text: str) -> Excerpt:
    """The excerpt that `text` gives as START:END."""
    start, end = time_span(text)
    return Excerpt(start, end - start)


def _count(text: str) -> int | str:
    if text.lower() == AUTO:
        return AUTO
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither a whole number nor {AUTO}.") from None


sources = click.option(
    "-k",
    "--sources",
    "k",
    type=_count,
    metavar="N|auto",
    show_default=f"{DEFAULT_SOURCES}, or what the named sounds need",
    help="How many sources to write. With auto, audiosep counts them.",
)
moved_inputs = click.option(
    "--input",
    "inputs",
    type=PATH,
    multiple=True,
    show_default="where it was",
    help="The recording that was separated. After --as-channels, give each of its files in order.",
)
excerpt = together(
    click.option("--start", type=float, default=Excerpt.start, metavar="SECONDS", help="Where to begin."),
    click.option("--duration", type=float, metavar="SECONDS", show_default="to the end", help="How much to take."),
    click.option(
        "--track",
        type=click.IntRange(1),
        metavar="NUMBER",
        show_default="the one a player takes",
        help="Which of a file's sound tracks, from 1.",
    ),
)
marks = click.option(
    "--marks",
    type=PATH,
    help="When sounds are heard: Audacity labels, a Raven table, RTTM or CSV. Or a folder, with one for each input.",
)
no_metadata = click.option(
    "--no-metadata", is_flag=True, help="Leave the input's timecode, markers, comments and location out of the audio."
)
encoding = together(
    click.option(
        "--format", type=click.Choice(FORMATS, case_sensitive=False), show_default="wav", help="Of the audio written."
    ),
    click.option(
        "--bit-depth",
        type=click.Choice(BIT_DEPTHS),
        show_default="32-bit float; 24 for flac",
        help="Of the audio written.",
    ),
)
batch = together(
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, MAX_JOBS),
        show_default="by the CPUs and the files",
        help="Worker processes.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster, such as tcp://host:8786."),
    click.option("--resume", is_flag=True, help="Skip what is already complete with these settings."),
)
running = together(
    click.option("--overwrite", is_flag=True, help="Replace other files that are in the way."),
    click.option("--threads", type=click.IntRange(1, MAX_THREADS), show_default="all CPUs", help="In each process."),
    click.option("--quiet", "-q", is_flag=True, help="Print only warnings and errors."),
)
