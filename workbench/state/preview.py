"""Something to look at while a large table is being fitted: the same, on a sample of its rows."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from workbench.ensembles import fit_ensemble
from workbench.errors import WorkbenchError
from workbench.state.project import Project
from workbench.state.snapshot import Snapshot
from workbench.tables import Table

PREVIEW_ROWS = 10_000
LARGE_ROWS = 500_000  # with fewer, drawing a preview would take as long as the wait


def preview_of(table: Table, fitting: Mapping[str, Any]) -> Project | None:
    """Return a project on a sample of a large table. It refuses changes, which would be lost."""
    if len(table) >= LARGE_ROWS:
        with suppress(WorkbenchError):  # the whole table may still do, or will give the reason
            project = Project(Snapshot(fit_ensemble(table.sample(PREVIEW_ROWS), **fitting)))
            project.store.persist = _refuse
            return project
    return None


def _refuse(_before: Snapshot, _after: Snapshot) -> None:
    raise WorkbenchError(
        "This is a preview. Labels and changes must wait until every row is scored."
    )
