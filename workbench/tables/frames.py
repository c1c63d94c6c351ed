"""Tables in memory, made regular: unique string names, and columns that Arrow can store."""

import datetime as dt
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.limits import check_shape
from workbench.tables.notes import Note, listed, quoted

_NULLABLE = {pa.bool_(): pd.BooleanDtype()} | {
    pa.type_for_alias(f"{kind}{bits}".lower()): pd.api.types.pandas_dtype(f"{kind}{bits}")
    for kind in ("Int", "UInt")
    for bits in (8, 16, 32, 64)
}
_FOREIGN_TO_PANDAS = (
    *(pa.types.is_decimal, pa.types.is_date, pa.types.is_time, pa.types.is_nested),
    *(pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary),
)
_SCALARS = {str, bool, int, float, Decimal, dt.date, dt.datetime, dt.time, dt.timedelta}


def to_frame(source: Any) -> pd.DataFrame:
    """A private copy, which later edits to `source` cannot reach."""
    if isinstance(source, pd.Series):
        source = source.to_frame()
    elif not isinstance(source, pd.DataFrame):
        source = _converted(source)
    check_shape(*source.shape)
    if isinstance(source.index, pd.DatetimeIndex) and not source.index.is_unique:
        # Repeated times cannot name the rows, so they become a column.
        source = source.reset_index(names=index_name(source.index), allow_duplicates=True)
    if not source.index.is_unique:
        raise WorkbenchError(
            f"The index repeats {quoted(source.index[source.index.duplicated()][0])}, so rows have"
            " no names of their own. Call reset_index(drop=True) on the frame first."
        )
    frame = source.copy(deep=True)
    frame.index = frame.index.copy(deep=True)
    frame.attrs = {}
    return frame


def index_name(index: pd.Index) -> str:
    """Return the name by which the times in a frame's index go."""
    return "time" if index.name is None else str(index.name)


def from_arrow(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """Each column keeps its type: integers beside gaps, decimals, and dates with no time."""

    def dtype(kind: pa.DataType) -> Any:
        return pd.ArrowDtype(kind) if _is_foreign(kind) else _NULLABLE.get(kind)

    return table.to_pandas(ignore_metadata=True, types_mapper=dtype)


def regular(frame: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """With unique names, and in simple types wherever that changes no cell."""
    frame = frame.set_axis(unique_names(map(_name, frame.columns), notes), axis=1)
    for name in _not_simple(frame):
        if not _would_change(frame[name]):
            frame[name] = _storable(frame[name])
    return frame


def simplified(frame: pd.DataFrame) -> pd.DataFrame:
    """A regular frame with nothing but numbers, flags, timestamps, categories and text."""
    frame = frame.copy(deep=False)
    for name in _not_simple(frame):
        frame[name] = _storable(frame[name])
    return frame


def unique_names(names: Iterable[str], notes: list[Note]) -> list[str]:
    """Blank and repeated names are completed as pandas does it."""
    names = [name if name.strip() else f"Unnamed: {place}" for place, name in enumerate(names)]
    taken, copies, renamed = set(names), dict[str, int](), []
    for place, name in enumerate(names):
        if name in copies:
            while names[place] in taken:
                copies[name] += 1
                names[place] = f"{name}.{copies[name]}"
            taken.add(names[place])
            renamed.append(names[place])
        copies.setdefault(name, 0)
    if renamed:
        notes.append(Note(f"Repeated column names were numbered: {listed(renamed)}."))
    return names


def cell_text(value: Any) -> str:
    """One cell of a column that mixes types."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if not isinstance(value, float):
        return str(value)
    text = str(value).removesuffix(".0")
    # A stored 1.234 is no thousand, whatever decimal mark the text cells beside it use.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _converted(source: Any) -> pd.DataFrame:
    if hasattr(source, "__arrow_c_stream__"):
        return from_arrow(pa.table(source))
    if hasattr(source, "toarray"):
        check_shape(*source.shape)
        source = source.toarray()
    if not isinstance(source, np.ndarray | list | tuple | dict):
        raise WorkbenchError(
            f"Cannot read a {type(source).__name__} as a table. Give a path, a demo's name,"
            " a pandas, Polars or Arrow table, or a 2-D array."
        )
    if isinstance(source, np.ndarray) and source.ndim != 2 and not source.dtype.names:
        raise WorkbenchError(f"An array needs 2 dimensions, rows by columns, not {source.ndim}.")
    try:
        return pd.DataFrame(source, copy=False)
    except (ValueError, TypeError) as error:
        raise WorkbenchError(f"Cannot make a table of this: {error}.") from None


def _name(label: Any) -> str:
    if isinstance(label, tuple):
        return " ".join(str(part) for part in label if str(part))
    return str(label)


def _is_foreign(kind: pa.DataType) -> bool:
    return any(test(kind) for test in _FOREIGN_TO_PANDAS)


def _not_simple(frame: pd.DataFrame) -> list[str]:
    def is_simple(dtype: Any) -> bool:
        is_plain = isinstance(dtype, np.dtype) and dtype.kind in "biufMm" and dtype.isnative
        return is_plain or isinstance(dtype, pd.StringDtype)

    return [name for name, dtype in frame.dtypes.items() if not is_simple(dtype)]


def _would_change(cells: pd.Series) -> bool:
    """Whether a simple type would alter a column: decimals, days, or numbers among words."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        return _is_foreign(cells.dtype.pyarrow_dtype)
    if cells.dtype != object or not (types := set(map(type, cells.dropna()))) <= _SCALARS:
        return False
    is_mixed = len(types) > 1 and types not in ({int, float}, {dt.date, dt.datetime})
    return is_mixed or types in ({Decimal}, {dt.date}, {dt.time})


def _storable(cells: pd.Series) -> pd.Series:
    dtype = cells.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _storable(cells.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return cells.dt.to_timestamp()
    if isinstance(dtype, pd.ArrowDtype):
        simple = pa.table({"": cells})[""].to_pandas(
            types_mapper=_NULLABLE.get, date_as_object=False
        )
        return _storable(simple.set_axis(cells.index))
    if isinstance(dtype, pd.CategoricalDtype):
        levels = _storable(pd.Series(dtype.categories))
        if levels.dtype == dtype.categories.dtype:
            return cells
        return _storable(cells.astype(object)).astype("category")
    if isinstance(dtype, np.dtype) and not dtype.isnative:
        return cells.astype(dtype.newbyteorder())
    if isinstance(dtype, pd.StringDtype) or dtype.kind in "biufMm":
        return cells
    return _from_objects(cells.astype(object))


def _from_objects(cells: pd.Series) -> pd.Series:
    present = cells.dropna()
    types = set(map(type, present))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    if all_are(str):
        return cells.astype("str")
    if all_are(bool, np.bool_):
        return cells.astype("boolean")
    if all_are(int, float, Decimal, np.integer, np.floating) and bool not in types:
        exact = (
            present[[not isinstance(value, float) for value in present]] if types - {float} else []
        )
        if all(abs(value) < 2**53 for value in exact):
            numbers = cells.where(cells.notna(), np.nan).astype(float)
            whole = (numbers.dropna() % 1 == 0).all() and numbers.abs().max() < 2**53
            return numbers.astype("Int64") if whole else numbers
    elif all_are(dt.timedelta):
        return pd.to_timedelta(cells)
    elif all_are(dt.date) and not any(getattr(value, "tzinfo", None) for value in present):
        return pd.to_datetime(cells)
    return cells.map(cell_text, na_action="ignore").astype("str")
