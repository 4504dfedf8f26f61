"""The command line. Each module of `commands` adds one command and imports what it needs when run."""

import argparse
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from quantpls.cli import commands
from quantpls.errors import QuantplsError

USER_ERROR = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="quantpls", description="Walk-forward studies of PLS against PCR. Try: quantpls demo"
    )
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{found.name}")
        own = choices.add_parser(found.name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(own)
        own.set_defaults(execute=command.execute)
    options = parser.parse_args(arguments)
    if arguments is None:
        # Being terminated then cleans up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # A terminal that lacks a sign such as ² must not fail a finished run.
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        return options.execute(options) or 0
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would complain again on flushing.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (QuantplsError, OSError) as error:
        from quantpls.cli.terminal import printable

        print(printable(f"error: {error}"), file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
