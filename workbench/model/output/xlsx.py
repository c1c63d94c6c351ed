"""A workbook of one sheet, in which text stays text and no cell loses a digit or an offset."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from io import BytesIO
from itertools import chain
from math import isfinite
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import IO, Any

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.model.output.cells import is_mixed, to_arrow

SHEET_ROWS = 1_048_575

_SHEET_COLUMNS, _CELL_CHARACTERS, _SHEET_DIGITS = 16_384, 32_767, 15


def write_xlsx(batches: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    held = []  # writing is slow, so all is counted first
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) > SHEET_ROWS or batch.shape[1] > _SHEET_COLUMNS:
            limit = f"{SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns"
            raise WorkbenchError(f"A sheet holds at most {limit}: write .csv or .parquet.")
    options = {"constant_memory": True, "use_zip64": True}
    with TemporaryDirectory() as scratch:
        try:
            with Workbook(packed := BytesIO(), options | {"tmpdir": scratch}) as book:
                _fill_sheet(book, held)
        except FileCreateError as error:
            cause = error.args[0]
            clear_frames(cause.__traceback__)  # or its open zip file would complain later
            raise cause from None
    file.write(packed.getbuffer())


def _fill_sheet(book: Any, batches: list[pd.DataFrame]) -> None:
    sheet, header = book.add_worksheet(), list(map(str, batches[0]))
    shown_as = cache(lambda pattern: book.add_format({"num_format": pattern}))
    sheet.set_column(0, len(header) - 1, 18)
    sheet.freeze_panes(1, 0)
    rows = (zip(*(_values(x) for _, x in batch.items()), strict=True) for batch in batches)
    for row, cells in enumerate(chain([header], chain.from_iterable(rows))):
        for column, cell in enumerate(cells):
            if cell is not None and cell != "":
                _write_cell(sheet, row, column, cell, shown_as)


def _values(cells: pd.Series) -> list[Any]:
    if is_mixed(cells):
        return cells.where(cells.notna(), None).tolist()
    return to_arrow(cells).to_pylist()


def _time_pattern(cell: date | time) -> str | None:
    """None if a sheet cannot hold it: it has no zones, no microseconds and no early years."""
    if isinstance(cell, date) and cell.year <= 1900:
        return None
    if not isinstance(cell, datetime | time):
        return "yyyy-mm-dd"
    if cell.tzinfo is not None or cell.microsecond % 1000 or getattr(cell, "nanosecond", 0):
        return None
    clock = "hh:mm:ss.000" if cell.microsecond else "hh:mm:ss"
    return f"yyyy-mm-dd {clock}" if isinstance(cell, datetime) else clock


def _write_cell(
    sheet: Any, row: int, column: int, cell: Any, shown_as: Callable[[str], Any]
) -> None:
    """Never through `sheet.write`, which turns some text into formulas and links."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 10**_SHEET_DIGITS
    ):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, Decimal) and cell.is_finite() and _digits(cell) <= _SHEET_DIGITS:
        places = len(f"{cell:f}".partition(".")[2])
        sheet.write_number(row, column, float(cell), shown_as(f"{0:.{places}f}"))
    elif isinstance(cell, date | time) and (pattern := _time_pattern(cell)):
        sheet.write_datetime(row, column, cell, shown_as(pattern))
    elif isinstance(cell, timedelta) and cell.days >= 0 and not cell.microseconds:
        sheet.write_datetime(row, column, cell, shown_as("[h]:mm:ss"))
    elif len(text := str(cell)) > _CELL_CHARACTERS:
        limit = f"A sheet's cell holds at most {_CELL_CHARACTERS:,} characters"
        raise WorkbenchError(f"{limit}, and row {row:,} has more: write .csv or .parquet.")
    elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _digits(number: Decimal) -> int:
    """How many a sheet must hold. Zeros that end a fraction are shown by the cell's format."""
    whole, _, fraction = f"{number.copy_abs():f}".partition(".")
    return len((whole + fraction.rstrip("0")).lstrip("0"))
