"""Batches of Arrow data, which can take far more memory than their file does."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.tables.files.table_file import TableFile
from workbench.tables.limits import check_decoded, check_shape, check_size

BLOCK_CELLS = 2_000_000
STREAMED_CELLS = 10_000_000
"""A reader that streams holds fewer cells than this at a time."""


def block_rows(schema: pa.Schema) -> int:
    check_shape(0, len(schema))
    return max(BLOCK_CELLS // max(len(schema), 1), 1000)


def without_counter(batch: pa.RecordBatch | pa.Table) -> pa.RecordBatch | pa.Table:
    """Drops the nameless row numbers that pandas and Dask store as a column."""
    counters = [
        field.name
        for field in batch.schema
        if field.name in ("__index_level_0__", "__null_dask_index__")
        if pa.types.is_integer(field.type)
    ]
    return batch.drop_columns(counters)


def metered(batches: Iterable[pa.RecordBatch], source: TableFile) -> Iterator[pa.RecordBatch]:
    """Passes the batches on, and raises once the rows that are held together pass a limit."""
    stored, size, rows = source.size, 0, 0
    for batch in batches:
        if not source.size_limit and rows * len(source.expected or batch.schema) > STREAMED_CELLS:
            size = rows = 0
        rows += len(batch)
        size += sum(_decoded_size(leaf) for cells in batch.columns for leaf in leaves(cells))
        check_decoded(size, stored)
        if source.size_limit:
            check_size(size, source.size_limit)
        yield batch


def leaves(cells: pa.Array) -> Iterator[pa.Array]:
    """Yields the flat arrays inside lists and structs."""
    if isinstance(cells, pa.MapArray):
        cells = pa.ListArray.from_arrays(cells.offsets, cells.values)
    if not hasattr(cells, "flatten"):
        yield cells
        return
    for inner in cells.flatten() if pa.types.is_struct(cells.type) else [cells.flatten()]:
        yield from leaves(inner)


def value_sizes(cells: pa.Array) -> np.ndarray:
    """Returns the length of each text in bytes. Other values have none."""
    if cells.type in (pa.string_view(), pa.binary_view()) and len(cells):
        # Arrow has no kernel for these. Each view is four integers, of which the first is a length.
        lengths = np.frombuffer(cells.buffers()[1], np.int32)[4 * cells.offset :: 4][: len(cells)]
        return np.where(cells.is_valid(), lengths, 0)
    if cells.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return pc.binary_length(cells).fill_null(0).to_numpy()
    return np.zeros(len(cells), int)


def _decoded_size(cells: pa.Array) -> int:
    """Returns the bytes that the cells take once each has a copy of its value."""
    if pa.types.is_dictionary(cells.type):
        sizes = value_sizes(cells.dictionary)[cells.indices.drop_null().to_numpy()]
    elif pa.types.is_run_end_encoded(cells.type):
        ends = (cells.run_ends.to_numpy().astype(int) - cells.offset).clip(0, len(cells))
        sizes = value_sizes(cells.values) * np.diff(ends, prepend=0)
    elif cells.type in (pa.null(), pa.string_view(), pa.binary_view()):
        sizes = value_sizes(cells)
    else:
        return max(cells.nbytes, len(cells))
    return int(sizes.sum()) + 8 * len(cells)
