"""How large a table may be."""

from workbench.errors import WorkbenchError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
MAX_BYTES = 8 * 10**9
"""Of a text file, once decompressed."""
MAX_WHOLE_BYTES = 2 * 10**9
"""Of a format that is read in one piece, such as a workbook, once decompressed."""
MAX_LINE = 16 * 10**6
MAX_EXPANSION = 500
"""How much a file may grow on decompression, once past SMALL_BYTES. Tables grow 3 to 30 times."""
SMALL_BYTES = 30 * 10**6
SMALL_DECODED = 600 * 10**6
"""The cells of any file may take this much memory, since a regular table packs very well."""


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise WorkbenchError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise WorkbenchError(
            f"The table has at least {rows:,} rows of {columns:,} columns; the limit is"
            f" {MAX_ROWS:,} rows and {MAX_CELLS:,} cells. Fit on a sample, then score it whole."
        )


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise WorkbenchError(
            f"The file holds over {limit / 1e9:g} GB, which is the limit for its format."
            " Fit on a sample, then score it whole as CSV or Parquet."
        )


def check_expansion(size: int, stored: int) -> None:
    if size > max(SMALL_BYTES, MAX_EXPANSION * stored):
        raise WorkbenchError(
            f"The file grows over {MAX_EXPANSION} times when decompressed, which is past the limit."
        )


def decoded_limit(stored: int) -> int:
    """Returns how many bytes the cells of a file of `stored` bytes may take in memory."""
    return max(SMALL_DECODED, MAX_EXPANSION * stored)


def check_decoded(size: int, stored: int) -> None:
    if size > decoded_limit(stored):
        raise WorkbenchError(
            f"The file's cells take over {decoded_limit(stored) / 1e6:,.0f} MB once decoded. The"
            f" limit is {SMALL_DECODED / 1e6:,.0f} MB or {MAX_EXPANSION} times the file's size."
        )
