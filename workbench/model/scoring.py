"""Scoring new rows a batch at a time, and what there is to say of them afterwards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.model.drift import Tally
from workbench.model.frozen import Model, joined
from workbench.progress import Progress, silent
from workbench.tables import Rows, Strays
from workbench.tables.notes import counted

KEEP = ("extra", "all", "none")

_BATCH_CELLS = 3_000_000


class ScoringWarning(UserWarning):
    """New rows have drifted from the fitted table, or some of their cells could not be read."""


@dataclass(frozen=True)
class Seen:
    """What one batch adds to a report."""

    tally: Tally
    ruled: int
    strays: Strays


@dataclass
class Report:
    """What has been seen in the batches so far."""

    model: Model
    tally: Tally = field(default_factory=Tally)
    ruled: int = 0
    reading_notes: list[str] = field(default_factory=list)

    def add(self, seen: Seen, notes: Iterable[str] = ()) -> None:
        self.tally += seen.tally
        self.ruled += seen.ruled
        self.reading_notes += map(str, notes)

    @property
    def summary(self) -> str:
        return flag_summary(self.tally.rows, self.tally.flagged, self.ruled)

    @property
    def notes(self) -> list[str]:
        return self.reading_notes + self.model.baseline.drift(self.tally)


def flag_summary(rows: int, flagged: int, ruled: int) -> str:
    share = flagged / max(rows, 1)
    rest = f" A rule matches {counted(ruled, 'more row')}, with lower scores." if ruled else ""
    return f"{flagged:,} of {counted(rows, 'row')} flagged for review ({share:.1%}).{rest}"


def count_ruled(results: pd.DataFrame) -> int:
    """The rows that are not flagged, but that a rule matches."""
    return int((~results["flag"] & (results["rule"] != "")).sum())


def batch_rows(model: Model) -> int:
    return max(_BATCH_CELLS // (len(model.reading.columns) + len(model.ensemble.ids)), 1000)


def score_rows(
    model: Model, rows: Rows, keep: str = "all", *, typed: bool = False
) -> tuple[pd.DataFrame, Seen]:
    """The input's columns that are to be kept, then the results. `typed` is for typed formats."""
    if keep not in KEEP:
        raise WorkbenchError(f"`keep` is 'extra', 'all' or 'none', not {keep!r}.")
    results = model.score(rows.frame)
    cells = rows.typed_cells() if typed else rows.cells
    if keep != "all":
        cells = cells[[name for name in cells if keep == "extra" and name not in rows.columns]]
    tally = model.baseline.tally(rows.frame, results["flag"].to_numpy())
    return joined(cells, results), Seen(tally, count_ruled(results), rows.strays)


def score_file(
    path: str | Path,
    report: Report,
    *,
    typed: bool = False,
    progress: Progress = silent,
    **file_options: Any,
) -> Iterator[pd.DataFrame]:
    """A file, or a folder of Parquet files, scored by the report's model in bounded memory."""
    model = report.model
    for rows in model.reading.chunks(path, batch_rows(model), progress, **file_options):
        scored, seen = score_rows(model, rows, typed=typed)
        report.add(seen, rows.notes)
        yield scored
