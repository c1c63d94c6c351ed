"""Typed formats: Parquet, Feather, and the NumPy and MATLAB files of benchmark collections."""

import math
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.files.source import Source
from workbench.tables.frames import from_arrow, to_frame
from workbench.tables.limits import MAX_CELLS, check_shape
from workbench.tables.notes import Note, listed

BLOCK_CELLS = 2_000_000


def read_parquet(source: Source) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet as pq

    with source.seekable() as stream:
        file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        source.check(sum(group.total_byte_size for group in groups))
        batches = file.iter_batches(_block_rows(file.schema_arrow))
        yield from _frames(batches, file.schema_arrow, file.metadata.num_rows, source)


def read_parquet_folder(source: Source) -> Iterator[pd.DataFrame]:
    assert isinstance(source.file, Path)
    if not any(source.file.rglob("*.parquet")):
        raise WorkbenchError(f"{source.file} is a folder with no Parquet file in it.")
    folder = parquet_dataset(source.file)
    size = _block_rows(folder.schema)
    batches = folder.to_batches(batch_size=size, batch_readahead=1, fragment_readahead=1)
    yield from _frames(batches, folder.schema, folder.count_rows(), source)


def parquet_dataset(path: Path) -> Any:
    import pyarrow.dataset

    return pyarrow.dataset.dataset(path, format="parquet", partitioning="hive")


def read_feather(source: Source) -> Iterator[pd.DataFrame]:
    with source.seekable() as stream:
        file = pa.ipc.open_file(stream)
        size = 0
        for number in range(file.num_record_batches):
            batch = file.get_batch(number)
            source.check(size := size + batch.nbytes)
            source.share_read = (number + 1) / file.num_record_batches
            yield from_arrow(without_counter(batch))
        if not size:
            yield from_arrow(without_counter(file.schema.empty_table()))


def read_npz(source: Source) -> Iterator[pd.DataFrame]:
    with source.seekable() as stream:
        source.check(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        stream.seek(0)
        with np.load(stream, allow_pickle=False) as arrays:
            yield _features_and_truth(dict(arrays), source)


def read_npy(source: Source) -> Iterator[pd.DataFrame]:
    with source.seekable() as stream:
        yield _features_and_truth({"X": np.load(stream, allow_pickle=False)}, source)


def read_mat(source: Source) -> Iterator[pd.DataFrame]:
    import scipy.io

    with source.seekable() as stream:
        if scipy.io.matlab.matfile_version(stream)[0] < 2:
            _check_cells(shape for _, shape, _ in scipy.io.whosmat(stream))
            arrays = scipy.io.loadmat(stream)
        else:  # version 7.3 is HDF5, stored column by column
            import h5py

            with h5py.File(stream) as file:
                found = {name: item for name, item in file.items() if hasattr(item, "shape")}
                _check_cells(item.shape for item in found.values())
                arrays = {name: np.transpose(item[()]) for name, item in found.items()}
    yield _features_and_truth(arrays, source)


def _check_cells(shapes: Iterable[tuple[int, ...]]) -> None:
    for shape in shapes:
        if math.prod(shape) > MAX_CELLS:
            check_shape(max(shape), math.prod(shape) // max(shape))


def _features_and_truth(arrays: dict[str, Any], source: Source) -> pd.DataFrame:
    """The matrix, usually `X`, with each vector of its length, usually `y`, as one more column."""
    arrays = {name: array for name, array in arrays.items() if hasattr(array, "shape")}
    matrices = [name for name, array in arrays.items() if len(array.shape) == 2]
    wide = [name for name in matrices if min(arrays[name].shape) > 1]
    chosen = [name for name in matrices if name.lower() == "x"] or wide
    if len(chosen) != 1:
        held = listed(arrays) or "nothing"
        raise WorkbenchError(f"{source.file.name} holds {held}; it needs one 2-D array, named X.")
    frame, source.named = to_frame(arrays.pop(chosen[0])), False
    for name, array in list(arrays.items()):
        if name in ("feature_names", "columns") and array.shape == (frame.shape[1],):
            frame.columns, source.named = arrays.pop(name), True
    for name, array in list(arrays.items()):
        if isinstance(array, np.ndarray) and array.size == len(frame) in array.shape:
            frame = pd.concat([frame, pd.Series(arrays.pop(name).ravel(), name=name)], axis=1)
    if arrays:
        source.notes.append(Note(f"Left out {listed(arrays)}, which have other shapes."))
    return frame


def _block_rows(schema: pa.Schema) -> int:
    check_shape(0, len(schema))
    return max(BLOCK_CELLS // max(len(schema), 1), 1000)


def _frames(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, rows: int, source: Source
) -> Iterator[pd.DataFrame]:
    if source.size_limit:
        check_shape(rows, len(schema))
    if not rows:
        yield from_arrow(without_counter(schema.empty_table()))
    done = 0
    for batch in batches:
        done += len(batch)
        source.share_read = done / max(rows, 1)
        yield from_arrow(without_counter(batch))


def without_counter(batch: pa.RecordBatch | pa.Table) -> pa.RecordBatch | pa.Table:
    """pandas and Dask store a frame's nameless row numbers as a column that its owner never saw."""
    counters = [
        field.name
        for field in batch.schema
        if field.name in ("__index_level_0__", "__null_dask_index__")
        if pa.types.is_integer(field.type)
    ]
    return batch.drop_columns(counters)
