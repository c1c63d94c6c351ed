"""The `workbench` command. Nothing heavy is imported until the arguments have been understood."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from workbench.cli.arguments import UsageError, build_parser, table_arguments
from workbench.cli.terminal import tell
from workbench.errors import WorkbenchError

__all__ = ["main", "table_arguments"]


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _behave_as_a_program()
    parser = build_parser()
    try:
        arguments = parser.parse_args(argv)
        if arguments.command is None:
            parser.print_help(sys.stderr)
            return 2
        from workbench.cli import commands

        getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `workbench detect FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    except MemoryError:
        return _fail("Out of memory: fit on part of the table, with `detect --sample ROWS`.", 1)
    except (WorkbenchError, OSError) as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    return 0


def _behave_as_a_program() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clears away half-written files
    # Imports make a million objects that live to the end. Searching them for garbage, again and
    # again and once more on the way out, would be a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _fail(message: str, status: int) -> int:
    tell(" ".join(["workbench:", *message.splitlines()]))
    return status
