"""Scoring new rows a batch at a time, and what there is to say of them afterwards."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from workbench.context import Context
from workbench.errors import WorkbenchError
from workbench.model.drift import DriftCounts
from workbench.model.frozen import Model, joined
from workbench.progress import Progress, silent
from workbench.tables import Rows, Strays, is_demo, lossless_types, with_types
from workbench.tables.files import as_file
from workbench.tables.notes import counted

KEEP = ("extra", "all", "none")

_BATCH_CELLS = 3_000_000


class ScoringWarning(UserWarning):
    """New rows have drifted from the fitted table, or some of their cells could not be read."""


@dataclass(frozen=True)
class Seen:
    """The counts that one batch adds to a report."""

    tally: DriftCounts
    ruled: int
    strays: Strays


@dataclass
class Report:
    """What has been seen in the batches so far."""

    model: Model
    tally: DriftCounts = field(default_factory=DriftCounts)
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
    model: Model,
    rows: Rows,
    keep: str = "all",
    types: Mapping[str, pa.DataType] | None = None,
    whole: Context | None = None,
) -> tuple[pd.DataFrame, Seen]:
    """Return the input's columns that are to be kept, with `types` if given, then the results.

    If the rows are only a part of a file, `whole` is the context that has the history of all parts.
    """
    if keep not in KEEP:
        raise WorkbenchError(f"`keep` is 'extra', 'all' or 'none', not {keep!r}.")
    results = model.score((whole or model.context).frame_of(rows, is_known=whole is not None))
    cells = with_types(rows, types or {})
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
    """Yield a file, or a folder of Parquet files, scored by the report's model a batch at a time.

    With `typed`, a text file's columns get the types that hold all of their cells. That takes
    another pass over the file, as its last line may rule a type out. So does a model with
    history, which holds the time, the entities and the numbers that it needs of every row.
    """
    model, source = report.model, path if is_demo(path) else as_file(path)
    chunks = partial(model.reading.chunks, source, batch_rows(model), **file_options)
    types, context = None, model.context
    whole = context.with_history(map(context.history_of, chunks()))
    for rows in chunks(progress=progress):
        if types is None:
            types = lossless_types(chunks()) if typed and rows.is_text else {}
        scored, seen = score_rows(model, rows, types=types, whole=whole)
        report.add(seen, rows.notes)
        yield scored
