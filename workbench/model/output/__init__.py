"""Writing tables as CSV, Parquet or xlsx, a batch at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.model.output.csv import write_csv
from workbench.model.output.parquet import write_parquet
from workbench.model.output.xlsx import write_xlsx
from workbench.writing import replacing

FORMATS = {"csv": write_csv, "parquet": write_parquet, "xlsx": write_xlsx}
_BATCH_CELLS = 3_000_000


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    target: str | Path | IO[bytes],
    format: str | None = None,
) -> None:
    """Write a frame, or its batches, without the index. A file is replaced all at once or not.

    `format` defaults to the file's suffix, and to CSV for a buffer.
    """
    batches = _batches([table] if isinstance(table, pd.DataFrame) else table)
    if isinstance(target, str | Path):
        write = FORMATS[format or format_of(target)]
        with replacing(target) as partial, partial.open("wb") as file:
            write(batches, file)
    else:
        FORMATS[format or "csv"](batches, target)


def format_of(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower().lstrip(".")) not in FORMATS:
        raise WorkbenchError(f"Cannot tell how to write {path}: end it in .csv, .parquet or .xlsx.")
    return suffix


def _batches(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for frame in frames:
        size = _BATCH_CELLS // max(frame.shape[1], 1) + 1
        for start in range(0, max(len(frame), 1), size):
            yield frame.iloc[start : start + size]
