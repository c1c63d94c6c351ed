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
from workbench.tables import Rows

KEEP = ("extra", "all", "none")

_BATCH_CELLS = 2_000_000
_MOST_NOTES = 20


class ScoringWarning(UserWarning):
    """New rows have drifted from the fitted table, or some of their cells could not be read."""


@dataclass
class Report:
    """What has been seen in the batches so far."""

    tally: Tally | None = None
    reading_notes: list[str] = field(default_factory=list)

    def add(self, tally: Tally, notes: Iterable[str]) -> None:
        start = self.tally.rows if self.tally else 0
        place = f"Rows {start + 1:,} to {start + tally.rows:,}: " if start else ""
        self.reading_notes += [place + note for note in notes if note not in self.reading_notes]
        self.tally = tally if self.tally is None else self.tally + tally

    @property
    def summary(self) -> str:
        return flag_summary(*((self.tally.rows, self.tally.flagged) if self.tally else (0, 0)))

    def notes(self, model: Model) -> list[str]:
        notes = self.reading_notes[:_MOST_NOTES]
        if more := len(self.reading_notes) - len(notes):
            notes.append(f"There are {more:,} more notes on reading the rows.")
        return notes + (model.baseline.drift(self.tally) if self.tally else [])


def flag_summary(rows: int, flagged: int) -> str:
    return f"{flagged:,} of {rows:,} rows flagged for review ({flagged / max(rows, 1):.1%})"


def score_rows(
    model: Model, rows: Rows, keep: str = "all", *, typed: bool = False
) -> tuple[pd.DataFrame, Tally]:
    """The input's columns that are to be kept, then the results. `typed` is for typed formats."""
    if keep not in KEEP:
        raise WorkbenchError(f"`keep` is 'extra', 'all' or 'none', not {keep!r}.")
    results = model.score(rows.frame)
    cells = rows.typed_cells() if typed and keep != "none" else rows.cells
    if keep != "all":
        cells = cells[[x for x in cells if keep == "extra" and x not in model.reading.roles]]
    return joined(cells, results), model.baseline.tally(rows.frame, results["flag"].to_numpy())


def score_file(
    model: Model,
    path: str | Path,
    report: Report,
    *,
    typed: bool = False,
    progress: Progress = silent,
    **file_options: Any,
) -> Iterator[pd.DataFrame]:
    """The scored batches of a file, or of a folder of Parquet files, in bounded memory."""
    size = max(_BATCH_CELLS // (len(model.reading.roles) + len(model.ensemble.ids)), 1000)
    for rows in model.reading.chunks(path, size, **file_options):
        scored, tally = score_rows(model, rows, typed=typed)
        report.add(tally, rows.notes)
        progress(0.0, report.summary)
        yield scored
