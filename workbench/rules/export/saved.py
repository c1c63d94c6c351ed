"""How a column was written in the user's own table, beside what each cell was read as."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.tables import Table
from workbench.tables.columns import Cells, Column
from workbench.tables.text import MISSING


@dataclass(frozen=True, eq=False)
class Saved:
    column: Column
    cells: pd.Series
    values: pd.Series

    @classmethod
    def of(cls, table: Table, name: str, *, typed: bool = False) -> "Saved":
        """With `typed`, as if the table had been saved after reading it."""
        column = next(each for each in table.reading.columns if each.name == name)
        cells = (table.frame if typed else table.cells)[name]
        return cls(column, Cells(cells).series, table.frame[name])

    @property
    def is_text(self) -> bool:
        return self.cells.dtype.kind == "O"

    @property
    def is_narrow(self) -> bool:
        return str(self.cells.dtype).lower() == "float32"

    @property
    def has_infinities(self) -> bool:
        return self.cells.dtype.kind == "f" and bool(np.isinf(self.cells).any())

    @property
    def codes(self) -> list[float]:
        """The numbers that stand for a gap."""
        codes = [code for code in self.column.missing if isinstance(code, float)]
        return np.array(codes, np.float32 if self.is_narrow else float).tolist()

    @cached_property
    def spellings(self) -> pd.Series:
        """From each distinct cell, as text, to its value."""
        text = Cells(self.cells).text.to_pandas()
        first = (text.notna() & ~text.duplicated()).to_numpy()
        return self.values[first].set_axis(pd.Index(text[first]))

    def spellings_of(self, levels: tuple[str, ...]) -> list[str]:
        return [*levels, *self.spellings.index[self.spellings.isin(levels)]]

    def gap_spellings(self) -> list[str]:
        """Those met, and the others that would be read as a gap."""
        words = MISSING | Cells(self.cells, self.column.missing).code_words
        unclaimed = words.difference(level.lower() for level in self.column.levels)
        return [*sorted(unclaimed), *self.spellings.index[self.spellings.isna()]]
