"""How a table was read, frozen, so that new rows are read the same way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.progress import Progress, silent
from workbench.serialised import Serialised
from workbench.tables.conventions import Context, Survey, given_conventions, settle
from workbench.tables.demos import is_demo
from workbench.tables.files import TableFile, Upload, as_file, read_blocks, stacked
from workbench.tables.findings import Stray, Strays
from workbench.tables.frames import index_name
from workbench.tables.notes import Note, counted, listed
from workbench.tables.options import SCORED_ROLES, FileOptions, folded
from workbench.tables.sources import Loaded, load
from workbench.tables.values.columns import Cells, Column, cells_for, each_column

_COPIED_ROWS = 50_000
_TUPLES = ("missing", "reserved_codes", "extent", "levels")


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows read by a `Reading`."""

    frame: pd.DataFrame
    """Typed, under the fitted table's names. Columns that are not scored may be absent."""
    cells: pd.DataFrame
    """As they were saved, extra columns included, as numbers, flags, timestamps or text."""
    saved: pd.DataFrame = field(repr=False)
    """The same cells in their source's own types, such as decimals. These go to the output."""
    is_text: bool
    """Whether they come from a format that has no types."""
    notes: list[Note]
    columns: dict[str, Column] = field(default_factory=dict, repr=False)
    """How each known column of `cells` was read."""
    strays: Strays = field(default_factory=Strays, repr=False)
    overruled: list[Note] = field(default_factory=list, repr=False)
    """Those of the notes that tell of options which the cells rule out."""


