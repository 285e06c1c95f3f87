"""The command line: arguments in, messages out."""

import gc
import signal
import sys
from collections.abc import Sequence

import click

from ..compute.heap import share_one_heap
from ..errors import InputError
from ..version import __version__
from .commands import COMMANDS
from .console import say
from .wildcards import expand_wildcards

INTERRUPTED = 130


@click.group(
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
    epilog="Example: audiosep separate mix.wav -k 4",
)
@click.version_option(__version__, prog_name="audiosep")
def program() -> None:
    """Pull a recording apart into its sounds, or clean a noisy one."""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run the command line `arguments`, by default the process's own, and return the exit status.

    Whatever the user can mend is told in one line.
    """
    if arguments is None:
        arguments = expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    try:
        return program.main(arguments, "audiosep", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "audiosep"
        say(f"error: {error.format_message()} See {command} --help.")
        return error.exit_code
    except (InputError, OSError) as error:
        say(f"error: {error}")
    except MemoryError:
        say("error: out of memory: use fewer --jobs or --threads, or a smaller --rank or --n-fft")
    except click.Abort:
        say("interrupted")
        return INTERRUPTED
    return 1


def main() -> None:
    """The installed command, which has the process to itself."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    # numba and matplotlib make 300,000 objects that all stay in use: searching them for garbage only costs time.
    gc.set_threshold(1_000_000)
    share_one_heap()
    status = run()
    gc.freeze()
    sys.exit(status)
