"""Any Arrow column as the text that is written for it."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()


def written(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False").cast(TEXT)
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(TEXT), r"\.0+([Z+\-]|$)", r"\1")
    if not pa.types.is_duration(column.type) and not isinstance(column.type, pa.BaseExtensionType):
        with suppress(pa.ArrowException):
            return column.cast(TEXT)
    return pa.array([None if x is None else str(x) for x in column.to_pylist()], TEXT)
