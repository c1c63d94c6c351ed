"""Types for the columns of a text file that goes out as Parquet or xlsx.

A column gets a type only if that holds all that each cell says. So 007, +49, 1.10 beside 1.1, $5
and a time with an offset stay text.
"""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.tables.frames import from_arrow
from workbench.tables.reading import Rows
from workbench.tables.values.columns import Cells, Column, each_column
from workbench.tables.values.numbers import other_mark
from workbench.tables.values.text import GLANCE, PLAIN_GAPS, holds, in_one_piece, matches, only

_WHOLE = r"-?(0|[1-9]\d*)"
_FRACTION = r"\.(0|\d*[1-9])"
_FLOAT_DIGITS, _DECIMAL_DIGITS = 15, 38
_ISO = r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?"
# A zone's name after the time, a fraction past microseconds, or a month with no day.
_NO_STAMP = r"(?i):\d\d.*[a-z]t\s*$|\.\d{7}|^\s*(\d{4}[-/]\d\d|\D+\d{4})\s*$"
_STAMP = pa.timestamp("us")


def lossless_types(chunks: Iterable[Rows]) -> dict[str, pa.DataType]:
    """The type of each column that can have one in all of the chunks."""
    fitting: dict[str, list[pa.DataType]] = {}
    for rows in chunks:
        if not rows.is_text:
            break
        names = [name for name in rows.columns if fitting.get(name) != []]
        found = each_column(partial(_types, rows), names, len(rows.cells))
        for name, types in zip(names, found, strict=True):
            if types is not None:
                fitting[name] = [each for each in fitting.get(name, types) if each in types]
    return {name: types[0] for name, types in fitting.items() if types}


def with_types(rows: Rows, types: Mapping[str, pa.DataType]) -> pd.DataFrame:
    """The cells as they were saved, but with these types."""

    def typed(name: str) -> pa.Array:
        column, cells = rows.columns[name], Cells(rows.cells[name])
        if not pa.types.is_temporal(types[name]):
            return _plain_numbers(column, cells).cast(types[name])
        return pa.array(_wall_clocks(column, cells), from_pandas=True).cast(types[name])

    frame = rows.saved.copy(deep=False)
    for name, array in zip(types, each_column(typed, types, len(frame)), strict=True):
        frame[name] = from_arrow(pa.table({name: array}))[name].array
    return frame


def _types(rows: Rows, name: str) -> list[pa.DataType] | None:
    """The types that hold a column, the most convenient first. None if it is empty: any would."""
    column, cells = rows.columns[name], Cells(rows.cells[name])
    if column.role in ("id", "text") or column.kind not in ("number", "date"):
        return []
    if column.kind == "number" or cells.numbers is not None:  # 20240131 stays a number
        return _number_types(_plain_numbers(column, cells).drop_null(), column.role == "numeric")
    if column.role != "datetime" and not _all_match(cells.text, _ISO):
        return []
    clocks = _wall_clocks(column, cells)
    clocks = clocks[cells.spread(cells.written, False)] if np.isnat(clocks).any() else clocks
    if not len(clocks):
        return None
    # A type would drop an offset, and add a century to 20-11-45, which may be no date at all.
    dates = cells.dates if cells.iso_dates is None else None
    is_altered = dates is not None and (np.isfinite(dates.offsets) | dates.short_years).any()
    if is_altered or np.isnat(clocks).any() or matches(cells.text, _NO_STAMP).any():
        return []
    is_timed = (clocks != clocks.astype("datetime64[D]")).any() or holds(cells.text, ":")
    return [_STAMP] if is_timed else [pa.date32(), _STAMP]


def _number_types(text: pa.Array, measured: bool) -> list[pa.DataType] | None:
    if not len(text):
        return None
    types = []
    if _all_match(text, r"0|-?[1-9]\d{0,17}"):
        types.append(pa.int64())
    # Among measurements, 12 and 12.0 are one value. Elsewhere they may be two codes.
    shape = rf"{_WHOLE}({_FRACTION})?([eE][-+]?\d\d?)?" if measured else _WHOLE + _FRACTION
    if _all_match(text, shape) and _survive_as_floats(text):
        types.append(pa.float64())
    places = len(text[0].as_py().partition(".")[2])
    if 0 < places < _DECIMAL_DIGITS:
        fixed = rf"-?(0|[1-9]\d{{0,{_DECIMAL_DIGITS - places - 1}}})\.\d{{{places}}}"
        types += [pa.decimal128(_DECIMAL_DIGITS, places)] * _all_match(text, fixed)
    return types


def _survive_as_floats(text: pa.Array) -> bool:
    def digits(numbers: pa.Array) -> pa.Array:
        return pc.utf8_trim(pc.replace_substring_regex(numbers, r"[eE].*|[-.]", ""), "0")

    long = text.filter(pc.greater(pc.binary_length(text), _FLOAT_DIGITS))
    again = long.cast(pa.float64()).cast(long.type)
    respelled = pc.not_equal(long, again)
    return digits(long.filter(respelled)).equals(digits(again.filter(respelled)))


def _plain_numbers(column: Column, cells: Cells) -> pa.Array:
    """A measurement's cells as programs write numbers. Other columns are left as they are."""
    text = in_one_piece(cells.text)
    if column.role != "numeric":
        # Under a decimal comma 45.000 is no decimal, and with one it matches no type.
        return pc.replace_substring(text, ".", ",") if column.decimal == "," else text
    if cells.numbers is not None and column.decimal != ",":
        return pc.if_else(pc.is_in(text, pa.array(PLAIN_GAPS, text.type)), None, text)
    words, mark = cells.words, column.decimal or "."
    group = rf"[{other_mark(mark)}' ]"
    grouped = pc.match_substring_regex(words, rf"^-?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d+)?$")
    words = pc.if_else(grouped, pc.replace_substring_regex(words, group, ""), words)
    places = cells.spread(np.arange(len(words)), -1)
    return pc.replace_substring(words, mark, ".").take(only(pa.array(places), places >= 0))


def _wall_clocks(column: Column, cells: Cells) -> np.ndarray:
    if cells.iso_dates is not None:
        return cells.iso_dates
    return cells.spread(cells.dates.values(column.order), "NaT")


def _all_match(text: pa.Array, pattern: str) -> bool:
    """The first cells spare most columns a search through all of them."""
    found = (pc.match_substring_regex(x, f"^({pattern})$") for x in (text[:GLANCE], text))
    return all(pc.all(each, min_count=0).as_py() for each in found)
