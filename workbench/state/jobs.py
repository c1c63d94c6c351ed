"""Work that runs in the background, with progress and cancel."""

import logging
import threading
from collections.abc import Callable
from typing import Any

import param

from workbench.errors import WorkbenchError
from workbench.progress import Cancelled, Progress

log = logging.getLogger(__name__)


class Job(param.Parameterized):
    """Runs `work(progress)` on its own thread, once the job `after` has ended."""

    share = param.Number(0.0, doc="How much is done, from 0 to 1.")
    step = param.String("", doc="What is under way, in words.")
    done = param.Boolean(False)
    version = param.Integer(0, doc="Goes up as the work progresses, and when it ends.")

    def __init__(
        self, title: str, work: Callable[[Progress], Any], *, after: "Job | None" = None
    ) -> None:
        super().__init__()
        self.title = title
        self.result: Any = None
        self.preview: Any = None  # what the work has to show before its result, if anything
        self.error: Exception | None = None
        self.cancelled = False
        self._work, self._after = work, after
        self._ended = threading.Event()

    def start(self) -> "Job":
        threading.Thread(target=self._run, name=self.title, daemon=True).start()
        return self

    def cancel(self) -> None:
        """Stop at the next report of progress."""
        self.cancelled = True

    def wait(self) -> Any:
        """Return the result, or None if cancelled. Raises what the work raised."""
        try:
            self._ended.wait()
        except KeyboardInterrupt:
            self.cancel()
            raise
        if self.error is not None:
            raise self.error
        return self.result

    def ends_within(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def _report(self, share: float, step: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.param.update(share=share, step=step, version=self.version + 1)

    def _run(self) -> None:
        try:
            if self._after is not None:
                self._after._ended.wait()
            self._report(0.0, "")
            self.result = self._work(self._report)
        except Cancelled:
            pass
        except Exception as error:
            self.error = error
            if not isinstance(error, WorkbenchError):
                log.exception("%s failed", self.title)
        finally:
            self.preview = None
            del self._work, self._after  # they may hold a whole table
            try:
                self.param.update(done=True, version=self.version + 1)
            finally:  # a watcher that raises must not leave anyone waiting
                self._ended.set()
