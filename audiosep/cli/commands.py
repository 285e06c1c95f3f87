"""The five commands."""

from pathlib import Path
from typing import Any

import click

from ..compute.threads import using_threads
from ..denoising import MAX_ATTENUATION
from ..dictionaries import dictionary
from ..errors import InputError
from ..io.encoding import FORMATS, Encoding
from ..jobs import DenoiseJob, Excerpt, SeparateJob
from ..jobs.analyse import learn_files, rank_recording
from ..jobs.inputs import find_recordings, mirrored
from ..jobs.separate import regroup_folder
from ..nmf import selection
from ..nmf.losses import BETAS
from ..nmf.starts import INITS
from ..output.folder import Output
from ..separation.settings import DEFAULT_SOURCES, MAX_SOURCES, Settings
from . import options
from .console import bar, fraction_bar, say, tell_outcome, warn
from .dispatch import run_many, run_one
from .options import PATH

SEPARATED, DENOISED = Path("separated"), Path("denoised")


@click.command(epilog="Example: audiosep separate mix.wav -k 4")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option(
    "-k",
    "--sources",
    "k",
    type=int,
    show_default=f"{DEFAULT_SOURCES}, or one a dictionary",
    help="How many sources to write.",
)
@click.option("-o", "--output", type=PATH, default=SEPARATED, help="Each result gets a folder in this one.")
@click.option(
    "--dictionary", "dictionaries", type=PATH, multiple=True, help="A known sound, from `audiosep learn`. Repeatable."
)
@click.option(
    "--rank",
    type=int,
    show_default="several fits, pooled",
    help="One fit of this many components. With as many as -k, each is a source.",
)
@click.option(
    "--loss",
    type=click.Choice(BETAS, case_sensitive=False),
    default=Settings.loss,
    help="Itakura-Saito, Kullback-Leibler or least squares.",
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
@options.excerpt
@options.encoding
@click.option("--no-plots", is_flag=True, help="Write no pictures and no report.")
@options.batch
@options.running
def separate(
    inputs: tuple[Path, ...],
    output: Path,
    dictionaries: tuple[Path, ...],
    start: float,
    duration: float | None,
    format: str | None,
    bit_depth: str | None,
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

    INPUTS are audio or video files, or folders of them. The sources add up to the input.
    """
    written = Output(format or Output.format, bit_depth, not no_plots, overwrite)
    job = SeparateJob(Settings(**settings), written, Excerpt(start, duration), dictionaries, resume, threads)
    return run_many(job, list(inputs), output, jobs, scheduler, quiet)


@click.command(epilog="Example: audiosep denoise talk.m4a -o clean.wav")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, default=DENOISED, help="A folder, or for one input a file.")
@click.option("--noise", type=PATH, help="A recording of the noise alone, or its .npz dictionary.")
@click.option(
    "--noise-range", type=options.time_range, metavar="START:END", help="Seconds of the input that hold only noise."
)
@click.option("--target", type=PATH, show_default="speech", help="A dictionary of the sound to keep.")
@click.option("--max-attenuation", default=MAX_ATTENUATION, metavar="DB", help="The most that anything is turned down.")
@click.option("--removed", is_flag=True, help="Also write what was removed, as NAME_removed.")
@click.option("--plot", is_flag=True, help="Also draw before and after, as NAME.png.")
@options.excerpt
@options.encoding
@options.batch
@options.running
def denoise(
    inputs: tuple[Path, ...],
    output: Path,
    start: float,
    duration: float | None,
    format: str | None,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    **settings: Any,
) -> int:
    """Take the noise out of speech, and steady noise out of anything.

    INPUTS are audio or video files, or folders of them.
    """
    single = len(inputs) == 1 and not inputs[0].is_dir()
    to_file = bool(output.suffix) and not output.is_dir() and (single or output.suffix[1:].lower() in FORMATS)
    if to_file and (not single or scheduler):
        raise InputError(f"{output} names one file, but this is a batch: give a folder")
    implied = Encoding.for_path(output).extension if to_file else format or Output.format
    if format not in (None, implied):
        raise InputError(f"--format is {format}, but {output} is {implied}: leave --format out")
    job = DenoiseJob(excerpt=Excerpt(start, duration), format=implied, **settings)
    return (
        run_one(job, inputs[0], output, quiet)
        if to_file
        else run_many(job, list(inputs), output, jobs, scheduler, quiet)
    )


@click.command(epilog="Example: audiosep learn bird1.wav bird2.wav -o bird.npz")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The dictionary. Its name becomes the source's.")
@click.option("--rank", default=dictionary.RANK, help="Templates to keep, at most.")
@click.option("--seed", default=0, help="For the draw of templates.")
@options.excerpt
@options.running
def learn(
    inputs: tuple[Path, ...],
    output: Path,
    rank: int,
    seed: int,
    start: float,
    duration: float | None,
    overwrite: bool,
    threads: int | None,
    quiet: bool,
) -> None:
    """Make a dictionary from examples of one sound.

    INPUTS are files or folders. Give the result to `separate --dictionary`, or to `denoise`.
    """
    files = find_recordings(inputs)
    with using_threads(threads), bar(quiet, total=len(files), unit="file") as shown:

        def on_file(warning: str | None) -> None:
            warn(warning)
            shown.update()

        learned = learn_files(files, output, Excerpt(start, duration), rank, seed, overwrite, on_file)
    if not quiet:
        say(f"Wrote {output}: {learned.rank} templates at {learned.sr} Hz")


@click.command(epilog="Example: audiosep regroup separated/mix drums=1,3 tune=2,4,c12")
@click.argument("folder", type=PATH)
@click.argument("groups", nargs=-1, required=True)
@click.option(
    "-o", "--output", type=PATH, show_default="FOLDER, replacing its sources", help="Where to write the new result."
)
@click.option("--input", "source", type=PATH, show_default="where it was", help="The recording that was separated.")
@options.running
def regroup(
    folder: Path,
    groups: tuple[str, ...],
    output: Path | None,
    source: Path | None,
    overwrite: bool,
    threads: int | None,
    quiet: bool,
) -> None:
    """Merge, rename or split a result's sources, with no new fit.

    Each of GROUPS is NAME=MEMBERS. 3 is a source and c12 a component, as in report.html. What is not
    listed goes to rest.
    """
    members: dict[str, list[str]] = {}
    for group in groups:
        name, _, listed = group.rpartition("=")
        if not name or not listed or name in members:
            raise InputError(f"{group!r} is not a new NAME=MEMBERS: write each name once, as in drums=1,3,c12")
        members[name] = [member.strip() for member in listed.split(",")]
    with fraction_bar(quiet, folder) as progress:
        outcome = regroup_folder(folder, members, output, source, overwrite, threads, progress)
    tell_outcome(outcome, quiet)


@click.command(epilog="Example: audiosep rank piano.wav")
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", type=PATH, default=SEPARATED, help="A .png file, or a folder for NAME/rank.png.")
@click.option("--max-rank", type=click.IntRange(2, MAX_SOURCES), default=12, help="Try every rank up to this.")
@click.option(
    "--loss", type=click.Choice(BETAS, case_sensitive=False), default=selection.LOSS, help="As in `separate`."
)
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
    threads: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Estimate how many components a recording holds.

    The curves and the answer go to standard output.
    """
    recording = Excerpt(start, duration).of(source)
    warn(recording.warning)
    picture = output if output.suffix.lower() == ".png" else mirrored([source], [source], output, [""])[0] / "rank.png"
    with using_threads(threads):
        found = rank_recording(recording, source, picture, range(1, max_rank + 1), **settings)
    click.echo("rank   objective  stability")
    for row in zip(found.ranks, found.cost, found.stability, strict=True):
        click.echo("{:4}  {:10.4g}  {:9.2f}".format(*row))
    click.echo(f"Suggested rank: {found.rank} (elbow at {found.elbow}, stable up to {found.stable})")
    if not quiet:
        say(f"Wrote {picture}")
