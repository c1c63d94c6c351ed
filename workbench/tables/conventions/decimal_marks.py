"""Evidence on whether 1.234 and 1,234 are decimals or thousands."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from workbench.tables.conventions.evidence import SAMPLE_CELLS, Choice, Evidence
from workbench.tables.values.columns import Cells, Column
from workbench.tables.values.numbers import Numerals, other_mark
from workbench.tables.values.text import holds, matches

_NEEDS_POINT = re.compile(r"\.(\d{0,2}|\d{4,}|.*[eE].*)$|^-?(0?|\d{4,})\.")
_FEWEST_FOR_RANGE = _FEWEST_PROVING = 3


class MarkEvidence(Evidence):
    """`counts` also has all "numbers", and the "hundreds" that are written with no mark."""

    CHOICES: ClassVar = {
        ".": Choice("Decimal point", {"decimal": "."}, "--decimal ."),
        ",": Choice("Decimal comma", {"decimal": ","}, "--decimal ,"),
    }

    @classmethod
    def of(cls, cells: Cells) -> Self:
        if cells.numbers is not None and _need_point(cells):
            return cls(Counter(dict.fromkeys(("dependent", "."), len(cells.series))))
        if cells.numbers is not None and not holds(cells.text, "."):
            return cls(Counter(numbers=len(cells.series), hundreds=_count_hundreds(cells.numbers)))
        numerals = cells.numerals
        dependent = numerals.found & (numerals.by_mark["."] != numerals.by_mark[","])
        bare = numerals.by_mark["."][~dependent]
        counts = Counter(
            dependent=int(cells.counts[dependent].sum()),
            numbers=int(cells.counts[numerals.found].sum()),
            hundreds=_count_hundreds(bare),
        )
        for mark, values in numerals.by_mark.items():
            counts[mark] = int(cells.counts[dependent & np.isfinite(values)].sum())
        return cls(counts, tuple(cells.words.filter(numerals.ambiguous)[:SAMPLE_CELLS].to_pylist()))

    @cached_property
    def _text(self) -> pa.Array:
        return pa.array(self.sample, pa.large_string())

    @cached_property
    def _values(self) -> dict[str, np.ndarray]:
        return Numerals.of(self._text).by_mark

    def fitted(self, column: Column, same_separator: bool) -> str | None:
        return column.decimal if same_separator else None

    def clues(self, column: Column) -> Iterator[list[str]]:
        # A few cells are not judged by the fitted range, since they may be the outliers.
        is_usual = 2 * self.counts["dependent"] > self.counts["numbers"]
        if is_usual and len(set(self.sample)) >= _FEWEST_FOR_RANGE:
            inside = self._shares_inside(column)
            if min(inside.values()) <= 0.1 and max(inside.values()) >= 0.9:
                yield [max(inside, key=inside.__getitem__)]

    def custom(self, column: Column, likely: set[str], program_made: bool) -> str | None:
        mark = "," if "," in self.sample[0] else "."
        if mark == "," and matches(self._text, r"[$£¥₹] ?\d").all():
            return "."
        # Decimals are all padded to three places, or none is. So 1,230 beside 567 is thousands.
        if self.counts["hundreds"] > 1 and matches(self._text, rf"[{mark}]\d\d0").any():
            return None if mark == "." and program_made else other_mark(mark)
        # Euros have no third place, and the fitted range may hold only the thousands.
        inside = self._shares_inside(column)
        is_doubted = matches(self._text, "€").any() or (inside[","] >= 0.9 and inside["."] <= 0.1)
        return "." if mark == "." and program_made and not is_doubted else None

    def _shares_inside(self, column: Column) -> dict[str, float]:
        """By mark, how many of the sample's cells then lie in the fitted range, if there is one."""
        low, high = column.extent or (np.nan, np.nan)
        return {mark: ((low <= x) & (x <= high)).mean() for mark, x in self._values.items()}

    def example(self, conventions: list[str]) -> tuple[str, dict[str, str]]:
        return self.sample[0], {mark: f"{self._values[mark][0]:.15g}" for mark in conventions}

    def applied(self, column: Column, convention: str) -> Column:
        return replace(column, decimal=convention)


def _need_point(cells: Cells) -> bool:
    """Spares parsing a column of plain numbers again: its first cells mostly settle it."""
    if sum(bool(_NEEDS_POINT.search(cell)) for cell in cells.glance) >= _FEWEST_PROVING:
        return True
    head = cells.text[:1000].drop_null()
    return bool(matches(head, _NEEDS_POINT.pattern).sum() >= _FEWEST_PROVING)


def _count_hundreds(values: np.ndarray) -> int:
    """Of different ones, and without 999, which may be a code among decimals."""
    return len(set(values[(values >= 100) & (values < 999)][:100]))
