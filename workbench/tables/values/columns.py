"""One column: its cells under each possible reading, and the reading that was chosen."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.compute import map_threads
from workbench.tables.values.dates import FIRST_UNIX_TIME, PIVOT, Dates, from_numbers, times
from workbench.tables.values.numbers import Numerals
from workbench.tables.values.text import (
    MISSING,
    MISSING_VALUES,
    as_text,
    cast_plainly,
    distinct,
    in_one_piece,
    is_among,
    matches,
    only,
    tidy,
    to_mask,
)
from workbench.tables.values.zones import clocks_and_offsets, on_clock_of

Kind = Literal["number", "date", "time", "boolean", "text"]
TRUE, FALSE = frozenset({"true", "1"}), frozenset({"false", "0"})
RUNS, RUN_ROWS = 50, 400

_THREADED_ROWS = 10_000

Item = TypeVar("Item")
Value = TypeVar("Value")


class Cached(Generic[Value]):
    """On Python 3.11, `cached_property` has one lock for all instances: columns would queue."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _owner: type) -> Value:
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


class Cells:
    """A column as it was saved. Each reading is worked out on first use, once for each spelling."""

    def __init__(self, series: pd.Series, codes: list[Any] | tuple[Any, ...] = ()) -> None:
        self.declared = isinstance(series.dtype, pd.CategoricalDtype)
        self.series = series
        self.codes = tuple(codes)
        """What the user said stands for "missing"."""
        if self.declared and not pd.api.types.is_string_dtype(series.dtype.categories):
            self.series = pd.Series(
                series.array.categories.array.take(series.cat.codes.to_numpy(), allow_fill=True),
                series.index,
            )
        self.stored_as = self.series.dtype.kind
        """NumPy's letter for the dtype; "O" for text."""

    @Cached
    def text(self) -> pa.Array:
        return as_text(self.series)

    @Cached
    def glance(self) -> list[str]:
        """The first cells that are no gaps, for questions that they mostly settle."""
        return list(filter(None, self.text[:20].to_pylist()))

    @Cached
    def numbers(self) -> np.ndarray | None:
        """The values, if every cell is a gap or plainly a number."""
        if self.stored_as == "m":
            return self.series.dt.total_seconds().to_numpy()
        if self.stored_as in "biuf":
            return self.series.to_numpy(float, na_value=np.nan)
        return cast_plainly(self.text, pa.float64()) if self.stored_as == "O" else None

    @Cached
    def iso_dates(self) -> np.ndarray | None:
        return cast_plainly(self.text, pa.timestamp("us")) if self.stored_as == "O" else None

    @Cached
    def sample(self) -> "Cells":
        """Runs of rows from all over a long column; all of a short one."""
        rows = len(self.series)
        if rows <= 2 * RUNS * RUN_ROWS:
            return self
        starts = np.linspace(0, rows - RUN_ROWS, RUNS).astype(int)
        runs = [in_one_piece(self.text[start : start + RUN_ROWS]) for start in starts]
        return Cells(pa.concat_arrays(runs).to_pandas(), self.codes)

    @property
    def enough_to_judge(self) -> "Cells":
        """The sample if its cells mostly differ, as ids do: listing them all would add nothing."""
        return self.sample if 2 * len(self.sample.spellings) > len(self.sample.series) else self

    @Cached
    def _distinct(self) -> tuple[pa.Array, np.ndarray]:
        return distinct(self.text)

    @property
    def spellings(self) -> pa.Array:
        return self._distinct[0]

    @Cached
    def counts(self) -> np.ndarray:
        """How many cells have each spelling."""
        return np.bincount(self._distinct[1] + 1, minlength=len(self.spellings) + 1)[1:]

    @Cached
    def words(self) -> pa.Array:
        """Each spelling, tidied for parsing; a gap where it stands for "missing"."""
        words = tidy(self.spellings)
        return only(words, ~is_among(words, MISSING_VALUES | self.code_words))

    @Cached
    def written(self) -> np.ndarray:
        """Which spellings are not gaps."""
        return to_mask(self.words.is_valid())

    @Cached
    def numerals(self) -> Numerals:
        return Numerals.of(self.words)

    @Cached
    def dates(self) -> Dates:
        return Dates.of(self.words)

    @property
    def code_words(self) -> frozenset[str]:
        return frozenset(str(code).strip().lower().removesuffix(".0") for code in self.codes)

    def spread(self, by_spelling: np.ndarray, gap: Any) -> np.ndarray:
        """From a value for each spelling to a value for each cell."""
        return np.append(by_spelling, np.array(gap, by_spelling.dtype))[self._distinct[1]]


