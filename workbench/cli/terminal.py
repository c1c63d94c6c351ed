"""Results go to standard output; progress and notes go to standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from workbench.progress import Progress, progress_bar

_SECONDS_BETWEEN_LINES = 10


def show(*lines: str) -> None:
    """Always in UTF-8, like the CSV."""
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))


def tell(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def printable(line: str) -> str:
    """A column's name must not be able to send commands to the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


@contextmanager
def progress(quiet_seconds: float = 60) -> Iterator[Progress]:
    """A bar on a terminal. A log gets a line now and then, once `quiet_seconds` have passed."""
    due = time.monotonic() + quiet_seconds

    def log(share: float, step: str) -> None:
        nonlocal due
        if share < 1 and time.monotonic() >= due:
            tell(f"{share:4.0%} {step}")
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    with progress_bar(enabled=sys.stderr.isatty()) as bar:
        yield bar if sys.stderr.isatty() else log
