"""`audiosep separate`."""

from pathlib import Path
from typing import Any

import click

from ...errors import InputError
from ...jobs import Excerpt, SeparateJob
from ...jobs.inputs import find_recordings
from ...nmf.starts import INITS
from ...output.folder import Output
from ...separation.grouping import STEMS
from ...separation.settings import Settings
from .. import options
from ..dispatch import run_many
from ..options import LOSS, PATH, SEPARATED


@click.command(epilog="Example: audiosep separate mix.wav -k 4")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@options.sources
@click.option("--stems", metavar="KINDS", multiple=True, help=f"Any of {','.join(STEMS)}. All else goes to rest.")
@click.option("-o", "--output", type=PATH, default=SEPARATED, help="Each result gets a folder in this one.")
@click.option(
    "--dictionary", "dictionaries", type=PATH, multiple=True, help="A known sound, from `audiosep learn`. Repeatable."
)
@options.marks
@click.option("--everywhere", is_flag=True, help="Take the marks as examples, and find the sounds wherever else.")
@click.option(
    "--rank",
    type=int,
    show_default="several fits, pooled",
    help="One fit of this many components. With as many as -k, each is a source.",
)
@click.option(
    "--loss",
    type=LOSS,
    default=Settings.loss,
    help="Itakura-Saito, Kullback-Leibler or least squares. A blind fit with `is` or `frobenius` starts from a KL fit.",
)
@click.option("--smoothness", type=float, default=Settings.smoothness, help="Weight on activations changing slowly.")
@click.option("--sparsity", type=float, default=Settings.sparsity, help="Weight on the activations' L1 norm.")
@click.option(
    "--graph-weight", type=float, default=Settings.graph_weight, help="Weight on similar frames sharing activations."
)
@click.option("--init", type=click.Choice(INITS), default=Settings.init, help="How a fit starts.")
@click.option("--restarts", default=Settings.restarts, help="Keep the best of this many starts.")
@click.option("--max-iter", default=Settings.max_iter, help="Iterations in a fit, at most.")
@click.option("--seed", default=Settings.seed, help="For the random starts.")
@click.option("--n-fft", type=int, show_default="about 93 ms", help="The window, in samples.")
@click.option("--hop-length", type=int, show_default="a quarter of the window", help="The hop, in samples.")
@click.option("--device", show_default="the CPU", help="Fit on a PyTorch device, such as cuda.")
@click.option("--as-channels", is_flag=True, help="Take INPUTS as the microphones of one recording.")
@options.excerpt
@options.encoding
@click.option("--mono", is_flag=True, help="Write each source only from the channel where it is clearest.")
@options.no_metadata
@click.option("--no-plots", is_flag=True, help="Write no pictures and no report.")
@options.batch
@options.running
def separate(
    inputs: tuple[Path, ...],
    output: Path,
    dictionaries: tuple[Path, ...],
    stems: tuple[str, ...],
    marks: Path | None,
    everywhere: bool,
    as_channels: bool,
    start: float,
    duration: float | None,
    track: int | None,
    format: str | None,
    bit_depth: str | None,
    mono: bool,
    no_metadata: bool,
    no_plots: bool,
    jobs: int | None,
    scheduler: str | None,
    resume: bool,
    overwrite: bool,
    threads: int | None,
    quiet: bool,
    **settings: Any,
) -> int:
    """Pull recordings apart into their sounds.

    INPUTS are audio or video files, or folders of them. The sources add up to the input, except with --mono.
    """
    sources = list(inputs)
    other_microphones: list[Path] = []
    if as_channels:
        first, *other_microphones = find_recordings(inputs, besides=[output])
        if not other_microphones:
            raise InputError(
                f"--as-channels needs several files, but there is only {first}: give one for each microphone"
            )
        sources = [first]
    job = SeparateJob(
        settings=Settings(stems=",".join(stems) if stems else (), **settings),
        output=Output(
            format=format or Output.format,
            bit_depth=bit_depth,
            plots=not no_plots,
            overwrite=overwrite,
            metadata=not no_metadata,
            mono=mono,
        ),
        excerpt=Excerpt(start, duration, track),
        dictionaries=dictionaries,
        resume=resume,
        threads=threads,
        other_microphones=tuple(other_microphones),
        marks=marks,
        everywhere=everywhere,
    )
    return run_many(job, sources, output, jobs, scheduler, quiet)
