"""Reading CSV, TSV and space-aligned text as blocks of strings."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.errors import WorkbenchError
from workbench.tables.files.decoding import find_encoding, lines_of, utf8_blocks
from workbench.tables.files.dialect import ONE_COLUMN, Dialect
from workbench.tables.files.layout import HEAD_ROWS, find_layout
from workbench.tables.files.separator import find_separator
from workbench.tables.files.table_file import TableFile
from workbench.tables.files.tokeniser import Tokens, tokenise
from workbench.tables.files.trimming import table_rows
from workbench.tables.limits import MAX_LINE
from workbench.tables.notes import Note, counted, quoted

MARKUP = re.compile(
    rb"\s*(<(\?xml|!doctype|!--|html|head|meta|style|body|div|table|workbook)[\s>]|mime-version:)",
    re.IGNORECASE,
)


def read_delimited(source: TableFile) -> Iterator[pd.DataFrame]:
    with closing(utf8_blocks(source, find_encoding(source))) as blocks:
        first, head_rows = next(blocks, b""), HEAD_ROWS + (source.options.header or 0)
        dialect = _find_dialect(source, first, list(islice(lines_of(first), head_rows)))
        first = dialect.as_csv(first)
        # A row may take several lines.
        tokens = tokenise(_first_lines(first, 2 * head_rows), dialect.separator, dialect.quotes)
        head = Tokens(tokens.cells[:head_rows], tokens.widths[:head_rows]).as_lists()
        layout = find_layout(head, source)

        header = head[layout.start - 1] if source.named else []
        body = [fields for fields in head[layout.start :] if len(fields) > 1]
        width = mode(map(len, body)) if body else len(layout.names)
        if row_names := source.named and _starts_with_row_names(header, body):
            layout = replace(layout, names=["", *layout.names[:-1]])
        used = _used_columns(layout.names, body, max(width, len(header)))
        if source.named and len(used) > len(header) and not row_names:
            counts = f"has {counted(len(header), 'field')}, but the rows have {len(used):,}"
            advice = "If a cell holds the separator, put it in double quotes."
            source.notes.append(Note(f"The header {counts}. {advice}"))

        line = tokens.lines_above(layout.start)
        data = chain([first[len(_first_lines(first, line)) :]], map(dialect.as_csv, blocks))
        frames = _frames(data, line, dialect, width, len(used), source.notes)
        yield from table_rows(frames, layout, source, used)


def _find_dialect(source: TableFile, first: bytes, lines: list[str]) -> Dialect:
    if MARKUP.match(first):
        raise WorkbenchError(
            f"{source.file.name} holds HTML or XML text, which is not read as a table. Open it"
            " in a spreadsheet program and save it as .xlsx or CSV."
        )
    separator = source.separator = source.options.separator or find_separator(lines)
    if separator == ONE_COLUMN:
        # A program that parts fields by commas would have quoted those within a cell.
        source.separator = ";" if any("," in x and '"' not in x for x in lines) else ","
    return Dialect(separator, first, lines)


def _first_lines(block: bytes, count: int) -> bytes:
    return "".join(islice(lines_of(block), count)).encode()


def _starts_with_row_names(header: list[str], body: list[list[str]]) -> bool:
    """Returns whether rows start with a name that has no header, as R and pandas print them."""
    longer = all(len(fields) == len(header) + 1 for fields in body)
    unique = longer and len({fields[0] for fields in body}) == len(body) > 1
    return unique and any(fields[-1].strip() for fields in body)


def _used_columns(names: list[str], body: list[list[str]], width: int) -> np.ndarray:
    """Returns which columns have a name or a value, up to the last that does, within `width`."""
    used = np.array([bool(name) for name in names[:width]]) | (not body and not any(names))
    for fields in body:
        used[: len(fields)] |= np.array([bool(field.strip()) for field in fields[:width]])
    last = np.flatnonzero(used).max(initial=0)
    return used[: last + 1] | (not any(names))


def _frames(
    blocks: Iterable[bytes],
    line: int,
    dialect: Dialect,
    width: int,
    columns: int,
    notes: list[Note],
) -> Iterator[pd.DataFrame]:
    """Yields the rows after `line` lines in `columns` columns. Most of them have `width` fields."""
    text, short_rows, first_short_line = b"", 0, 0
    for block in blocks:
        text += block
        quotes = dialect.quotes and b'"' in text
        # An empty row is added, which a quote that is still open would swallow.
        ending = (dialect.separator * (width - 1) + "\n").encode() if quotes else b""
        cells, widths = tokens = tokenise(text + ending, dialect.separator, quotes, width, columns)
        if quotes and any(column[-1].is_valid for column in cells.columns):
            if len(text) > 2 * MAX_LINE:
                break
            continue  # the next block may close it
        cells = cells[: len(cells) - quotes]
        if dialect.padded or (widths != width).any():
            cells = _without_padding(cells, dialect.padded)
        if cells.num_columns > columns and cells[columns].null_count < len(cells):
            row = cells[columns].is_valid().index(True).as_py()
            fields = quoted(", ".join(column[row].as_py() or "" for column in cells.columns))
            raise WorkbenchError(
                f"Line {line + tokens.lines_above(row) + 1:,} has {widths[row]} fields where the"
                f" table has {columns}: {fields}. Quote the cells that hold the separator, or give"
                " separator= (--separator) or header= (--header)."
            )
        if len(short := np.flatnonzero((widths > 1) & (widths < min(width, columns)))):
            short_rows += len(short)
            first_short_line = first_short_line or line + tokens.lines_above(short[0]) + 1
        line, text = line + (text.count(b"\n") if quotes else len(cells)), b""
        gaps = [pa.nulls(len(cells), pa.large_string())] * (columns - cells.num_columns)
        cells = pa.table([*cells.columns[:columns], *gaps], list(map(str, range(columns))))
        yield cells.to_pandas().set_axis(range(columns), axis=1)
    if text:
        line += tokens.lines_above(len(cells) - 1) + 1
        raise WorkbenchError(f"A quote opens on line {line:,} and never closes.")
    if short_rows:
        count, line = counted(short_rows, "line"), first_short_line
        notes.append(Note(f"Gaps fill {count} with too few fields, first line {line:,}."))


def _without_padding(cells: pa.Table, padded: bool) -> pa.Table:
    """Makes gaps of blank cells and, in a padded file, drops the spaces after the separator."""
    columns = (pc.utf8_ltrim(column, " ") if padded else column for column in cells.columns)
    blanked = [pc.if_else(pc.equal(pc.utf8_ltrim_whitespace(x), ""), None, x) for x in columns]
    return pa.table(blanked, cells.column_names)
