"""A table: its cells, its typed frame, its roles, and what was noticed in reading it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.sampling import sample_rows
from workbench.serialised import Serialised
from workbench.tables.demos import DEMO_OPTIONS, demo_source, is_demo
from workbench.tables.files import as_file
from workbench.tables.inference import infer
from workbench.tables.keys import carried_keys, row_keys
from workbench.tables.notes import Note
from workbench.tables.options import CONVENTION_OPTIONS, FileOptions, Options
from workbench.tables.reading import Reading, Rows
from workbench.tables.sources import Loaded, load
from workbench.tables.truth import truth_kinds
from workbench.tables.values.columns import Column
from workbench.tables.where import rows_as_saved, rows_where


class Table(Rows):
    """An immutable table, made by `read_table`.

    Attributes
    ----------
    frame
        The typed values, with the caller's index.
    cells
        The same rows as they were saved: long ids, leading zeros and stray words intact.
    roles
        Each column's role: numeric, categorical, datetime, entity, id, text, truth or ignored.
    notes
        What was assumed, left out or found suspicious.
    reading
        How the cells were read. It reads new rows the same way.
    choices
        The options so far, also those on columns that an earlier version of the table had.
    """

    def __init__(
        self,
        loaded: Loaded,
        options: Options,
        reading: Reading,
        frame: pd.DataFrame,
        notes: list[Note],
        kept: np.ndarray | None = None,
    ) -> None:
        """`frame` has all of the loaded rows. `kept` is the filter's result, if it is known."""
        self._loaded, self.choices, self._whole = loaded, options, frame
        self._options = options.limited_to(loaded.saved.columns)
        self.name, self.reading = loaded.name, reading
        self.roles, self.scored_columns = reading.roles, reading.scored_columns
        if kept is None and options.where:
            kept = rows_where(frame, options.where)
        self._kept = slice(None) if kept is None else kept
        columns = {column.name: column for column in reading.columns}
        frame, cells, saved = (x.iloc[self._kept] for x in (frame, loaded.cells, loaded.saved))
        super().__init__(frame, cells, saved, loaded.is_text, notes, columns)

    @classmethod
    def inferred(cls, loaded: Loaded, options: Options) -> Self:
        return cls(loaded, options, *infer(loaded, options.limited_to(loaded.saved.columns)))

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        shape = (
            f"{len(self):,} rows, {len(self.roles):,} columns, {len(self.scored_columns):,} scored"
        )
        return "\n".join([f"Table {self.name!r}: {shape}", *(f"- {note}" for note in self.notes)])

    @cached_property
    def keys(self) -> np.ndarray:
        """uint64 for each row, which stays the same when the table is sorted, filtered or grown."""
        return row_keys(self._loaded.cells)[self._kept]

    @cached_property
    def public_keys(self) -> np.ndarray:
        """Row keys that are safe to publish, as no ignored cell can be guessed from them."""
        shown = [name for name, role in self.reading.roles.items() if role != "ignored"]
        if len(shown) == len(self.reading.roles):
            return self.keys
        return row_keys(self._loaded.cells[shown])[self._kept]

    def keys_of(self, earlier: "Table", keys: np.ndarray) -> np.ndarray:
        """Return the keys that rows of an earlier table have in this one."""
        return carried_keys(keys, earlier._loaded.cells, self._loaded.cells)

    @cached_property
    def truth_kinds(self) -> pd.Series | None:
        """Each row's kind of anomaly, or "normal"."""
        for name in (name for name, role in self.roles.items() if role == "truth"):
            return truth_kinds(self._whole[name], self._options.anomalies).iloc[self._kept]
        return None

    @cached_property
    def truth(self) -> np.ndarray | None:
        return None if self.truth_kinds is None else (self.truth_kinds != "normal").to_numpy()

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `read_table` that were given so far."""
        given = asdict(self._options) | asdict(self._loaded.options)
        given["header"] = "none" if given["header"] == 0 else given["header"]
        may_be_empty = ("dayfirst", "time", "entities", "context")
        return {x: y for x, y in given.items() if y or (x in may_be_empty and y is not None)}

    @property
    def found_codes(self) -> dict[str, tuple[Any, ...]]:
        """By column, the codes for "missing" that were recognised without being given."""
        codes = self.reading.missing_codes
        return {name: codes[name][len(self._options.missing_in(name)) :] for name in codes}

    @property
    def file_choices(self) -> FileOptions:
        return self._loaded.options

    @property
    def path(self) -> Path | None:
        """The file or folder that the table was read from, which may since have gone."""
        return self._loaded.path

    @property
    def headers(self) -> dict[str, str]:
        """A column's header as the file has it, for the columns whose names were tidied."""
        return self._loaded.headers

    @property
    def unfiltered_rows(self) -> int:
        return len(self._whole)

    @property
    def sheets(self) -> list[str]:
        """The workbook's sheets, which a stored table does not know. `reading.sheet` was read."""
        return self._loaded.sheets

    @property
    def file_options(self) -> tuple[str, ...]:
        """Which of the file's options `with_options` can change: none, without the file at hand."""
        return () if self._loaded.file is None else self.format_options

    @property
    def format_options(self) -> tuple[str, ...]:
        """Which of the file's options its format has."""
        if self._loaded.sheet is not None:
            return ("sheet", "header")
        return ("header", "separator", "encoding") if self._loaded.separator else ()

    def attach(self, source: str | Path) -> None:
        """Give a stored table the unchanged file or demo that it came from, to be read again."""
        file = as_file(demo_source(str(source)) if is_demo(source) else source)
        path = self.path if is_demo(source) or not isinstance(file, Path) else file
        self._loaded = replace(self._loaded, file=file, path=path)

    def with_options(self, **keywords: Any) -> "Table":
        """Read the table again with more `read_table` keywords. Choices by column add up."""
        file_options = self._loaded.options.taking(keywords)
        loaded, options = self._loaded, self.choices
        if file_options != loaded.options:
            if loaded.file is None:
                raise WorkbenchError(
                    "To change the sheet, header, separator or encoding, read the file again."
                )
            loaded = replace(load(loaded.file, file_options), name=self.name)
            if (columns := list(loaded.cells.columns)) != list(self.reading.roles):
                # Other roles may not fit the new columns, but an ignored one must stay private.
                ignored = {x: role for x, role in options.roles.items() if role == "ignored"}
                options = replace(options, roles=ignored, anomalies=[], where="")
                options = options.renamed_for(columns)
        options = options.updated(list(loaded.cells.columns), **keywords)
        if loaded is self._loaded and options == self.choices:
            return self
        return Table.inferred(loaded, options)

    def sample(self, rows: int) -> "Table":
        """Return a table of at most this many random rows, read as they are here."""
        chosen = sample_rows(len(self), rows)
        loaded = replace(self._loaded, saved=self.saved.iloc[chosen], file=None)
        options = replace(self._options, where="", time=False)  # a sample has no history
        frame = self._whole.iloc[self._kept].iloc[chosen]
        return Table(loaded, options, self.reading, frame, list(self.notes))

    def frame_like(self, source: Any) -> pd.DataFrame:
        """Return the typed frame of new rows, read as this table was."""
        return self.reading.read(source).frame

    def like(self, source: Any, reading: Reading | None = None, /, **options: Any) -> "Table":
        """Return new rows as a table, read as this one is or by an earlier `reading` of it.

        Nothing is inferred. Extra columns are ignored, and so are those ignored since `reading`,
        unless it scores them.
        """
        reading = reading or self.reading
        private = {x for x in self.roles if self.roles[x] == "ignored"} - {*reading.scored_columns}
        columns = (replace(x, role="ignored") if x.name in private else x for x in reading.columns)
        reading = replace(reading, columns=tuple(columns))
        loaded, given = reading.load(source, **options)
        rows = reading.apply(loaded, given)
        names = {name: column.name for name, column in rows.columns.items()}
        headers = {names.get(x, x): loaded.headers.get(x, x) for x in loaded.cells}
        headers = {name: header for name, header in headers.items() if name != header}
        saved = loaded.saved.rename(columns=names)
        loaded = replace(loaded, saved=saved, file=None, sheets=[], headers=headers)
        extras = [Column(name, "text") for name in loaded.cells if name not in rows.frame]
        reading = replace(reading, columns=(*rows.columns.values(), *extras))
        frame = pd.concat([rows.frame, loaded.cells[[column.name for column in extras]]], axis=1)
        missing = {name: list(codes) for name, codes in reading.missing_codes.items()}
        same_truth = any(reading.roles.get(x) == role == "truth" for x, role in self.roles.items())
        anomalies = self._options.anomalies if same_truth else []
        kept = replace(
            self._options, roles=reading.roles, missing=missing, anomalies=anomalies, where=""
        )
        answers = {name: options.get(name) for name in CONVENTION_OPTIONS}
        return Table(loaded, kept.updated([], **answers), reading, frame, rows.notes)

    def serialise(self) -> Serialised:
        loaded = self._loaded
        return {
            "name": self.name,
            "cells": loaded.saved,
            "keys": self.keys,
            "file": {
                "options": asdict(loaded.options),
                "notes": [note.serialise() for note in loaded.notes],
                "named": loaded.named,
                "separator": loaded.separator,
                "headers": loaded.headers,
                "path": loaded.path and str(loaded.path),
            },
            "options": asdict(self.choices),
            "reading": self.reading.serialise(),
            "notes": [note.serialise() for note in self.notes],
        }

    @classmethod
    def deserialise(cls, serialised: Serialised) -> Self:
        file, reading = serialised["file"], Reading.deserialise(serialised["reading"])
        file_notes, notes = (
            [Note(**note) for note in held["notes"]] for held in (file, serialised)
        )
        found = file["named"], FileOptions(**file["options"]), file["separator"], reading.sheet
        kept = {"headers": file["headers"], "path": file["path"] and Path(file["path"])}
        loaded = Loaded(serialised["name"], serialised["cells"], file_notes, *found, **kept)
        frame = reading.retype(loaded.cells)
        options, keys = Options(**serialised["options"]), serialised["keys"]
        rows = rows_as_saved(frame, options.where, loaded.cells, keys) if options.where else None
        table = cls(loaded, options, reading, frame, notes, rows)
        table.keys = keys
        return table


