"""The files of a Parquet folder make one table, whole and in pieces alike."""

import datetime as dt
import pickle
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from workbench.errors import WorkbenchError
from workbench.tables import parquet_pieces
from workbench.tables.files import TableFile, read_all_rows

NOON = dt.datetime(2024, 1, 31, 12)


def read(folder, parts):
    """Returns the table as its pieces give it, after comparing that with a local reading."""
    for name, columns in parts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(columns), folder / name, row_group_size=1)
    pieces = [pickle.loads(pickle.dumps(piece)).read() for piece in parquet_pieces(folder, 1)]
    cells, local = pd.concat(piece[0] for piece in pieces), read_all_rows(TableFile(folder))
    assert cells.index.tolist() == local.index.tolist()
    assert cells.map(str, "ignore").fillna("").equals(local.map(str, "ignore").fillna(""))
    return pa.concat_tables(piece[1] for piece in pieces).to_pydict()


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([1, 2], [2.75], [1.0, 2.0, 2.75]),
        (pa.array([1], "int8"), [70_000], [1, 70_000]),
        (pa.array([0.5], "float32"), pa.array([30_001], "int16"), [0.5, 30_001.0]),
        ([2**62 + 1], [0.5], [str(2**62 + 1), "0.5"]),
        ([-1], pa.array([2**64 - 1], "uint64"), ["-1", str(2**64 - 1)]),
        ([7, None], ["007", "late"], ["7", None, "007", "late"]),
        ([None], ["a"], [None, "a"]),
        (pa.array(["a"]).dictionary_encode(), ["b"], ["a", "b"]),
        ([Decimal("1.10")], [0.25], ["1.10", "0.25"]),
        ([NOON.date()], [NOON], ["2024-01-31", "2024-01-31 12:00:00"]),
        (pa.array([NOON], pa.timestamp("ms")), [NOON], [NOON, NOON]),
    ],
)
def test_a_column_takes_a_type_that_holds_every_value(tmp_path, first, second, expected):
    parts = {"a.parquet": {"x": first}, "b.parquet": {"x": second}}
    assert read(tmp_path, parts) == {"x": expected}


def test_columns_are_matched_by_name_and_none_is_dropped(tmp_path):
    parts = {
        "a.parquet": {"amount": [1], "old": ["x"]},
        "b.parquet": {"new": pa.array([5], "int8"), "Amount": [2]},
    }
    assert read(tmp_path, parts) == {"amount": [1, 2], "old": ["x", None], "new": [None, 5]}
    read_all_rows(source := TableFile(tmp_path))
    assert "lack 'old' and 'new'" in source.notes[0]


def test_names_that_one_file_tells_apart_stay_apart(tmp_path):
    parts = {"a.parquet": {"X": [1]}, "b.parquet": {"x": [2], "X": [3]}}
    assert read(tmp_path, parts) == {"X": [1, 3], "x": [None, 2]}


def test_files_and_folders_are_read_in_natural_order(tmp_path):
    parts = {f"month={m}/part.{n}.parquet": {"n": [n]} for m in (9, 10) for n in range(12)}
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path, parts) == {"n": [*range(12)] * 2, "month": [9] * 12 + [10] * 12}


def test_folder_names_keep_their_text(tmp_path):
    names = ["007", "__HIVE_DEFAULT_PARTITION__", "a%2Fb"]
    parts = {f"shop={name}/part.parquet": {"n": [1]} for name in names}
    assert read(tmp_path, parts)["shop"] == ["007", None, "a/b"]


def test_a_damaged_part_is_named(tmp_path):
    (tmp_path / "b.parquet").write_text("half a download")
    with pytest.raises(WorkbenchError, match=r"b\.parquet"):
        read(tmp_path, {"a.parquet": {"x": [1]}})
