"""Reading the open table again with other options, and refitting on it."""

from functools import partial
from typing import Any

from workbench.errors import AmbiguityError
from workbench.state.jobs import Job
from workbench.tables import Table
from workbench.views.link import Link
from workbench.views.question import answer, or_question

QUESTION = "question"


class Rereader:
    """Changes add up while a refit is under way, and are forgotten if it fails.

    If they raise a `question`, they wait for its answer.
    """

    def __init__(self, link: Link) -> None:
        self._link = link
        self._changes: list[dict[str, Any]] = []
        self._job: Job | None = None
        self.question: AmbiguityError | None = None

    def __call__(self, **options: Any) -> None:
        job = self._job
        if job is None or job.cancelled or job.error is not None or self.question is not None:
            self._changes = []
        elif not job.done:
            job.cancel()
        self._start([*self._changes, options])

    def answer(self, title: str) -> None:
        if options := answer(self.question, title):
            self._start([*self._changes[:-1], self._changes[-1] | options])

    def _start(self, changes: list[dict[str, Any]]) -> None:
        self._changes, self.question = changes, None
        self._link.touch(QUESTION)
        self._link.tab.say("Reading the table again…")
        work = partial(or_question, partial(self._read, changes))
        self._job = self._link.background(work, self._refit)

    def _read(self, changes: list[dict[str, Any]]) -> Table:
        table = self._link.table
        for options in changes:
            table = table.with_options(**options)
        return table

    def _refit(self, table: Table | AmbiguityError) -> None:
        if isinstance(table, AmbiguityError):
            self.question = table
            self._link.tab.say("The change waits for your answer under Notes.")
            self._link.touch(QUESTION)
            return
        unchanged = table is self._link.table
        self._link.tab.say("Nothing has changed." if unchanged else "")
        if not unchanged:
            self._job = self._link.bench.ensemble.set_table(table, wait=False)
