"""Reading the open table again with other options, and refitting on it."""

from typing import Any

from workbench.state.jobs import Job
from workbench.tables import Table
from workbench.views.link import Link


class Rereader:
    """Changes add up while a refit is under way, and are forgotten if it fails."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._changes: list[dict[str, Any]] = []
        self._job: Job | None = None

    def __call__(self, **options: Any) -> None:
        job = self._job
        if job is None or job.cancelled or job.error is not None:
            self._changes = []
        elif not job.done:
            job.cancel()
        self._changes = changes = [*self._changes, options]
        self._link.tab.say("Reading the table again…")
        self._job = self._link.background(lambda: self._read(changes), self._refit)

    def _read(self, changes: list[dict[str, Any]]) -> Table:
        table = self._link.table
        for options in changes:
            table = table.with_options(**options)
        return table

    def _refit(self, table: Table) -> None:
        unchanged = table is self._link.table
        self._link.tab.say("Nothing has changed." if unchanged else "")
        if not unchanged:
            self._job = self._link.bench.ensemble.set_table(table, wait=False)
