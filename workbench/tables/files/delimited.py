"""CSV, TSV and space-aligned text, as blocks of strings."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from workbench.compute import thread_count
from workbench.errors import WorkbenchError
from workbench.tables.files.decoding import BLOCK, find_encoding, lines_of, utf8_blocks
from workbench.tables.files.layout import HEAD_ROWS, find_layout, untidy_headers
from workbench.tables.files.table_file import TableFile
from workbench.tables.files.trimming import table_rows
from workbench.tables.files.undelimited import (
    find_cuts,
    is_aligned,
    is_delimited,
    split_at_spaces,
)
from workbench.tables.limits import MAX_LINE
from workbench.tables.notes import Note, counted, quoted

SEPARATORS = [",", ";", "\t", "|"]
ONE_COLUMN = "\x1f"
"""The separator for a single column. Text does not hold this control character."""
MARKUP = re.compile(
    rb"\s*(<(\?xml|!doctype|!--|html|head|meta|style|body|div|table|workbook)[\s>]|mime-version:)",
    re.IGNORECASE,
)


class Record(NamedTuple):
    last_line: int
    fields: list[str]


def read_delimited(source: TableFile) -> Iterator[pd.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    with closing(utf8_blocks(source, find_encoding(source))) as blocks:
        first = next(blocks, b"")
        rest: Iterator[bytes] = blocks
        head_rows = HEAD_ROWS + (source.options.header or 0)
        lines = list(islice(lines_of(first), head_rows))
        if MARKUP.match(first):
            raise WorkbenchError(
                f"{source.file.name} holds HTML or XML text, which is not read as a table. Open it"
                " in a spreadsheet program and save it as .xlsx or CSV."
            )
        separator = source.separator = source.options.separator or _find_separator(lines)
        if not source.options.separator and not is_delimited(lines, separator):
            if is_aligned(lines):
                separator = source.separator = " "
            else:
                # A program that parts fields by commas would have quoted those within a cell.
                bare_commas = any("," in line and '"' not in line for line in lines)
                separator, source.separator = ONE_COLUMN, ";" if bare_commas else ","
        # One byte is found much faster than two.
        escapes = b"\\" in first and b'\\"' in first
        doubtful = separator != " " and (escapes or (separator == ONE_COLUMN and b'"' in first))
        if doubtful and not _is_standard(first, separator):
            if _is_standard(_unescaped(first), separator):
                first, rest = _unescaped(first), map(_unescaped, blocks)
            elif separator == ONE_COLUMN:
                first, rest = _quoted_lines(first), map(_quoted_lines, blocks)
        parser = _Parser(separator, lines)
        head = list(islice(parser.records(first), head_rows))
        layout = find_layout([record.fields for record in head], source)
        if (row := layout.header_row) is not None and separator != " ":
            # It is parsed anew, since the spaces after each separator may have been skipped.
            written = islice(lines_of(first), head[row - 1].last_line if row else 0, None)
            header = next(csv.reader(written, delimiter=separator))
            source.headers = untidy_headers(layout.names, header)

        above = head[layout.start - 1] if layout.start else Record(0, [])
        body = [record.fields for record in head[layout.start :] if len(record.fields) > 1]
        if row_names := source.named and _starts_with_row_names(above.fields, body):
            layout = replace(layout, names=["", *layout.names[:-1]])
        parser.width = mode(map(len, body)) if body else len(layout.names)
        used = _used_columns(
            layout.names, body, max(parser.width, len(above.fields) * source.named)
        )
        parser.limit = len(used)
        if source.named and len(used) > len(above.fields) and not row_names:
            source.notes.append(
                Note(
                    f"The header has {counted(len(above.fields), 'field')}, but the rows have"
                    f" {len(used):,}. If a cell holds the separator, put it in double quotes."
                )
            )

        start = sum(len(line.encode()) for line in islice(lines_of(first), above.last_line))
        cells = parser.frames(chain([first[start:]], rest), above.last_line)
        yield from table_rows(cells, layout, source, used)
    if parser.short_lines:
        count, line = counted(parser.short_lines, "line"), parser.first_short_line
        source.notes.append(Note(f"Gaps fill {count} with too few fields, first line {line:,}."))


def _find_separator(lines: list[str]) -> str:
    from clevercsv import Detector

    sample = "".join(lines[:60])[:40_000].replace("\0", "")
    dialect = Detector().detect(sample, delimiters=SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _is_standard(block: bytes, separator: str) -> bool:
    """Returns whether the quotes are as CSV has them."""
    records = csv.reader(lines_of(block), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        deque(records, maxlen=0)
    except csv.Error as error:
        return "end of data" in str(error) and len(block) > BLOCK // 2  # it may end inside quotes
    return True


def _unescaped(block: bytes) -> bytes:
    """Doubles the escaped quotes. A parser's own escapes would also turn the gap \\N into N."""
    return b"\\".join(part.replace(b'\\"', b'""') for part in block.split(b"\\\\"))


