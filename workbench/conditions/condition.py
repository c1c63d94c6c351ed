"""A condition on one column: the part that rules and brushes on an axis are both made of."""

import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MEMBERSHIPS = ("in", "not in")
GAP_TESTS = ("is missing", "is not missing")
DATE_PARTS = ("hour", "weekday")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
OPERATORS = (
    *COMPARISONS,
    *MEMBERSHIPS,
    *GAP_TESTS,
    *(f"hour {test}" for test in COMPARISONS),
    *(f"weekday {test}" for test in MEMBERSHIPS),
)


class Condition(NamedTuple):
    """A test of one column, such as `("amount", ">", 500.0)`.

    A comparison takes a number, or ISO text for a date. "in" and "not in" take a tuple. A date can
    also be tested by its part: `("time", "hour <", 5)`, `("time", "weekday in", ("Sunday",))`.
    As in SQL, a missing cell passes no test but "is missing".
    """

    column: str
    operator: str
    value: Any = None

    @property
    def part(self) -> str:
        """The part of a date that is tested, or "" for the cell itself."""
        first = self.operator.partition(" ")[0]
        return first if first in DATE_PARTS else ""

    @property
    def test(self) -> str:
        """The operator without its date part."""
        return self.operator.removeprefix(self.part).lstrip()

    def mask(self, frame: pd.DataFrame) -> np.ndarray:
        """Which rows of a typed frame pass."""
        if self.column not in frame.columns:
            raise UnknownNameError(f"The table has no column {self.column!r}.")
        cells, test = part_of(frame[self.column], self.part), self.test
        if test in COMPARISONS:
            if cells.dtype.kind == "M":
                return COMPARISONS[test](cells, moment(self.value, cells)).to_numpy(bool, copy=True)
            return COMPARISONS[test](numbers(cells), self.value)
        if test in MEMBERSHIPS:
            return _membership(cells, self.value, wanted=test == "in")
        if test in GAP_TESTS:
            return cells.isna().to_numpy() == (test == "is missing")
        raise WorkbenchError(f"{self.operator!r} is not one of: {', '.join(OPERATORS)}.")

    def serialise(self) -> list[Any]:
        value = list(self.value) if self.test in MEMBERSHIPS else self.value
        return [self.column, self.operator, value]

    @classmethod
    def deserialise(cls, serialised: list[Any]) -> "Condition":
        column, name, value = serialised
        return cls(column, name, tuple(value) if isinstance(value, list) else value)


def mask_all(conditions: Iterable[Condition], frame: pd.DataFrame) -> np.ndarray:
    """Which rows pass every condition."""
    passed = np.ones(len(frame), bool)
    for condition in conditions:
        passed &= condition.mask(frame)
    return passed


def numbers(cells: pd.Series) -> np.ndarray:
    """The cells as float64, NaN where missing. A float64 column is not copied."""
    if cells.dtype == np.float64:
        return cells.to_numpy()
    return cells.to_numpy(np.float64, na_value=np.nan)


def part_of(cells: pd.Series, part: str) -> pd.Series:
    """The hours or weekdays of a date column; the column itself if `part` is empty."""
    if part == "hour":
        return cells.dt.hour
    if part == "weekday":
        days = cells.dt.day_of_week.to_numpy(np.int8, na_value=-1)
        return pd.Series(pd.Categorical.from_codes(days, WEEKDAYS), index=cells.index)
    return cells


def moment(value: Any, cells: pd.Series) -> pd.Timestamp:
    """A date threshold, on the column's own clock unless it names another."""
    stamp = pd.Timestamp(value)
    if stamp.tz is not None and cells.dt.tz is not None:
        return stamp
    return stamp.tz_localize(cells.dt.tz)


def levels_of(categories: pd.Index) -> pd.Index:
    """Categories as conditions hold them: dates as text."""
    return categories.map(str) if categories.dtype.kind == "M" else categories


def _membership(cells: pd.Series, values: tuple[Any, ...], *, wanted: bool) -> np.ndarray:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        by_level = levels_of(cells.cat.categories).isin(values) == wanted
        return np.append(by_level, False)[cells.array.codes]  # a gap has code -1
    return (cells.isin(values).to_numpy(bool) == wanted) & cells.notna().to_numpy()
