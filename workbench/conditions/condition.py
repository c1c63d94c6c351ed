"""A condition on one column: the part that filters, brushes and rules are made of."""

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.conditions.moments import moment
from workbench.errors import UnknownNameError, WorkbenchError

if TYPE_CHECKING:
    from workbench.conditions.combinations import Predicate

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MEMBERSHIPS = ("in", "not in")
GAP_TESTS = ("is missing", "is not missing")
CONTAINS = "contains"
DATE_PARTS = ("hour", "weekday")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
OPERATORS = (
    *COMPARISONS,
    *MEMBERSHIPS,
    *GAP_TESTS,
    CONTAINS,
    *(f"hour {test}" for test in COMPARISONS),
    *(f"weekday {test}" for test in MEMBERSHIPS),
)


class Condition(NamedTuple):
    """A test of one column, such as `("amount", ">", 500.0)`.

    A comparison takes a number, or text such as "2025-03-31 18:00" or "08:30". "in" and "not in"
    take a tuple, and "contains" takes text, in which letter case matters. A date can also be tested
    by its part: `("time", "hour <", 5)` or `("time", "weekday in", ("Sunday",))`.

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
        """Return which rows of a typed frame pass."""
        if self.column not in frame.columns:
            raise UnknownNameError(f"The table has no column {self.column!r}.")
        cells, test = part_of(frame[self.column], self.part), self.test
        if test in COMPARISONS:
            cells = uncoded(cells)
            value = moment(self.value, cells) if cells.dtype.kind == "M" else self.value
            return compared(COMPARISONS[test], cells, value)
        if test in MEMBERSHIPS:
            return _membership(cells, self.value, wanted=test == "in")
        if test == CONTAINS:
            found = cells.astype("str").str.contains(self.value, regex=False)
            return found.to_numpy(bool, na_value=False)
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


def mask_all(conditions: Iterable["Predicate"], frame: pd.DataFrame) -> np.ndarray:
    """Return which rows pass every condition."""
    passed = np.ones(len(frame), bool)
    for condition in conditions:
        passed &= condition.mask(frame)
    return passed


def numbers(cells: pd.Series) -> np.ndarray:
    """Return the cells as float64, NaN where missing. A float64 column is not copied."""
    if cells.dtype == np.float64:
        return cells.to_numpy()
    return cells.to_numpy(np.float64, na_value=np.nan)


def part_of(cells: pd.Series, part: str) -> pd.Series:
    """Return the hours or weekdays of a date column; the column itself if `part` is empty."""
    if part == "hour":
        return cells.dt.hour
    if part == "weekday":
        days = cells.dt.day_of_week.to_numpy(np.int8, na_value=-1)
        return pd.Series(pd.Categorical.from_codes(days, WEEKDAYS), index=cells.index)
    return cells


def uncoded(cells: pd.Series) -> pd.Series:
    """Return a categorical column as plain values, which have an order; any other as it is."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return pd.Series(np.asarray(cells), cells.index, name=cells.name)
    return cells


def compared(compare: Callable[[Any, Any], Any], cells: pd.Series, other: Any) -> np.ndarray:
    """Return which cells are present and pass a comparison with a value or another column."""
    if isinstance(other, float) and cells.dtype in (np.float64, np.int64):
        return compare(cells.to_numpy(), other)  # This is the path of every brush, so it is short.
    return (compare(cells, other) & cells.notna()).to_numpy(bool, na_value=False, copy=True)


def levels_of(categories: pd.Index) -> pd.Index:
    """Return categories as conditions hold them, with dates as text."""
    return categories.map(str) if categories.dtype.kind == "M" else categories


def _membership(cells: pd.Series, values: tuple[Any, ...], *, wanted: bool) -> np.ndarray:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = cells.cat.categories.to_series(name=cells.name)
        by_level = _membership(levels, values, wanted=wanted)
        return np.append(by_level, False)[cells.array.codes]  # a gap has code -1
    if cells.dtype.kind == "M":
        values = tuple(_moments(values, cells))
    found = cells.isin(values).to_numpy(bool)
    if cells.dtype.kind == "m" or cells.dtype == np.float32:  # Only == converts values to these.
        found = np.any([found, *(compared(operator.eq, cells, each) for each in values)], axis=0)
    return (found == wanted) & cells.notna().to_numpy()


def _moments(values: Iterable[Any], cells: pd.Series) -> Iterable[pd.Timestamp]:
    """Yield those of the values that are dates. No other value can equal a cell."""
    for value in values:
        with suppress(TypeError, ValueError):
            yield moment(value, cells)
