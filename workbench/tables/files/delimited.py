"""CSV, TSV and space-aligned text, as blocks of strings."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from workbench.errors import WorkbenchError
from workbench.tables.files.layout import HEAD_ROWS, find_layout, table_rows
from workbench.tables.files.source import Source
from workbench.tables.limits import MAX_LINE
from workbench.tables.notes import Note, counted, quoted

BLOCK = 2**23
ENCODING_SAMPLE = 2**25
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)
SEPARATORS = [",", ";", "\t", "|", " "]
SPACED_FIELD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')


def read_delimited(source: Source) -> Iterator[pd.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    encoding = find_encoding(source)
    with source.open() as stream:
        text = io.TextIOWrapper(stream, encoding)
        first = read_block(text)
        head_rows = HEAD_ROWS + (source.options.header or 0)
        lines = list(islice(io.StringIO(first), head_rows))
        source.separator = source.options.separator or _sniff(lines)
        parser = _Parser(source.separator, lines)
        head = list(islice(parser.records(first), head_rows))
        layout = find_layout([fields for _, fields in head], source)

        body = head[layout.start :]
        width = len(layout.names)
        if source.named and _starts_with_row_names(head[layout.start - 1][1], body):
            layout.names[:] = ["", *layout.names[:-1]]
        used = np.zeros(width, bool)
        for _, fields in body:
            used[: len(fields)] |= np.array([bool(field.strip()) for field in fields], bool)
        lengths = [len(fields) for _, fields in body if len(fields) > 1] or [width]
        parser.width = max(set(lengths), key=lengths.count)
        # Only the header or the usual row makes a column: a longer row has a stray separator.
        used[max(parser.width, len(head[layout.start - 1][1]) * source.named) :] = False
        if not source.named:
            used[: np.flatnonzero(used).max(initial=0)] = True
        parser.limit = max(np.flatnonzero(used | np.array(layout.names, bool)), default=0) + 1

        skipped = head[layout.start - 1][0] if layout.start else 0
        blocks = parser.blocks(first.split("\n", skipped)[skipped], text, skipped, width)
        yield from table_rows(blocks, layout, source, used)
    if parser.short_lines:
        count, line = counted(len(parser.short_lines), "line"), parser.short_lines[0]
        source.notes.append(Note(f"Gaps fill {count} with too few fields, first line {line:,}."))


def find_encoding(source: Source) -> str:
    if asked := source.options.encoding:
        try:
            "".encode(asked)
        except LookupError:
            raise WorkbenchError(f"{asked!r} is not an encoding. Try utf-8 or cp1252.") from None
        return "utf-8-sig" if codecs.lookup(asked).name == "utf-8" else asked
    import chardet

    with source.open() as stream:
        sample = stream.read(ENCODING_SAMPLE)
    found = chardet.detect(sample, max_bytes=ENCODING_SAMPLE, include_encodings=ENCODINGS)
    encoding = found["encoding"]
    if encoding is None:
        raise WorkbenchError(
            f"{source.file.name} does not look like text. Give it the extension of its format,"
            " or if it is text, give encoding= (--encoding)."
        )
    if encoding == "ascii":
        return "utf-8"  # past the sample, the file may go on in any language
    if not encoding.lower().startswith("utf"):
        advice = "If letters look wrong, give encoding= (--encoding)."
        source.notes.append(Note(f"The text was decoded as {encoding}. {advice}"))
    return encoding


def read_block(text: IO[str]) -> str:
    """Whole lines, each with its line end; "" at the end of the file."""
    block, rest = text.read(BLOCK), text.readline(MAX_LINE)
    if len(rest) == MAX_LINE:
        raise WorkbenchError(f"A line is longer than the limit of {MAX_LINE:,} characters.")
    block += rest
    return block + "\n" if block and block[-1] != "\n" else block


def _sniff(lines: list[str]) -> str:
    from clevercsv import Detector

    sample = re.sub(
        " +", " ", "".join(line.lstrip(" ").replace("\0", "") for line in lines[:60])[:100_000]
    )
    dialect = Detector().detect(sample, delimiters=SEPARATORS) if sample.strip() else None
    if dialect is None and sample.strip():
        raise WorkbenchError(
            "Cannot tell what separates the fields. Give separator= (--separator)."
        )
    return (dialect and dialect.delimiter) or ","


def _starts_with_row_names(header: list[str], body: list[tuple[int, list[str]]]) -> bool:
    """R writes no header field for its row names, and pandas' printout has none for its index."""
    rows = [fields for _, fields in body if fields]
    longer = all(len(fields) == len(header) + 1 for fields in rows)
    unique = longer and len({fields[0] for fields in rows}) == len(rows) > 1
    return unique and any(fields[-1].strip() for fields in rows)