@dataclass(frozen=True)
class Column:
    """How one column is read. Applied to any cell, it gives a value that depends on no other."""

    name: str
    kind: Kind
    role: str = "ignored"
    decimal: str | None = None
    """The decimal mark; None if no cell depends on it."""
    unit: str = ""
    order: str | None = None
    """Of day, month and year, as in "dmy"; None if no cell depends on it."""
    date_separator: str = ""
    """What stood between day and month in the cells that gave the order."""
    pivot: int = PIVOT
    """The first year of two digits that is in the 1900s."""
    zone: str | None = None
    """Whose clock the times are on. Without one, each time keeps the clock it is written on."""
    local_zone: str | None = None
    """If `zone` is only an offset, a zone with summer time whose times also keep their clock."""
    missing: tuple[Any, ...] = ()
    reserved_codes: tuple[float, ...] = ()
    """Well-known codes for "missing" that no fitted cell has, and that new rows may bring."""
    extent: tuple[float, ...] = ()
    """The lowest and highest fitted number; for dates, the first and last day and their pace."""
    levels: tuple[str, ...] = ()
    """The usual spelling of each category."""
    keep_case: bool = False
    in_hundredths: bool = False
    """Whether these cells are a workbook's fractions, for a column that was fitted as 12.5%."""

    @property
    def holds_fractions(self) -> bool:
        """Whether the fitted values were shares up to 1, among which 75% stands for 0.75."""
        return self.kind == "number" and not self.unit and max(map(abs, self.extent or [2])) <= 1

    def for_source(self, cells: Cells, sheet: str | None) -> "Column":
        """As the column is read from new cells. A workbook's sheet stores 12.5% as 0.125."""
        if self.unit != "%" or not self.extent:
            return self
        stored = cells.numbers if sheet is not None and cells.stored_as != "O" else None
        largest = np.inf if stored is None else np.fmax.reduce(np.abs(stored), initial=0)
        return replace(self, in_hundredths=bool(10 * largest < max(map(abs, self.extent))))

    def typed(self, cells: Cells) -> tuple[Any, np.ndarray]:
        """The column of the typed frame, and which cells could not be read and became gaps."""
        displayed = self.role in ("id", "text")
        grouped = self.role in ("categorical", "entity")
        grouped |= self.role == "truth" and self.kind == "text"
        if (displayed and cells.stored_as != "O") or (self.kind == "text" and not grouped):
            return cells.series.array, np.zeros(len(cells.series), bool)
        values, strays = self.values(cells)
        if displayed and strays.any():
            return cells.series.array, np.zeros_like(strays)
        if self.kind == "text" or (self.kind == "boolean" and self.role != "numeric") or grouped:
            return self._categories(values), strays
        if self.kind == "number" and cells.stored_as in "Oiu" and are_whole(values):
            values = values.astype(np.int64)
        return values, strays

    def values(self, cells: Cells) -> tuple[Any, np.ndarray]:
        if self.kind == "text":
            return self._levels(cells), np.zeros(len(cells.series), bool)
        if self.kind == "number":
            return self._numbers(cells)
        if self.kind == "boolean":
            found = np.select(
                [is_among(cells.words, TRUE), is_among(cells.words, FALSE)], [1, 0], np.nan
            )
            return cells.spread(found, np.nan), cells.spread(np.isnan(found) & cells.written, False)
        return self._dates(cells)

    def holds(self, code: object, cells: Cells) -> bool:
        """Return whether any of the cells is this code for "missing"."""
        if self.kind == "number":
            with suppress(ValueError):
                number = float(str(code))
                if _hold_any((number,), self._written_numbers(cells)[0], cells).any():
                    return True
            if cells.stored_as != "O":
                return False
        return bool(is_among(tidy(cells.spellings), Cells(cells.series, [code]).code_words).any())

    def reserved_cells(self, cells: Cells) -> np.ndarray:
        """Which cells hold one of the reserved codes."""
        return _hold_any(self.reserved_codes, self._written_numbers(cells)[0], cells)

    def _numbers(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        values, strays = self._written_numbers(cells)
        codes = [code for code in self.missing if isinstance(code, float)]
        gaps = strays | _hold_any((*codes, *self.reserved_codes), values, cells)
        return np.where(gaps, np.nan, values) if gaps.any() else values, strays

    def _written_numbers(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        if cells.numbers is not None and (self.decimal != "," or cells.stored_as != "O"):
            values = (100 * cells.numbers).round(12) if self.in_hundredths else cells.numbers
            return values, np.isinf(values)
        found = cells.numerals.values(self.decimal or ".", self.unit)
        if self.holds_fractions:
            found = np.where(matches(cells.numerals.units, "%"), found / 100, found)
        return cells.spread(found, np.nan), cells.spread(np.isnan(found) & cells.written, False)

    def _dates(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        clean = np.zeros(len(cells.series), bool)
        if cells.stored_as == "M" and not self.missing:
            return on_clock_of(self.zone, *clocks_and_offsets(cells.series), self.local_zone), clean
        if self.kind == "date" and not self.missing and cells.iso_dates is not None:
            return cells.iso_dates, clean
        if self.kind == "time":
            found = times(cells.words)
        else:
            found = on_clock_of(self.zone, *self.written_dates(cells), self.local_zone)
        return cells.spread(found, "NaT"), cells.spread(np.isnat(found) & cells.written, False)

    def written_dates(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Each spelling's wall clock, and its offset from UTC in minutes or NaN."""
        found, offsets = cells.dates.values(self.order, self.pivot), cells.dates.offsets.copy()
        if (unread := np.isnat(found) & cells.written).any():
            numbers = Numerals.of(cells.words.filter(unread)).values(".", "")
            found[unread] = from_numbers(numbers)
            offsets[unread] = np.where(numbers >= FIRST_UNIX_TIME, 0, np.nan)
        return found, offsets

    def _levels(self, cells: Cells) -> pd.Categorical:
        usual = pa.array(self.levels, pa.large_string())
        shown = tidy(cells.spellings, "NFC")
        keys = level_keys(shown, self.keep_case)
        known = usual.take(pc.index_in(keys, level_keys(usual, self.keep_case)))
        unseen = only(shown, ~is_among(shown, MISSING | cells.code_words))
        codes, levels = pd.factorize(pc.coalesce(known, unseen).to_pandas(), sort=True)
        codes = codes.astype(np.min_scalar_type(-len(levels) - 1))
        return pd.Categorical.from_codes(cells.spread(codes, -1), levels, validate=False)

    def _categories(self, values: Any) -> pd.Categorical:
        if self.kind == "text":
            return values
        codes, levels = pd.factorize(values, sort=True)
        if self.kind == "boolean" or (self.kind == "number" and are_whole(levels)):
            levels = levels.astype(bool if self.kind == "boolean" else np.int64)
        return pd.Categorical.from_codes(codes, levels)


def _hold_any(codes: tuple[float, ...], values: np.ndarray, cells: Cells) -> np.ndarray:
    # Most codes lie below all of a column's values, which one pass shows.
    if not codes or np.fmin.reduce(values, initial=np.inf) > max(codes) + 1:
        return np.zeros(len(values), bool)
    narrow = str(cells.series.dtype).lower() == "float32"
    return np.isin(values, np.array(codes, np.float32 if narrow else float))


def cells_for(columns: dict[str, Column], frame: pd.DataFrame) -> dict[str, Cells]:
    return {name: Cells(frame[name], column.missing) for name, column in columns.items()}


def each_column(job: Callable[[Item], Value], items: Iterable[Item], rows: int) -> list[Value]:
    """Threads pay only on long columns, where Arrow and NumPy run without the GIL."""
    return map_threads(job, items) if rows >= _THREADED_ROWS else list(map(job, items))


def level_keys(text: pa.Array, keep_case: bool) -> pa.Array:
    """Equal for the spellings of one category: "Web", " web", "WEB."."""
    keys = pc.replace_substring_regex(tidy(text), r"\s+", " ")
    keys = pc.replace_substring_regex(keys, r"([^\d.])\.$", r"\1")
    for fancy, simple in (("[‘’]", "'"), ("[–—]", "-")):
        keys = pc.replace_substring_regex(keys, fancy, simple)
    return keys if keep_case else pc.utf8_lower(keys)


def are_whole(values: np.ndarray) -> bool:
    """And small enough to be exact. The first few settle most columns."""
    return all(
        ((part == np.rint(part)) & (np.abs(part) < 2**53)).all() for part in (values[:64], values)
    )
