"""Encodes plain data as JSON text and raw bytes, and decodes it.

Only the types named here can be written or read, so a file can never ask for a class or for code.
"""

import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.serialised import Serialised

TAG = "$"

_TEXT = pd.StringDtype("pyarrow", np.nan)

# In order: a Timestamp is a datetime, and a datetime is a date.
_SCALARS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "NaT": (type(pd.NaT), str, lambda _: pd.NaT),
    "NA": (type(pd.NA), str, lambda _: pd.NA),
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, lambda span: pd.Timedelta(span).isoformat(), pd.Timedelta),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


def encode(serialised: Serialised, keep: Callable[[bytes], str]) -> str:
    """Return data as JSON text. `keep` stores the bytes of an array or frame, and names them."""
    return json.dumps(_encoded(serialised, keep), separators=(",", ":"))


def decode(text: str, fetch: Callable[[str], bytes]) -> Serialised:
    return json.loads(text, object_hook=lambda item: _decoded(item, fetch))


def _encoded(value: Any, keep: Callable[[bytes], str]) -> Any:
    if isinstance(value, np.generic):
        value = pd.Index([value])[0] if value.dtype.kind in "mM" else value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encoded(item, keep) for item in value]
    if isinstance(value, tuple):
        return {TAG: "tuple", "items": _encoded(list(value), keep)}
    if isinstance(value, dict):
        if all(isinstance(key, str) and key != TAG for key in value):
            return {key: _encoded(item, keep) for key, item in value.items()}
        return {TAG: "dict", "items": [_encoded(list(pair), keep) for pair in value.items()]}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        np.save(buffer := BytesIO(), value, allow_pickle=False)
        return {TAG: "array", "bytes": keep(buffer.getvalue())}
    if isinstance(value, pd.DataFrame):
        return {TAG: "frame", **_encoded(_frame_parts(value, keep), keep)}
    for name, (kind, write, _) in _SCALARS.items():
        if isinstance(value, kind):
            return {TAG: name, "text": write(value)}
    raise TypeError(f"{type(value).__name__} is not plain data")


def _decoded(item: dict[str, Any], fetch: Callable[[str], bytes]) -> Any:
    match item.get(TAG):
        case None:
            return item
        case "tuple":
            return tuple(item["items"])
        case "dict":
            return dict(item["items"])
        case "array":
            return np.load(BytesIO(fetch(item["bytes"])), allow_pickle=False)
        case "frame":
            return _frame(item, fetch)
        case name:
            return _SCALARS[name][2](item["text"])


def _frame_parts(frame: pd.DataFrame, keep: Callable[[bytes], str]) -> Serialised:
    index = frame.index
    counted = isinstance(index, pd.RangeIndex)
    levels = [] if counted else [index.get_level_values(at) for at in range(index.nlevels)]
    return {
        "names": list(frame.columns),
        "columns": [_column_parts(cells, keep) for _, cells in frame.items()],
        "index_names": list(index.names),
        "index": [_column_parts(level, keep) for level in levels],
        "range": [index.start, index.stop, index.step] if counted else None,
    }


def _frame(parts: Serialised, fetch: Callable[[str], bytes]) -> pd.DataFrame:
    names, levels = parts["index_names"], [_column(each, fetch) for each in parts["index"]]
    if parts["range"]:
        index = pd.RangeIndex(*parts["range"], name=names[0])
    elif len(levels) > 1:
        index = pd.MultiIndex.from_arrays(levels, names=names)
    else:
        index = pd.Index(levels[0], levels[0].dtype).rename(names[0])
    columns = {at: _column(each, fetch) for at, each in enumerate(parts["columns"])}
    frame = pd.DataFrame(columns, pd.RangeIndex(len(index)), copy=False)
    return frame.set_axis(index).set_axis(parts["names"], axis="columns")


def _column_parts(cells: pd.Series | pd.Index, keep: Callable[[bytes], str]) -> Serialised:
    """Encode one column. Each is stored apart, so that unchanged ones are stored only once."""
    column = pd.Series(cells.array, dtype=cells.dtype, copy=False)
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = _column_parts(column.cat.categories, keep)
        codes = _column_parts(column.cat.codes, keep)
        return {"levels": levels, "codes": codes, "ordered": bool(column.cat.ordered)}
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype != object:
        try:
            table = _as_arrow(column)
        except pa.ArrowException:
            column = column.astype(object)
        else:
            sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
            with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
                stream.write_table(table.combine_chunks())  # small pieces are slow to compress
            wrapped = isinstance(column.dtype, pd.ArrowDtype)
            return {"arrow": keep(sink.getvalue().to_pybytes()), "wrapped": wrapped}
    return {"objects": keep(json.dumps([_cell(cell) for cell in column.to_numpy()]).encode())}


def _column(parts: Serialised, fetch: Callable[[str], bytes]) -> pd.Series:
    if "levels" in parts:
        levels, codes = _column(parts["levels"], fetch), _column(parts["codes"], fetch)
        dtype = pd.CategoricalDtype(pd.Index(levels, levels.dtype).rename(None), parts["ordered"])
        return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype))
    if "objects" in parts:
        return pd.Series(decode(fetch(parts["objects"]).decode(), fetch), dtype=object)
    table = pa.ipc.open_stream(fetch(parts["arrow"])).read_all()
    table.validate(full=True)
    if parts["wrapped"]:
        return pd.Series(pd.arrays.ArrowExtensionArray(table["cells"]))
    if table.schema.metadata:
        return table.to_pandas()["cells"]
    return table["cells"].to_pandas().copy()  # numbers would be read-only


def _as_arrow(column: pd.Series) -> pa.Table:
    """Convert a column to Arrow, adding pandas' slow metadata only if the dtype needs it."""
    dtype = column.dtype
    if dtype == _TEXT or (isinstance(dtype, np.dtype) and dtype.kind in "biuf"):
        return pa.table({"cells": pa.array(column)})
    return pa.Table.from_pandas(column.to_frame("cells"), preserve_index=False)


def _cell(cell: Any) -> Any:
    """Encode a cell, as its text if its type cannot be stored."""
    if type(cell) is str:
        return cell
    try:
        return _encoded(cell, _keep_nothing)
    except TypeError:
        return str(cell)


def _keep_nothing(_data: bytes) -> str:
    raise TypeError("a cell holds an array")
