"""`audiosep regroup`."""

from pathlib import Path

import click

from ...errors import InputError
from ...jobs.separate import regroup_folder
from .. import options
from ..console import fraction_bar, tell_outcome
from ..options import PATH


@click.command(epilog="Example: audiosep regroup separated/mix drums=1,3 tune=2,4,c12")
@click.argument("folder", type=PATH)
@click.argument("groups", nargs=-1, required=True)
@click.option(
    "-o", "--output", type=PATH, show_default="FOLDER, replacing its sources", help="Where to write the new result."
)
@options.moved_inputs
@options.no_metadata
@options.running
def regroup(
    folder: Path,
    groups: tuple[str, ...],
    output: Path | None,
    inputs: tuple[Path, ...],
    no_metadata: bool,
    overwrite: bool,
    threads: int | None,
    quiet: bool,
) -> None:
    """Merge, rename or split a result's sources, with no new fit.

    Each of GROUPS is NAME=MEMBERS. 3 is a source and c12 a component, as in report.html. What is not
    listed goes to rest.
    """
    members = _parse_groups(groups)
    with fraction_bar(quiet, folder) as progress:
        outcome = regroup_folder(
            folder, members, output, inputs, overwrite, threads, progress, metadata=not no_metadata
        )
    tell_outcome(outcome, quiet)


def _parse_groups(groups: tuple[str, ...]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    for group in groups:
        name, _, listed = group.rpartition("=")
        if not name or not listed or name in members:
            raise InputError(f"{group!r} is not a new NAME=MEMBERS: write each name once, as in drums=1,3,c12")
        members[name] = [member.strip() for member in listed.split(",")]
    return members
