"""CSV in which text stays text in a spreadsheet.

Arrow's own writer puts quotes around all text, and that of pandas is ten times slower.
"""

from collections.abc import Iterator
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.compute import map_blocks, map_threads
from workbench.model.output.cells import TEXT, record_batch, written
from workbench.tables.values.text import utf8_of

_FORMULA, _FORMULA_MARKS = r"^(\s*[=+\-@]|[\t\r])", b"=+-@\t\r"
_SIGNED_NUMBER = r"^ *[+\-]\p{Sc}?[0-9.,'\p{Zs}]*([eE][+\-]?[0-9]+)? ?[%\p{Sc}]? *$"
# Some spreadsheets split at semicolons and tabs too, which could start a cell with "=".
_QUOTED_MARKS = b'",;\t\r\n'
_BLOCK_CELLS = 500_000


def write_csv(frames: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    for number, batch in enumerate(map(record_batch, frames)):
        if number == 0:
            header = _cells(pa.array(batch.column_names, TEXT))
            file.write((",".join(header.to_pylist()) + "\n").encode())
        file.writelines(_lines(map_threads(_cells, batch.columns)))


def _lines(columns: list[pa.Array]) -> list[memoryview]:
    def block(rows: slice) -> memoryview:
        *others, last = (cells[rows] for cells in columns)
        return utf8_of(_join(*others, _join(last, "\n", ""), ","))[0].data

    return map_blocks(block, len(columns[0]), _BLOCK_CELLS // len(columns) + 1)


def _cells(column: pa.Array) -> pa.Array:
    text = written(column).fill_null("")
    if pa.types.is_primitive(column.type):
        return text
    # One look at the column's bytes spares most columns a pattern search in each cell.
    marks = utf8_of(text)[0].tobytes().translate(None, b"0123456789.")
    if len(marks) == pc.starts_with(text, "-").true_count:  # only plain numbers
        return text
    if any(mark in marks for mark in _FORMULA_MARKS):
        formula = pc.match_substring_regex(text, _FORMULA)
        if formula.true_count:
            formula = pc.and_not(formula, pc.match_substring_regex(text, _SIGNED_NUMBER))
            text = pc.if_else(formula, _join("'", text, ""), text)
    if any(mark in marks for mark in _QUOTED_MARKS):
        special = pc.match_substring_regex(text, f"[{_QUOTED_MARKS.decode()}]")
        text = pc.if_else(special, _join('"', pc.replace_substring(text, '"', '""'), '"', ""), text)
    return text


def _join(*parts: str | pa.Array) -> pa.Array:
    """Row by row, with the last part between the others."""
    return pc.binary_join_element_wise(
        *(pa.scalar(part, TEXT) if isinstance(part, str) else part for part in parts)
    )
