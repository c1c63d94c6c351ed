"""The cells of anything that users call a table."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, Self

import pandas as pd

from workbench.tables.demos import demo_source, is_demo
from workbench.tables.files import TableFile, Upload, as_file, read_all_rows
from workbench.tables.frames import regular, simplified, to_frame
from workbench.tables.notes import Note
from workbench.tables.options import FileOptions


@dataclass(frozen=True)
class Loaded:
    """A table's cells as they were saved, and what was learnt in getting them."""

    name: str
    saved: pd.DataFrame
    """With the types that the source gave them."""
    notes: list[Note] = field(default_factory=list)
    named: bool = True
    """False if the columns had no names and were numbered."""
    options: FileOptions = field(default_factory=FileOptions)
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    file: Path | Upload | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """A column's header as the file has it, where its name was tidied."""
    path: Path | None = None
    """Where it came from. Unlike `file`, this stays when the table is sampled or stored."""

    @cached_property
    def cells(self) -> pd.DataFrame:
        """In the few types that the readings start from."""
        return simplified(self.saved)

    @property
    def is_text(self) -> bool:
        """Whether the format has no types, so that numbers and dates are saved as text."""
        return self.separator is not None or self._is_arff

    @property
    def is_program_made(self) -> bool:
        """Whether the format is one in which a bare 1.234 is always a decimal."""
        return self.separator in (",", " ") or self._is_arff

    @property
    def _is_arff(self) -> bool:
        suffixes = PurePath(self.name.lower()).suffixes
        return self.separator is None and not {".arff", ".dat"}.isdisjoint(suffixes)

    @classmethod
    def of(cls, read: TableFile, cells: pd.DataFrame) -> Self:
        notes = list(dict.fromkeys(read.notes))  # each block of a file may give the same one
        found = read.named, read.options, read.separator, read.sheet, read.sheets
        path = read.file if isinstance(read.file, Path) else None
        return cls(read.file.name, cells, notes, *found, read.file, read.headers, path)


def load(source: Any, options: FileOptions, **hints: Any) -> Loaded:
    """`hints` are further fields of a `TableFile`."""
    demo = source if is_demo(source) else None
    source = demo_source(demo) if demo else source
    file = as_file(source)
    if file is None:
        frame, notes = to_frame(source), list[Note]()
        named = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        return Loaded(demo or "table", regular(frame, notes), notes, named)
    read = TableFile(file, options, **hints)
    loaded = Loaded.of(read, read_all_rows(read))
    return replace(loaded, name=demo, path=None) if demo else loaded


def read_cells(source: Any, **file_options: Any) -> pd.DataFrame:
    """A file's columns as they were saved, with no types or roles worked out."""
    return load(source, FileOptions().updated(**file_options)).cells
