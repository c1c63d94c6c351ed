"""How a column was written in the user's own table, and what the rules ask of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.conditions.condition import COMPARISONS, GAP_TESTS, Condition
from workbench.rules.export import derived
from workbench.rules.ruleset import RuleSet
from workbench.tables import Table
from workbench.tables.values.columns import Cells, Column, level_keys
from workbench.tables.values.text import MISSING


def deciding_conditions(rules: RuleSet) -> list[Condition]:
    return [each for rule in rules if rule.decides for each in rule.conditions]


@dataclass(frozen=True, eq=False)
class Saved:
    """A column that rules use, with its cells as they were saved."""

    column: Column
    header: str
    """The column's name as the file has it."""
    cells: Cells
    conditions: list[Condition]

    @classmethod
    def used_by(cls, rules: RuleSet, table: Table) -> dict[str, "Saved"]:
        """Each column on which a row's kind depends, by name."""
        conditions = deciding_conditions(rules)
        conditions += derived.source_conditions(conditions, table)
        used, earlier = {}, set()
        for name, column in table.columns.items():
            header = table.headers.get(name, name)
            if not header.strip() or header in earlier:  # Loaders rename these; pandas as we do.
                header = name
            earlier.add(header)
            if own := [each for each in conditions if each.column == name]:
                used[name] = cls(column, header, Cells(table.cells[name], column.missing), own)
        return used

    @property
    def is_text(self) -> bool:
        return self.cells.stored_as == "O"

    @property
    def is_prose(self) -> bool:
        """Whether it is free text, which rules test as it is written."""
        return self.column.role == "text"

    @property
    def is_date(self) -> bool:
        return self.column.kind in ("date", "time")

    @property
    def codes(self) -> list[float]:
        """The numbers that stand for a gap, if a rule would treat them otherwise as numbers."""
        codes = [code for code in self.column.missing if isinstance(code, float)]
        narrow = str(self.cells.series.dtype).lower() == "float32"
        codes += np.array(codes, np.float32).tolist() if narrow else []
        codes = list(dict.fromkeys([*codes, *self.column.reserved_codes]))
        trial = pd.DataFrame({self.column.name: [*codes, np.nan]})
        passed = np.array([each.mask(trial) for each in self.conditions])
        return list(compress(codes, (passed != passed[:, -1:]).any(axis=0)))

    @property
    def gap_words(self) -> list[str]:
        return sorted(MISSING | self.cells.code_words)

    @cached_property
    def spellings(self) -> pd.Series:
        """The distinct cells, as text."""
        return self.cells.spellings.to_pandas().astype("str")

    @property
    def has_gaps(self) -> bool:
        return bool(pd.isna(self.column.values(self.cells)[0]).any())

    @property
    def tests_gaps(self) -> bool:
        return any(each.test in GAP_TESTS for each in self.conditions)

    @property
    def has_thousands_like_decimals(self) -> bool:
        """Whether the column has cells such as 45.000, which a loader may take for 45."""
        is_european = self.is_text and self.column.decimal == ","
        return is_european and bool(self.spellings.str.fullmatch(r"-?\d+\.\d{3}").any())

    @property
    def named_levels(self) -> list[str]:
        """The categories that the rules name."""
        return list(dict.fromkeys(level for each in self.conditions for level in each.value or ()))

    @property
    def gaps_matter(self) -> bool:
        """Whether a gap can pass other tests than a category that no rule names."""
        return any(each.test != "in" for each in self.conditions)

    @property
    def days_matter(self) -> bool:
        return any(each.part != "hour" and each.test not in GAP_TESTS for each in self.conditions)

    @property
    def fractions_matter(self) -> bool:
        return any(each.operator in COMPARISONS for each in self.conditions)

    def read(self, cells: Iterable[str]) -> pd.Series:
        """What the reader makes of these cells, indexed by them."""
        text = pd.Series(list(cells), dtype="str")
        values, _ = self.column.values(Cells(text, self.column.missing))
        return pd.Series(np.asarray(values), pd.Index(text))

    def key(self, level: str) -> str:
        """What the spellings of a category have in common."""
        return level_keys(pa.array([level], pa.large_string()), self.column.keep_case)[0].as_py()

    def levels_like_gaps(self) -> list[str]:
        """Categories such as "NA" for Namibia, which are spelled like a gap and are none."""
        return self.read([*self.gap_words, *map(str.upper, self.gap_words)]).dropna().tolist()
