"""How a table was read, frozen, so that new rows are read the same way."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import pandas as pd

from workbench.compute import map_threads
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.plain import Plain
from workbench.progress import Progress, silent
from workbench.tables.columns import Cells, Column
from workbench.tables.demos import is_demo
from workbench.tables.files import Source, as_file, read_blocks, stacked
from workbench.tables.findings import Stray, Strays
from workbench.tables.notes import Note, counted, listed
from workbench.tables.options import SCORED_ROLES, FileOptions, check_decimal, folded
from workbench.tables.sources import Loaded, load
from workbench.tables.spellings import refuse_other_spelling

_THREADED_ROWS = 10_000
_COPIED_ROWS = 50_000

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows read by a `Reading`."""

    frame: pd.DataFrame
    """Typed, under the fitted table's names. Columns that are not scored may be absent."""
    cells: pd.DataFrame
    """As they were saved, extra columns included."""
    notes: list[Note]
    columns: dict[str, Column] = field(default_factory=dict, repr=False)
    """How each known column of `cells` was read."""
    strays: Strays = field(default_factory=Strays, repr=False)

    def typed_cells(self) -> pd.DataFrame:
        """The cells for a typed format: text that holds measurements becomes numbers and dates.

        A column with a stray word stays text.
        """
        cells = self.cells.copy(deep=False)
        for name, column in self.columns.items():
            measured = column.kind in ("number", "date") and column.role not in ("id", "text")
            if measured and isinstance(cells[name].dtype, pd.StringDtype):
                values, strays = replace(column, missing=(), role="ignored").typed(
                    Cells(cells[name])
                )
                if not strays.any():
                    cells[name] = values
        return cells


@dataclass(frozen=True)
class Reading:
    """Each column's type, role, decimal mark, day order and missing codes. It holds no rows."""

    columns: tuple[Column, ...]
    sheet: str | None = None
    encoding: str | None = None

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

        `options` are `sheet`, `header`, `separator`, `encoding`, `decimal` and `dayfirst`, for a
        file that was saved differently from the fitted one.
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
        file_options, spelling = self._split(**options)
        read = Source(file, file_options, list(self.roles), self.sheet)
        strays = Strays()
        for cells, is_last in _rechunked(read_blocks(read), rows, read):
            chunk = self.apply(Loaded(file.name, cells, named=read.named), spelling)
            strays.add(chunk.strays)
            progress(1.0 if is_last else read.share_read, f"{cells.index.stop:,} rows")
            notes = [*dict.fromkeys(read.notes), *self.stray_notes(strays)] if is_last else []
            yield replace(chunk, notes=notes)

    def load(self, source: Any, **options: Any) -> tuple[Loaded, dict[str, Any]]:
        """The cells of new rows, and those of `options` that say how they are spelled."""
        file_options, spelling = self._split(**options)
        cells = source.cells if isinstance(source, Rows) else source
        return load(
            cells, file_options, expected=list(self.roles), usual_sheet=self.sheet
        ), spelling

    def apply(self, loaded: Loaded, spelling: dict[str, Any]) -> Rows:
        columns = {name: replace(column, **spelling) for name, column in self.match(loaded).items()}
        cells = _cells_for(columns, loaded.cells)
        each_column(
            lambda name: refuse_other_spelling(columns[name], cells[name], spelling),
            (name for name, column in columns.items() if column.role in SCORED_ROLES),
            len(loaded.cells),
        )
        frame, strays = typed_frame(columns, cells, loaded.cells.index)
        return Rows(
            frame, loaded.cells, [*loaded.notes, *self.stray_notes(strays)], columns, strays
        )

    def retype(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The typed frame of the very cells that this reading was made for."""
        columns = {column.name: column for column in self.columns}
        return typed_frame(columns, _cells_for(columns, cells), cells.index)[0]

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
        scored = (column for column in self.columns if column.role in SCORED_ROLES)
        return [strays[c.name].note(c.name, c.kind) for c in scored if c.name in strays]

    def to_plain(self) -> Plain:
        columns = [
            vars(column) | {"missing": list(column.missing), "levels": list(column.levels)}
            for column in self.columns
        ]
        return {"columns": columns, "sheet": self.sheet, "encoding": self.encoding}

    @classmethod
    def from_plain(cls, plain: Plain) -> Self:
        columns = (
            Column(
                **fields | {"missing": tuple(fields["missing"]), "levels": tuple(fields["levels"])}
            )
            for fields in plain["columns"]
        )
        return cls(tuple(columns), plain["sheet"], plain["encoding"])

    def _split(
        self, *, decimal: str | None = None, dayfirst: bool | None = None, **file_options: Any
    ) -> tuple[FileOptions, dict[str, Any]]:
        check_decimal(decimal)
        given = {"decimal": decimal, "dayfirst": dayfirst}
        spelling = {name: value for name, value in given.items() if value is not None}
        return FileOptions(encoding=self.encoding).updated(**file_options), spelling


def typed_frame(
    columns: dict[str, Column], cells: dict[str, Cells], index: pd.Index
) -> tuple[pd.DataFrame, Strays]:
    typed = each_column(lambda name: columns[name].typed(cells[name]), columns, len(index))
    values, strays = {}, Strays()
    for (name, column), (array, unread) in zip(columns.items(), typed, strict=True):
        values[column.name] = array
        if unread.any():
            first = unread.argmax()
            example = str(cells[name].series.iloc[first]).strip()
            strays[column.name] = Stray(example, index[first], int(unread.sum()))
    # A copy puts columns of one type side by side, which makes taking a few rows quick.
    return pd.DataFrame(values, index, copy=len(index) <= _COPIED_ROWS), strays


def each_column(job: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """Threads pay only on long columns, where Arrow and NumPy run without the GIL."""
    return map_threads(job, items) if rows >= _THREADED_ROWS else list(map(job, items))


def _cells_for(columns: dict[str, Column], frame: pd.DataFrame) -> dict[str, Cells]:
    return {name: Cells(frame[name], column.missing) for name, column in columns.items()}


def _rechunked(
    blocks: Iterator[pd.DataFrame], rows: int, source: Source
) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Runs of `rows` rows, and whether each is the last."""
    held, start = list[pd.DataFrame](), 0
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) > rows:
            cells = stacked(held, source, start)
            while len(cells) > rows:
                yield cells.iloc[:rows], False
                cells, start = cells.iloc[rows:], start + rows
            held = [cells.set_axis(block.columns, axis=1)]
    yield stacked(held, source, start), True
