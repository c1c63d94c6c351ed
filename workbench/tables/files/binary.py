"""Feather, and the NumPy and MATLAB files of benchmark collections."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.files.arrow import block_rows, metered, without_counter
from workbench.tables.files.table_file import TableFile
from workbench.tables.frames import from_arrow, to_frame
from workbench.tables.limits import MAX_CELLS, check_decoded, check_shape
from workbench.tables.notes import Note, listed


def read_feather(source: TableFile) -> Iterator[pd.DataFrame]:
    def batches() -> Iterator[pa.RecordBatch]:
        size = block_rows(file.schema)
        for number in range(file.num_record_batches):
            batch = file.get_batch(number)
            source.share_read = (number + 1) / file.num_record_batches
            yield from (batch.slice(start, size) for start in range(0, len(batch), size))

    with source.seekable() as stream:
        file = pa.ipc.open_file(stream)
        frames = map(from_arrow, map(without_counter, metered(batches(), source)))
        yield next(frames, from_arrow(without_counter(file.schema.empty_table())))
        yield from frames


def read_numpy(source: TableFile) -> Iterator[pd.DataFrame]:
    with source.seekable() as stream:
        held = np.load(stream, allow_pickle=False)
        yield _features_and_truth({"X": held} if hasattr(held, "shape") else dict(held), source)


def read_mat(source: TableFile) -> Iterator[pd.DataFrame]:
    import scipy.io

    with source.seekable() as stream:
        if scipy.io.matlab.matfile_version(stream)[0] < 2:
            _check_cells((shape for _, shape, _ in scipy.io.whosmat(stream)), source)
            arrays = scipy.io.loadmat(stream)
        else:  # version 7.3 is HDF5, stored column by column
            import h5py

            with h5py.File(stream) as file:
                found = {name: item for name, item in file.items() if hasattr(item, "shape")}
                _check_cells((item.shape for item in found.values()), source)
                arrays = {name: np.transpose(item[()]) for name, item in found.items()}
    yield _features_and_truth(arrays, source)


def _check_cells(shapes: Iterable[tuple[int, ...]], source: TableFile) -> None:
    for shape in shapes:
        if math.prod(shape) > MAX_CELLS:
            check_shape(max(shape), math.prod(shape) // max(shape))
        check_decoded(8 * math.prod(shape), source.size)


def _features_and_truth(arrays: dict[str, Any], source: TableFile) -> pd.DataFrame:
    """Returns the matrix, usually `X`, with each vector of its length as one more column."""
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