@dataclass(frozen=True)
class Reading:
    """Each column's type, role, decimal mark, day order and missing codes. It holds no rows."""

    columns: tuple[Column, ...]
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None

    @property
    def roles(self) -> dict[str, str]:
        return {column.name: column.role for column in self.columns}

    @property
    def scored_columns(self) -> list[str]:
        return [column.name for column in self.columns if column.role in SCORED_ROLES]

    @property
    def missing_codes(self) -> dict[str, tuple[Any, ...]]:
        return {column.name: column.missing for column in self.columns if column.missing}

    def read(self, source: Any, **options: Any) -> Rows:
        """New rows, from anything that `read_table` takes.

        `options` are `sheet`, `header`, `separator`, `encoding`, `decimal`, `dayfirst` and
        `yearfirst`, for what neither the file nor the fitted table settles.
        """
        return self.apply(*self.load(source, **options))

    def chunks(
        self, source: Any, rows: int, progress: Progress = silent, **options: Any
    ) -> Iterator[Rows]:
        """As `read`, `rows` at a time and in bounded memory; at least one chunk.

        The index runs on from chunk to chunk. The last chunk has the notes on the whole file.
        """
        file = None if is_demo(source) else as_file(source)
        if file is None:
            yield self.read(source, **options)
            return
        file_options, given = self._split(**options)

        @cache
        def whole_file() -> Survey:
            survey = Survey()
            for loaded, _ in self._runs(file, file_options, rows):
                columns = self.match(loaded)
                survey += Survey.of(columns, cells_for(columns, loaded.cells))
            return survey

        strays, overruled = Strays(), list[Note]()
        for loaded, share in self._runs(file, file_options, rows):
            is_all = share == 1 and loaded.cells.index.start == 0
            chunk = self.apply(loaded, given, None if is_all else whole_file)
            strays.add(chunk.strays)
            overruled += chunk.overruled
            progress(share, f"{loaded.cells.index.stop:,} rows")
            notes = [*loaded.notes, *dict.fromkeys(overruled), *self.stray_notes(strays)]
            yield replace(chunk, notes=notes if share == 1 else [])

    def load(self, source: Any, **options: Any) -> tuple[Loaded, tuple[str, ...]]:
        """The cells of new rows, and the conventions that `options` choose for them."""
        file_options, given = self._split(**options)
        cells = source.saved if isinstance(source, Rows) else source
        if isinstance(cells, pd.DataFrame) and isinstance(cells.index, pd.DatetimeIndex):
            name = index_name(cells.index)
            if self.roles.get(name) == "datetime" and name not in cells:
                cells = cells.assign(**{name: cells.index}).rename_axis(None)
                cells = cells if cells.index.is_unique else cells.reset_index(drop=True)
        return load(cells, file_options, expected=list(self.roles), usual_sheet=self.sheet), given

    def apply(
        self, loaded: Loaded, given: tuple[str, ...] = (), whole: Callable[[], Survey] | None = None
    ) -> Rows:
        """Type new cells. If they are only a part, `whole` surveys all, should that be needed."""
        columns = self.match(loaded)
        cells = cells_for(columns, loaded.cells)
        survey = Survey.of(columns, cells)
        if whole is not None and any(evidence.sample for evidence in survey.values()):
            # Cells that leave no doubt are read by themselves, whatever the rest of the file is.
            plain = {x: y for x, y in survey.items() if y.counts["dependent"] and not y.sample}
            survey = Survey(whole() | plain)
        same_separator = len({self.separator, loaded.separator} - {None}) < 2
        settled = settle(columns, survey, Context(given, loaded.is_program_made, same_separator))
        columns = {name: settled.answered(name, x) for name, x in settled.columns.items()}
        columns = {name: x.for_source(cells[name], loaded.sheet) for name, x in columns.items()}
        frame, strays = typed_frame(columns, cells, loaded.cells.index)
        overruled = list(settled.overruled.values())
        notes = [*loaded.notes, *overruled, *self.stray_notes(strays)]
        return Rows(
            frame, loaded.cells, loaded.saved, loaded.is_text, notes, columns, strays, overruled
        )

    def retype(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The typed frame of the very cells that this reading was made for."""
        columns = {column.name: column for column in self.columns}
        return typed_frame(columns, cells_for(columns, cells), cells.index)[0]

    def match(self, loaded: Loaded) -> dict[str, Column]:
        """The reading of each known column among the cells, by its name there."""
        names = list(loaded.cells.columns)
        exact, alike = set(names), dict[str, list[str]]()
        for name in exact.difference(self.roles):
            alike.setdefault(folded(name), []).append(name)
        matched = {}
        for column in self.columns:
            found = [column.name] if column.name in exact else alike.pop(folded(column.name), [])
            if len(found) == 1:
                matched[found[0]] = column
        found = [column.name for column in matched.values()]
        absent = sorted(set(self.scored_columns).difference(found), key=self.scored_columns.index)
        if not loaded.named and (absent or len(matched) < len(names)):
            for roles in (None, {"truth"}, {"truth", "id", "text", "ignored"}):
                kept = [column for column in self.columns if column.role not in (roles or ())]
                if len(kept) == len(names):
                    return dict(zip(names, kept, strict=True))
            if absent or all(name.isdigit() for name in names):
                raise WorkbenchError(
                    f"The new rows have {counted(len(names), 'column')} and no names, so they"
                    f" cannot be matched with the {len(self.columns):,} that were fitted."
                )
        if absent:
            noun = "column" if len(absent) == 1 else "columns"
            raise UnknownNameError(f"The new rows lack the fitted {noun} {listed(absent, 10)}.")
        return matched

    def stray_notes(self, strays: Strays) -> list[Note]:
        return strays.notes({x.name: x.kind for x in self.columns if x.role in SCORED_ROLES})

    def serialise(self) -> Serialised:
        columns = [vars(x) | {name: list(vars(x)[name]) for name in _TUPLES} for x in self.columns]
        return vars(self) | {"columns": columns}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> Self:
        columns = (x | {name: tuple(x[name]) for name in _TUPLES} for x in serialised["columns"])
        found = serialised["sheet"], serialised["encoding"], serialised["separator"]
        return cls(tuple(Column(**fields) for fields in columns), *found)

    def _split(self, **options: Any) -> tuple[FileOptions, tuple[str, ...]]:
        return FileOptions(encoding=self.encoding).taking(options), given_conventions(**options)

    def _runs(
        self, file: Path | Upload, options: FileOptions, rows: int
    ) -> Iterator[tuple[Loaded, float]]:
        """Runs of `rows` rows, each with the share of the file read so far: 1 only for the last."""
        source = TableFile(file, options, list(self.roles), self.sheet)
        held, start = list[pd.DataFrame](), 0
        for block in read_blocks(source):
            held.append(block)
            if sum(map(len, held)) > rows:
                cells = stacked(held, source, start)
                while len(cells) > rows:
                    yield Loaded.of(source, cells.iloc[:rows]), min(source.share_read, 0.99)
                    cells, start = cells.iloc[rows:], start + rows
                held = [cells.set_axis(block.columns, axis=1)]
        yield Loaded.of(source, stacked(held, source, start)), 1.0


def typed_frame(
    columns: dict[str, Column], cells: dict[str, Cells], index: pd.Index
) -> tuple[pd.DataFrame, Strays]:
    typed = each_column(lambda name: columns[name].typed(cells[name]), columns, len(index))
    values, strays = {}, Strays()
    for (name, column), (array, unread) in zip(columns.items(), typed, strict=True):
        values[column.name] = array
        if unread.any():
            strays.unread[column.name] = Stray.among(cells[name].series, unread)
        has_gaps = column.reserved_codes and np.isnan(array).any()
        if has_gaps and (coded := column.reserved_cells(cells[name])).any():
            strays.coded[column.name] = Stray.among(cells[name].series, coded)
    # A copy puts columns of one type side by side, which makes taking a few rows quick.
    return pd.DataFrame(values, index, copy=len(index) <= _COPIED_ROWS), strays
