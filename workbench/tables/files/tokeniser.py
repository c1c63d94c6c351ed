"""Splitting delimited text into cells, which Arrow does."""

from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from workbench.compute import thread_count
from workbench.tables.limits import MAX_COLUMNS, check_shape


class Tokens(NamedTuple):
    """The cells of some rows, and how many fields each row has. Short rows end in gaps."""

    cells: pa.Table
    widths: np.ndarray

    def as_lists(self) -> list[list[str]]:
        fields = self._stacked().fill_null("").to_numpy().reshape(-1, len(self.widths)).T
        return [row[:width].tolist() for row, width in zip(fields, self.widths, strict=True)]

    def lines_above(self, row: int) -> int:
        """Returns how many lines stand above a row, counting the line breaks inside cells."""
        breaks = pc.count_substring_regex(self._stacked(row), "\r\n?|\n")
        return int(row) + (pc.sum(breaks).as_py() or 0)

    def _stacked(self, rows: int | None = None) -> pa.ChunkedArray:
        chunks = [chunk for column in self.cells[:rows].columns for chunk in column.chunks]
        return pa.chunked_array(chunks, pa.large_string())


def tokenise(
    text: bytes, separator: str, quotes: bool = True, width: int = 1, most: int = MAX_COLUMNS
) -> Tokens:
    """Returns the rows, fastest if all have `width` fields. Those past `most` share a column."""

    def read(text: bytes, width: int, on_other_width: Any = None, whole: bool = True) -> pa.Table:
        check_shape(0, width)
        names = list(map(str, range(width)))
        size = len(text) + 1 if whole else max(2**19, 2**12 * width)
        threads = not whole and thread_count() > 1  # with threads, Arrow does not number the rows
        cells = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(use_threads=threads, block_size=size, column_names=names),
            csv.ParseOptions(
                delimiter=separator,
                quote_char=quotes and '"',
                newlines_in_values=quotes,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=["", " "],
                strings_can_be_null=True,
                check_utf8=not text.isascii(),
            ),
        ).columns
        cells[most:] = [pc.coalesce(*cells[most:])] if width > most else []
        return pa.table(cells, names[: len(cells)])

    def set_aside(row: Any) -> str:
        others[row.actual_columns][row.number - 1] = row.text + "\n"
        return "skip"

    with suppress(pa.ArrowInvalid):
        cells = read(text or b"\n", width, whole=False)
        return Tokens(cells, np.full(len(cells), width))
    # Arrow takes one width at a time, so the rows of each other width are read afterwards.
    text.decode()  # unlike Arrow's, this error tells a wrong encoding from a wrong table
    others: dict[int, dict[int, str]] = defaultdict(dict)
    tables = [read(text, width, set_aside)]
    widths = np.full(len(tables[0]) + sum(map(len, others.values())), width)
    for count, rows in sorted(others.items()):
        widths[list(rows)] = count
        tables.append(read("".join(rows.values()).encode(), count))
    places = np.where(widths == width, 0, widths).argsort(kind="stable").argsort()
    return Tokens(pa.concat_tables(tables, promote_options="default").take(places), widths)
