"""Reading the open table again with other options, and refitting on it."""

from functools import partial
from typing import Any

import param

from workbench.errors import AmbiguityError
from workbench.state.jobs import Job
from workbench.tables import Table
from workbench.views.link import Link
from workbench.views.question import or_question


class Rereader(param.Parameterized):
    """Call it with keywords of `read_table`. Changes add up while a refit is under way."""

    question = param.Parameter(doc="The AmbiguityError whose answer the changes wait for.")
    abandoned = param.Integer(doc="Counts the times that changes failed or were cancelled.")

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._changes: list[dict[str, Any]] = []
        self._job: Job | None = None

    def __call__(self, **options: Any) -> None:
        job, self._job = self._job, None
        if job is None or job.cancelled or job.error is not None or self.question is not None:
            self._changes = []
        else:
            job.cancel()
        self._start([*self._changes, options])

    def answer(self, question: AmbiguityError, title: str) -> None:
        if question is self.question:
            self._start([*self._changes[:-1], self._changes[-1] | question.answers[title]])

    def _start(self, changes: list[dict[str, Any]]) -> None:
        self._changes, self.question = changes, None
        self._link.tab.say("Reading the table again…")
        work = partial(or_question, partial(self._read, changes))
        self._follow(self._link.background(work, self._refit))

    def _follow(self, job: Job) -> None:
        def check(*_: object) -> None:
            if job is self._job and (job.cancelled or job.error is not None):
                self.abandoned += 1

        self._job = job
        job.param.watch(check, "done")
        check()  # it may have ended already

    def _read(self, changes: list[dict[str, Any]]) -> Table:
        table = self._link.table
        for options in changes:
            table = table.with_options(**options)
        return table

    def _refit(self, table: Table | AmbiguityError) -> None:
        if isinstance(table, AmbiguityError):
            self.question = table
            self._link.tab.say("The change waits for your answer under Notes.")
        elif table is self._link.table:
            self._link.tab.say("Nothing has changed.")
        else:
            self._link.tab.say("")
            self._follow(self._link.bench.ensemble.set_table(table, wait=False))