class _Parser:
    """Arrow parses the regular blocks. The csv module takes those with uneven or padded rows."""

    def __init__(self, separator: str, lines: list[str]) -> None:
        self.separator = separator
        self.width = self.limit = 0
        """How many fields a usual line has, and how many may hold something."""
        self.short_lines: list[int] = []
        sample = "".join(lines[len(lines) // 2 :])
        self._padded = sample.count(separator + " ") > 0.8 * sample.count(separator)
        self._spans = _aligned_spans(lines) if separator == " " else None

    def records(self, block: str) -> Iterator[tuple[int, list[str]]]:
        """Each record, with the number of lines up to its end."""
        lines = io.StringIO(block)
        if self.separator == " ":
            yield from enumerate(map(self._split_at_spaces, lines), 1)
            return
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self._padded)
        for fields in reader:
            yield reader.line_num, fields

    def blocks(self, first: str, text: IO[str], line: int, width: int) -> Iterator[pd.DataFrame]:
        """At least one block of `width` columns, starting after `line` lines."""
        pending = ""
        for block in chain([first], iter(lambda: read_block(text), "")):
            pending += block
            table = self._parse(pending, line)
            if table is not None:
                line, pending = line + pending.count("\n"), ""
                gaps = pa.nulls(len(table), pa.large_string())
                columns = [*table.columns, *[gaps] * width][:width]
                yield (
                    pa.table(columns, list(map(str, range(width))))
                    .to_pandas()
                    .set_axis(range(width), axis=1)
                )
            elif len(pending) > 2 * MAX_LINE:
                break
        if pending:
            opened = max((end for end, _ in list(self.records(pending))[:-1]), default=0)
            raise WorkbenchError(f"A quote opens on line {line + opened + 1:,} and never closes.")

    def _parse(self, block: str, line: int) -> pa.Table | None:
        """None if the block ends inside quotes: then the empty row added to it is swallowed."""
        block += self.separator * (self.width - 1) + "\n"
        names = list(map(str, range(self.width)))
        if self.separator != " " and not self._padded:
            try:
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(block.encode()),
                    pyarrow.csv.ReadOptions(column_names=names, block_size=2**21),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.separator,
                        newlines_in_values='"' in block,
                        ignore_empty_lines=False,
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.large_string()),
                        null_values=["", " "],
                        strings_can_be_null=True,
                        check_utf8=False,
                    ),
                )
            except pa.ArrowInvalid:
                pass
            else:
                closed = not any(column[-1].is_valid for column in table.columns)
                if closed and all(
                    cells.null_count == len(cells) for cells in table.columns[self.limit :]
                ):
                    return table.slice(0, len(table) - 1)
        return self._parse_uneven(block, line)

    def _parse_uneven(self, block: str, line: int) -> pa.Table | None:
        *records, (_, added) = self.records(block)
        if any(added):
            return None
        rows = []
        for end, fields in records:
            if any(map(str.strip, fields[self.limit :])):
                raise WorkbenchError(
                    f"Line {line + end:,} has {len(fields)} fields where the table has"
                    f" {self.limit}: {quoted(self.separator.join(fields))}. Quote the cells that"
                    " contain the separator, or give separator= (--separator) or header= (--header)."
                )
            if 1 < len(fields) < min(self.width, self.limit):
                self.short_lines.append(line + end)
            cells = [field if field.strip() else None for field in fields[: self.limit]]
            rows.append(cells + [None] * (self.limit - len(cells)))
        columns = zip(*rows, strict=True) if rows else [()] * self.limit
        return pa.table(
            {str(at): pa.array(cells, pa.large_string()) for at, cells in enumerate(columns)}
        )

    def _split_at_spaces(self, line: str) -> list[str]:
        line = line.rstrip()
        cuts = self._spans
        if cuts and not any(" " not in line[cut - 1 : cut + 1] for cut in cuts if cut < len(line)):
            return [line[a:b].strip() for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
        return [quote or bare for quote, bare in SPACED_FIELD.findall(line)]


def _aligned_spans(lines: list[str]) -> list[int] | None:
    """Where to cut lines whose cells hold spaces or are left blank, if their columns line up."""
    body = [line.rstrip() for line in lines if line.strip()]
    body = body[min(len(body) // 4, 5) :]
    if len({len(SPACED_FIELD.findall(line)) for line in body}) <= 1:
        return None
    width = max(map(len, body))
    inked = np.array([[letter != " " for letter in line.ljust(width)] for line in body]).any(axis=0)
    cuts = np.flatnonzero(inked[:-1] & ~inked[1:]) + 1
    return _widened(cuts.tolist(), inked, lines) or None


def _widened(cuts: list[int], inked: np.ndarray, lines: list[str]) -> list[int]:
    """Move each cut along its gutter to where the fewest lines, the header among them, cross it."""
    moved = []
    for cut in cuts:
        gutter = range(cut, cut + int(inked[cut:].argmax()))
        moved.append(
            min(gutter, key=lambda at: sum(bool(line[at : at + 1].strip()) for line in lines))
        )
    return moved
