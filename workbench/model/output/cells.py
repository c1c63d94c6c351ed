"""A frame's columns as Arrow, and any Arrow column as the text that is written for it."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.tables.values.text import in_one_piece

TEXT = pa.large_string()


def record_batch(frame: pd.DataFrame) -> pa.RecordBatch:
    return pa.record_batch([to_arrow(cells) for _, cells in frame.items()], list(map(str, frame)))


def to_arrow(cells: pd.Series) -> pa.Array:
    """A column that mixes types, such as numbers and words, becomes text."""
    array = None
    if not is_mixed(cells):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            array = pa.array(cells, from_pandas=True)
    if array is None:
        array = pa.array(cells.astype(object).map(_text, na_action="ignore").astype("str"))
    array = in_one_piece(array)  # Arrow would compile a pattern again for each piece
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array


def is_mixed(cells: pd.Series) -> bool:
    return cells.dtype == object and len(set(map(type, cells.dropna()))) > 1


def written(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False").cast(TEXT)
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(TEXT), r"\.0+([Z+\-]|$)", r"\1")
    if not pa.types.is_duration(column.type) and not isinstance(column.type, pa.BaseExtensionType):
        with suppress(pa.ArrowException):
            return column.cast(TEXT)
    return pa.array([None if x is None else str(x) for x in column.to_pylist()], TEXT)


def _text(cell: object) -> str:
    """A workbook holds the number 5 as 5.0."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
