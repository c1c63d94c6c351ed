"""How long jobs report progress, and how they are cancelled."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share done and the step under way. It may raise Cancelled to stop the job."""


class Cancelled(Exception):
    """The job's result is no longer wanted."""


def silent(share: float, step: str) -> None:
    """Report to nobody."""


@contextmanager
def progress_bar(*, enabled: bool = True) -> Iterator[Progress]:
    """Yield a bar on standard error, which appears once the job has taken a second."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar:20}| {desc}"
    # A notebook paints standard error red, and keeps the red strip after the bar has gone.
    file = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    with tqdm(
        total=1.0, file=file, bar_format=layout, delay=1.0, leave=False, disable=not enabled
    ) as bar:

        def report(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(share, 1.0) - bar.n)

        yield report
