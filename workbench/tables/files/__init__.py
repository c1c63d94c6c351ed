"""Reading files as cells. Each format's reader yields blocks of rows, and at least one."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.files import binary, parquet, records
from workbench.tables.files.delimited import read_delimited
from workbench.tables.files.sheets import read_workbook
from workbench.tables.files.table_file import TableFile, Upload
from workbench.tables.frames import regular
from workbench.tables.limits import MAX_BYTES, MAX_WHOLE_BYTES, check_shape

__all__ = ["TableFile", "Upload", "as_file", "read_all_rows", "read_blocks", "stacked"]

STREAMED = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), parquet.read_parquet),
    **dict.fromkeys((".feather", ".arrow", ".ipc"), binary.read_feather),
    **dict.fromkeys((".jsonl", ".ndjson"), records.read_json_lines),
    ".arff": records.read_arff,
    ".dat": records.read_dat,
}
IN_ONE_PIECE = {
    **dict.fromkeys((".xlsx", ".xls"), read_workbook),
    ".json": records.read_json,
    **dict.fromkeys((".npz", ".npy"), binary.read_numpy),
    ".mat": binary.read_mat,
}


def as_file(source: Any) -> Path | Upload | None:
    """Returns the file that `source` names or holds, or None for a table in memory."""
    if isinstance(source, Upload):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on "~name")
        if not os.path.exists(path):  # noqa: PTH110 (Path's own raises on a name too long)
            raise WorkbenchError(f"There is no file {str(source)[:300]!r}.")
        if path.is_fifo():  # it can be read only once
            return Upload(path.name, path.read_bytes())
        return path.absolute()
    if hasattr(source, "readline"):
        data, name = source.read(), Path(str(getattr(source, "name", "table"))).name
        return Upload(name, data.encode() if isinstance(data, str) else data)
    return None


def read_blocks(source: TableFile) -> Iterator[pd.DataFrame]:
    """Yields the file's rows. Any failure to parse it is one line that names the file."""
    name = source.file.name
    try:
        if isinstance(source.file, Path) and source.file.is_dir():
            yield from parquet.read_parquet_folder(source)
            return
        if not source.size:
            raise WorkbenchError(f"{name} is empty.")
        kind = source.format()
        if kind in IN_ONE_PIECE:
            source.size_limit = MAX_WHOLE_BYTES
        yield from (STREAMED | IN_ONE_PIECE).get(kind, read_delimited)(source)
    except WorkbenchError:
        raise
    except UnicodeError as error:
        encoding = getattr(error, "encoding", source.options.encoding)
        raise WorkbenchError(
            f"{name} is not {encoding} text throughout. Give its encoding with encoding="
            " (--encoding); Excel on Windows writes cp1252."
        ) from error
    except Exception as error:  # each parser has errors of its own for a damaged file
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:200]
        cause = cause.rstrip(".") or type(error).__name__
        raise WorkbenchError(f"Cannot read {name}: {cause}.") from error


def read_all_rows(source: TableFile) -> pd.DataFrame:
    source.size_limit = MAX_BYTES
    blocks, rows = [], 0
    for block in read_blocks(source):
        check_shape(rows := rows + len(block), block.shape[1])
        blocks.append(block)
    return stacked(blocks, source)


def stacked(blocks: list[pd.DataFrame], source: TableFile, start: int = 0) -> pd.DataFrame:
    """Returns the blocks as one frame, whose rows are numbered from `start`."""
    cells = pd.concat(blocks, ignore_index=True)
    cells.index = pd.RangeIndex(start, start + len(cells))
    for place, dtype in enumerate(blocks[0].dtypes):
        if isinstance(dtype, pd.CategoricalDtype):  # blocks with different levels lose the type
            cells.isetitem(place, cells.iloc[:, place].astype("category"))
    return regular(cells, source.notes)
