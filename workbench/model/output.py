"""Writing tables as CSV, Parquet or xlsx, a batch at a time."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from io import BytesIO
from itertools import chain
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from traceback import clear_frames
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.compute import map_threads
from workbench.errors import WorkbenchError
from workbench.writing import replacing

FORMATS = ("csv", "parquet", "xlsx")
SHEET_ROWS = 1_048_575

_BATCH_CELLS = 3_000_000
_SHEET_COLUMNS, _CELL_CHARACTERS, _SHEET_DIGITS = 16_384, 32_767, 15
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^ *[+\-]\p{Sc}?[0-9.,'\p{Zs}]*([eE][+\-]?[0-9]+)? ?[%\p{Sc}]? *$"
_TEXT = pa.large_string()


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    target: str | Path | IO[bytes],
    format: str | None = None,
) -> None:
    """Write a frame, or its batches, without the index. A file is replaced all at once or not.

    `format` defaults to the file's suffix, and to CSV for a buffer.
    """
    batches = _batches([table] if isinstance(table, pd.DataFrame) else table)
    writers = {"csv": _write_csv, "parquet": _write_parquet, "xlsx": _write_xlsx}
    if isinstance(target, str | Path):
        write = writers[format or format_of(target)]
        with replacing(target) as partial, partial.open("wb") as file:
            write(batches, file)
    else:
        writers[format or "csv"](batches, target)


def format_of(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower().lstrip(".")) not in FORMATS:
        raise WorkbenchError(f"Cannot tell how to write {path}: end it in .csv, .parquet or .xlsx.")
    return suffix


def _batches(frames: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    for frame in frames:
        size = _BATCH_CELLS // max(frame.shape[1], 1) + 1
        for start in range(0, max(len(frame), 1), size):
            rows = frame.iloc[start : start + size]
            yield pa.table([_arrow(cells) for _, cells in rows.items()], list(map(str, rows)))


def _arrow(cells: pd.Series) -> pa.Array:
    try:
        array = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # numbers mixed with words, say
        array = pa.array(cells.astype(object).astype("str"))
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False").cast(_TEXT)
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(_TEXT), r"\.0+([Z+\-]|$)", r"\1")
    if not pa.types.is_duration(column.type) and not isinstance(column.type, pa.BaseExtensionType):
        with suppress(pa.ArrowException):
            return column.cast(_TEXT)
    return pa.chunked_array([[None if x is None else str(x) for x in column.to_pylist()]], _TEXT)


def _write_csv(batches: Iterator[pa.Table], file: IO[bytes]) -> None:
    """Arrow's own writer puts quotes around all text, and that of pandas is ten times slower."""
    for number, batch in enumerate(batches):
        if number == 0:
            header = _csv_cells(pa.chunked_array([batch.column_names]))
            file.write((",".join(header.to_pylist()) + "\n").encode())
        lines = _join(*map_threads(_csv_cells, batch.columns), ",").to_pylist()
        file.write("\n".join([*lines, ""]).encode())


def _csv_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = _as_text(column).fill_null("")
    if pa.types.is_primitive(column.type):
        return text
    if pc.any(formula := pc.match_substring_regex(text, _FORMULA)).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(text, _SIGNED_NUMBER))
        text = pc.if_else(formula, _join("'", text, ""), text)
    # Some spreadsheets split at semicolons and tabs too, which could start a cell with "=".
    if pc.any(special := pc.match_substring_regex(text, r'[",;\t\r\n]')).as_py():
        quoted = _join('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(special, quoted, text)
    return text


def _join(*parts: str | pa.ChunkedArray) -> pa.ChunkedArray:
    """Row by row, with the last part between the others."""
    return pc.binary_join_element_wise(
        *(pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in parts)
    )


def _write_parquet(batches: Iterator[pa.Table], file: IO[bytes]) -> None:
    """The batches wait on disk, since a late one may show that a column needs a wider type."""
    import pyarrow.parquet as pq

    beside = Path(name).parent if isinstance(name := getattr(file, "name", None), str) else None
    with TemporaryFile(dir=beside) as spool:
        schemas, options = [], pa.ipc.IpcWriteOptions(compression="lz4")
        for batch in batches:
            schemas.append(batch.schema)
            with pa.ipc.new_stream(spool, batch.schema, options=options) as stream:
                stream.write_table(batch)
        schema = pa.schema(map(_widest, zip(*schemas, strict=True)))
        spool.seek(0)
        with pq.ParquetWriter(file, schema) as writer:
            for _ in schemas:
                columns = zip(pa.ipc.open_stream(spool).read_all(), schema.types, strict=True)
                cast = [_as_text(x) if to == _TEXT else x.cast(to, False) for x, to in columns]
                writer.write_table(pa.table(cast, schema=schema))


def _widest(fields: tuple[pa.Field, ...]) -> pa.Field:
    try:
        schemas = [pa.schema([field]) for field in fields]
        return pa.unify_schemas(schemas, promote_options="permissive")[0]
    except pa.ArrowException:
        return fields[0].with_type(_TEXT)


def _write_xlsx(batches: Iterator[pa.Table], file: IO[bytes]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    held = []  # writing is slow, so all is counted first
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) > SHEET_ROWS or batch.num_columns > _SHEET_COLUMNS:
            limit = f"{SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns"
            raise WorkbenchError(f"A sheet holds at most {limit}: write .csv or .parquet.")
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    dates = {"default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with TemporaryDirectory() as scratch:
        try:
            with Workbook(packed := BytesIO(), options | dates | {"tmpdir": scratch}) as book:
                _fill_sheet(book.add_worksheet(), held)
        except FileCreateError as error:
            cause = error.args[0]
            clear_frames(cause.__traceback__)  # or its open zip file would complain later
            raise cause from None
    file.write(packed.getbuffer())


def _fill_sheet(sheet: Any, batches: list[pa.Table]) -> None:
    header = batches[0].column_names
    sheet.set_column(0, len(header) - 1, 18)
    sheet.freeze_panes(1, 0)
    rows = (zip(*(x.to_pylist() for x in batch.columns), strict=True) for batch in batches)
    for row, cells in enumerate(chain([header], chain.from_iterable(rows))):
        for column, cell in enumerate(cells):
            if cell is not None and cell != "":
                _write_cell(sheet, row, column, cell)


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    """Never through `sheet.write`, which turns some text into formulas and links."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 10**_SHEET_DIGITS
    ):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, date) and cell.year > 1900:
        sheet.write_datetime(row, column, cell)
    elif len(text := str(cell)) > _CELL_CHARACTERS:
        limit = f"A sheet's cell holds at most {_CELL_CHARACTERS:,} characters"
        raise WorkbenchError(f"{limit}, and row {row:,} has more: write .csv or .parquet.")
    elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
