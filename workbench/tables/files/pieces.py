"""A Parquet file or folder, cut into pieces that other machines can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.files.binary import parquet_dataset, without_counter
from workbench.tables.frames import from_arrow


@dataclass(frozen=True)
class Piece:
    """Some row groups of a Parquet file. Folder names such as `month=4` count as columns."""

    fragment: Any
    schema: pa.Schema
    rows: range
    """Their positions in the whole."""

    def read(self) -> tuple[pd.DataFrame, pa.Table]:
        """The cells, and the same with the file's own types."""
        with _explained(self.fragment.path):
            table = without_counter(self.fragment.to_table(self.schema))
        return from_arrow(table).set_axis(self.rows), table


def parquet_pieces(source: str | Path, size: int) -> list[Piece]:
    """At least one, each of about `size` rows where the row groups allow."""
    if not (path := Path(source).expanduser().resolve()).exists():
        raise WorkbenchError(f"There is no file or folder {source}.")
    pieces, start, stop = [], 0, 0
    with _explained(source):
        dataset = parquet_dataset(path)
        for file in dataset.get_fragments():
            ids = []
            for group in (groups := file.row_groups):
                ids.append(group.id)
                stop += group.num_rows
                if stop - start >= size or (stop > start and group is groups[-1]):
                    fragment = file.subset(row_group_ids=ids)
                    pieces.append(Piece(fragment, dataset.schema, range(start, stop)))
                    ids, start = [], stop
    if not dataset.files:
        raise WorkbenchError(f"{source} is a folder with no Parquet file in it.")
    return pieces or [Piece(file, dataset.schema, range(0))]


@contextmanager
def _explained(path: object) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise WorkbenchError(
            f"A cluster scores Parquet, and cannot read {path}: {cause}"
        ) from error
