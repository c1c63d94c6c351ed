"""Codes for "missing" become gaps, and outliers that only look like them do not."""

import numpy as np
import pandas as pd
import pytest

from workbench.errors import WorkbenchError
from workbench.tables import Upload, read_table

AGES = np.random.default_rng(0).integers(18, 80, 1000).tolist()
AMOUNTS = np.random.default_rng(1).lognormal(5, 0.7, 1000).round(2).tolist()


def read(values, **options):
    return read_table(pd.DataFrame({"x": values}), **options)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [-999]),
        (AGES, [-200] * 12),
        (AMOUNTS, [-200] * 12),
        (AGES, [-6999] * 5 + [-7999, -9999]),
        (AGES, [-999.25] * 4),
        (AGES, [999] * 20),
        (AGES, [-1] * 20),
        (AGES, [-999_999] * 20),
        ([1, 2, 3, 4, 5] * 40, [-9] * 4),
        ([1, 2, 3, 4, 5] * 40, [98, 99] * 5),
        ([0, 1] * 100, [-999] * 9),
        (np.linspace(-30, 40, 500).tolist(), [-99.9] * 9),
    ],
)
@pytest.mark.parametrize("dtype", [float, np.float32, str])
def test_a_code_is_a_gap_by_default(values, codes, dtype):
    table = read(pd.Series([*values, *codes]).astype(dtype))
    assert table.frame["x"].isna().tolist() == [False] * len(values) + [True] * len(codes)
    assert f"{min(codes)} is a code for missing in 'x'" in table.notes[0]


@pytest.mark.parametrize(
    ("values", "others"),
    [
        (AMOUNTS, [9999] * 4),
        (AGES, [999]),
        (AMOUNTS, [-200]),
        (AMOUNTS, [-100] * 30),
        (AGES, [99] * 30),
        (np.linspace(-3, 3, 500).tolist(), [-9] * 4),
        (np.linspace(-900, 5000, 500).tolist(), [-999] * 9),
        ([0, 1, 2, 3] * 50, [-1] * 80),
    ],
)
def test_what_may_be_a_real_value_stays_one(values, others):
    assert read([*values, *others]).frame["x"].tolist() == [*values, *others]


def test_there_is_a_way_back_and_a_way_in():
    table = read([*AGES, -999, -999])
    kept = table.with_options(**table.notes[0].fix)
    assert kept.frame["x"].min() == -999 and not kept.notes
    assert kept.reading.read(pd.DataFrame({"x": [-999]})).frame["x"].tolist() == [-999]
    assert read([*AGES, -999], not_missing=["x=-999"]).frame["x"].min() == -999
    doubtful = read([*AGES, 999])
    assert doubtful.with_options(**doubtful.notes[0].fix).frame["x"].max() == 79
    with pytest.raises(WorkbenchError, match="takes numbers"):
        read(AGES, not_missing=["many"])


def test_a_code_of_one_column_is_the_tables():
    frame = pd.DataFrame({"a": [*AMOUNTS, *[-200] * 30], "b": [*AMOUNTS, -200, *AMOUNTS[:29]]})
    assert read_table(frame).frame.isna().sum().tolist() == [30, 1]


def test_a_code_that_first_comes_in_new_rows_is_a_gap_too():
    reading = read_table(pd.DataFrame({"age": AGES, "amount": AMOUNTS})).reading
    new = Upload("new.csv", b"age,amount\n30,-200\n-999,5\n-200,-9999\n")
    for rows in (reading.read(new), *list(reading.chunks(new, 2))[-1:]):
        (note,) = rows.notes
        assert "'-999' in row 1" in note and "3 cells of 'age' and 'amount'" in note
    assert reading.read(new).frame.fillna(0).to_numpy().tolist() == [[30, -200], [0, 5], [0, 0]]


@pytest.mark.parametrize("as_file", [False, True])
def test_a_code_that_matches_no_cell_is_told(tmp_path, as_file):
    source = pd.DataFrame({"heat": [1.5, -7.0, 3.0, 44.6], "shop": ["a", "b", "Lost", "a"]})
    if as_file:
        source.to_csv(source := tmp_path / "t.csv", index=False, sep=";", decimal=",")
    missing = {"": [-7, "44.6", "lost", "gone"], "shop": [-7]}
    assert [note for note in read_table(source, missing=missing).notes if "No cell" in note] == [
        "No cell holds the missing code 'gone'.",
        "No cell of 'shop' holds the missing code -7.",
    ]
