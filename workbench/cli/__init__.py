"""The `workbench` command. Nothing heavy is imported until the arguments have been understood."""

import os
import signal
import sys
from collections.abc import Sequence

from workbench.cli.arguments import UsageError, build_parser, table_arguments
from workbench.cli.terminal import tell
from workbench.errors import WorkbenchError

__all__ = ["main", "table_arguments"]


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # as a program: being told to stop also clears away half-written files
        signal.signal(signal.SIGTERM, signal.default_int_handler)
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


def _fail(message: str, status: int) -> int:
    tell(" ".join(["workbench:", *message.splitlines()]))
    return status