def _quoted_lines(block: bytes) -> bytes:
    """Makes each line one cell, in which quotes are plain text."""
    return b"".join(b'"%s"\n' % line for line in block.replace(b'"', b'""').splitlines())


def _starts_with_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R writes no header field for its row names, and pandas' printout has none for its index."""
    longer = all(len(fields) == len(header) + 1 for fields in body)
    unique = longer and len({fields[0] for fields in body}) == len(body) > 1
    return unique and any(fields[-1].strip() for fields in body)


def _used_columns(names: list[str], body: list[list[str]], width: int) -> np.ndarray:
    """Up to the last that has a name or a value. A row wider than `width` has a stray separator."""
    used = np.array([bool(name) for name in names[:width]]) | (not body and not any(names))
    for fields in body:
        used[: len(fields)] |= np.array([bool(field.strip()) for field in fields[:width]])
    last = np.flatnonzero(used).max(initial=0)
    return used[: last + 1] | (not any(names))


class _Parser:
    """Arrow parses the regular blocks. The csv module takes those with uneven or padded rows."""

    def __init__(self, separator: str, lines: list[str]) -> None:
        self._separator = separator
        sample = "".join(lines[len(lines) // 2 :])
        self._padded = sample.count(separator + " ") > 0.8 * sample.count(separator)
        self._cuts = find_cuts(lines) if separator == " " else []
        self.width = self.limit = 0
        """How many fields a usual line has, and how many may hold something."""
        self.short_lines = self.first_short_line = 0

    def records(self, block: bytes) -> Iterator[Record]:
        if self._separator == " ":
            for number, line in enumerate(lines_of(block), 1):
                yield Record(number, split_at_spaces(line, self._cuts))
            return
        reader = csv.reader(
            lines_of(block), delimiter=self._separator, skipinitialspace=self._padded
        )
        for fields in reader:
            yield Record(reader.line_num, fields)

    def frames(self, blocks: Iterable[bytes], line: int) -> Iterator[pd.DataFrame]:
        """A frame of `limit` columns for each block. They start after `line` lines."""
        pending = b""
        for block in blocks:
            pending += block
            quotes = b'"' in pending
            table = self._parse(pending, line, quotes)
            if table is None:
                if len(pending) > 2 * MAX_LINE:
                    break
                continue
            line += pending.count(b"\n") if quotes else len(table)
            pending = b""
            yield table.to_pandas().set_axis(range(self.limit), axis=1)
        if pending:
            *closed, _ = self.records(pending)
            line += closed[-1].last_line if closed else 0
            raise WorkbenchError(f"A quote opens on line {line + 1:,} and never closes.")

    def _parse(self, block: bytes, line: int, quotes: bool) -> pa.Table | None:
        """None if the block ends inside quotes: an empty row added to it is then swallowed."""
        if quotes:
            block += (self._separator * (self.width - 1) + "\n").encode()
        columns = None
        if self._separator != " " and not self._padded:
            with suppress(pa.ArrowInvalid):
                columns = self._parse_even(block, quotes)
        if columns is None:
            records = list(self.records(block))
            if quotes and any(records[-1].fields):
                return None
            columns = self._parse_uneven(records[:-1] if quotes else records, line)
        return pa.table(columns, list(map(str, range(self.limit))))

    def _parse_even(self, block: bytes, quotes: bool) -> list[pa.ChunkedArray] | None:
        names = list(map(str, range(self.width)))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(
                use_threads=thread_count() > 1,
                column_names=names,
                block_size=max(2**19, 2**12 * self.width),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator, newlines_in_values=quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=["", " "],
                strings_can_be_null=True,
                check_utf8=not block.isascii(),
            ),
        )
        if quotes:
            if any(cells[-1].is_valid for cells in table.columns):
                return None
            table = table.slice(0, len(table) - 1)
        if any(cells.null_count < len(cells) for cells in table.columns[self.limit :]):
            return None
        gaps = [pa.nulls(len(table), pa.large_string()) for _ in range(self.width, self.limit)]
        return table.columns[: self.limit] + gaps

    def _parse_uneven(self, records: list[Record], line: int) -> list[pa.Array]:
        rows = []
        for number, fields in records:
            if any(map(str.strip, fields[self.limit :])):
                raise WorkbenchError(
                    f"Line {line + number:,} has {len(fields)} fields where the table has"
                    f" {self.limit}: {quoted(self._separator.join(fields))}. Quote the cells that"
                    " hold the separator, or give separator= (--separator) or header= (--header)."
                )
            if 1 < len(fields) < min(self.width, self.limit):
                self.short_lines += 1
                self.first_short_line = self.first_short_line or line + number
            cells = [field if field.strip() else None for field in fields[: self.limit]]
            rows.append(cells + [None] * (self.limit - len(cells)))
        columns = zip(*rows, strict=True) if rows else [()] * self.limit
        return [pa.array(cells, pa.large_string()) for cells in columns]