def read_table(
    source: Any,
    *,
    truth: str | int | None = None,
    anomalies: Any = None,
    ignore: Iterable[str | int] | str = (),
    roles: Mapping[Any, str] | None = None,
    missing: Any = None,
    not_missing: Any = None,
    where: str | None = None,
    sheet: str | int | None = None,
    header: int | str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    yearfirst: bool | None = None,
    keep_case: bool | None = None,
    time: str | int | bool | None = None,
    entities: Iterable[str | int] | str | None = None,
    context: bool | None = None,
    derived: Mapping[str, str | bool] | None = None,
) -> Table:
    """Read a table as it was saved, and work out what each column is for.

    Parameters
    ----------
    source
        A path, an open file, a demo's name, a pandas, Polars or Arrow table, or a 2-D array.
    truth, anomalies
        The column that holds the answers, which is never scored; and which of its values are
        anomalies.
    ignore, roles
        Columns to leave out of the scoring; and a mapping from any column to its role.
    missing
        Values that stand for "missing": a list for every column, or a mapping from column to list.
    not_missing
        Values such as -999 that would be taken for such codes, but are numbers. Given likewise.
    where
        Keep only the rows that meet a condition such as ``"quality >= 8"``.
    sheet, header
        A workbook's sheet, by name or number; and the header's line or row, or "none". From 1.
    separator, encoding, decimal, dayfirst, yearfirst
        Settle what the file leaves open. `yearfirst` is for dates such as 23/06/18.
    keep_case
        Keep categories apart that differ only in letter case.
    time, entities
        The column that orders the rows, and those that say whose row it is, such as a card or a
        sensor. They are found if not given. With ``time=False`` no row depends on earlier ones.
    context
        With False, a fit derives no columns, and judges each row on its own values.
    derived
        Maps a new column's name to a formula such as ``"amount / items"``, or the name of a
        derived column to False to switch it off, or True to switch it on again.

    Raises
    ------
    AmbiguityError
        If nothing in the table settles a scored column's decimal mark or day order.

    Examples
    --------
    >>> table = read_table("glass", ignore=["Fe"])
    >>> table.roles["Id"], table.roles["Fe"], int(table.truth.sum())
    ('id', 'ignored', 13)
    """
    keywords = {name: value for name, value in locals().items() if name != "source"}
    if isinstance(source, Table):
        return source.with_options(**keywords)
    loaded = load(source, FileOptions().taking(keywords))
    columns, options = list(loaded.cells.columns), Options()
    if is_demo(source):
        options = options.updated(columns, **DEMO_OPTIONS[source])
    options = options.updated(columns, **keywords)
    return Table.inferred(loaded, options)
