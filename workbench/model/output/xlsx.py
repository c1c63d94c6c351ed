"""A workbook of one sheet, in which text stays text."""

from collections.abc import Iterator
from datetime import date
from io import BytesIO
from itertools import chain
from math import isfinite
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import IO, Any

import pyarrow as pa

from workbench.errors import WorkbenchError

SHEET_ROWS = 1_048_575

_SHEET_COLUMNS, _CELL_CHARACTERS, _SHEET_DIGITS = 16_384, 32_767, 15


def write_xlsx(batches: Iterator[pa.RecordBatch], file: IO[bytes]) -> None:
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


def _fill_sheet(sheet: Any, batches: list[pa.RecordBatch]) -> None:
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
