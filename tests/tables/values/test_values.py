"""Numbers, dates and categories in their usual spellings, worked by hand."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from workbench.errors import WorkbenchError
from workbench.tables import read_table

NAN = np.nan


def column(cells, name="x", **options):
    other = np.linspace(0, 1, len(cells)) ** 2
    return read_table(pd.DataFrame({"other": other, name: cells}), **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "-3e2", "+.5"], [1234.5, 12, -300, 0.5]),
        (["1.234,5", "1.234", "0,25"], [1234.5, 1234, 0.25]),
        (["1\xa0234,5", "1 000", "1’000"], [1234.5, 1000, 1000]),
        (["1,17,600", "26,337", "2"], [117_600, 26_337, 2]),
        (["$2.00 ", "($1,500)", "-$3", "$-4"], [2, -1500, -3, -4]),
        (["12,50 €", "3 €", "7"], [12.5, 3, 7]),
        (["75.2%", "5 %", "0"], [75.2, 5, 0]),
        (["−4", "5-", "１２"], [-4, -5, 12]),
        (["12 kg", "3kg", "5 KG", "4 kg", "7 lb"], [12, 3, 5, 4, NAN]),
        (["1", "2", "NA", "?", " ", "n/a", "None", "-", "#N/A"], [1, 2, *[NAN] * 7]),
        (["1", "2", "inf", "3"], [1, 2, NAN, 3]),
        (["01", "02", "11"], [1, 2, 11]),
        ([1, "2.5", None, Decimal("3.125")], [1, 2.5, NAN, 3.125]),
    ],
)
def test_numbers(cells, values):
    table = column(cells)
    assert table.roles["x"] == "numeric"
    np.testing.assert_array_equal(table.frame["x"], values)


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%S.%fZ"),
        *("%Y-%m-%d %H:%M:%S+02:00", "%d/%b/%Y:%H:%M:%S -0700", "%Y%m%d"),
        *("%Y-%m-%d-%H.%M.%S.%f", "%Y-%m-%d-%H:%M:%S", "%Y-%m-%d_%H.%M.%S", "%y/%m/%d %H:%M"),
        *("%Y.%m.%d.", "%Y. %m. %d. %H:%M", "%d.%m.%Y.", "%d. %m. %Y"),
    ],
)
def test_dates_agree_with_strptime(pattern):
    times = pd.date_range("2023-12-29 00:30", periods=30, freq="37h")
    cells = times.strftime(pattern).tolist()
    expected = [dt.datetime.strptime(cell, pattern) for cell in cells]
    assert column(cells, "date").frame["date"].tolist() == expected


def test_numbers_are_dates_only_under_such_a_name():
    days = [45_292, 45_293.5, 45_300]
    expected = pd.to_datetime(["2024-01-01 00:00", "2024-01-02 12:00", "2024-01-09 00:00"]).tolist()
    assert column(days, "Order Date").frame["Order Date"].tolist() == expected
    assert column(days, roles={"x": "datetime"}).frame["x"].tolist() == expected
    assert (
        column([1_704_067_200, 1_704_196_800], "created_at").frame.iloc[:, 1].tolist()
        == expected[:2]
    )
    for name in ("x", "sales to date"):
        assert column(days, name).roles[name] == "numeric"
    assert column(days, "time").roles["time"] == "datetime"
    assert column([25_000, 40_000, 45_000], "time").roles["time"] == "numeric"


def test_only_a_year_of_two_digits_gets_a_century():
    years = column(["31/01/0001", "31/01/24", "31/01/99", "31/01/2055"]).frame["x"].dt.year
    assert years.tolist() == [1, 2024, 1999, 2055]


@pytest.mark.parametrize("form", ["%m/%d/%y", "%d-%b-%y"])
@pytest.mark.parametrize("years", [(1941, 2006), (1950, 1990), (1985, 2025), (2025, 2060)])
def test_a_run_of_short_years_is_not_cut_in_two(years, form):
    days = pd.date_range(str(years[0]), str(years[1]), periods=200).normalize()
    table = column(days.strftime(form))
    assert table.frame["x"].tolist() == days.tolist()
    new = pd.DataFrame({"other": [0], "x": days[3:4].strftime(form)})
    assert table.reading.read(new).frame["x"][0] == days[3]


def test_times_of_day():
    times = column(["18.00.00", "7:05", "12:30 AM"]).frame["x"]
    assert times.dt.strftime("%H:%M").tolist() == ["18:00", "07:05", "00:30"]


def test_a_stray_word_is_reported_and_kept_in_the_cells():
    table = column(["3", "5", "see note", "4", "8"])
    assert (table.roles["x"], table.cells["x"][2]) == ("numeric", "see note")
    assert "'see note' in row 2" in table.notes[0]
    assert column(["2", "3", "4", "5more"] * 9).roles["x"] == "categorical"


def test_spellings_of_a_category_are_merged_unless_case_is_kept():
    table = column(["Web", "Web", " web", "WEB.", "café", "cafe\u0301", "None", "?", ""])
    assert table.frame["x"].value_counts().to_dict() == {"Web": 4, "café": 2, "None": 1}
    assert table.with_options(keep_case=True).frame["x"].nunique() == 5
    assert column(["NA", "FR", "DE", "US", "GB"] * 2).frame["x"].notna().all()


def test_frames_of_any_dtype():
    from workbench.features import Encoder

    pattern = [0, 1, 1, 2, 0, 1]
    days = pd.to_datetime(pattern, unit="D")
    columns = {
        "numeric": [
            pd.array([*pattern[:5], None], "Int8"),
            pd.array([*pattern[:5], None], "double[pyarrow]"),
            np.array(pattern, ">f4"),
            np.array(pattern, np.float16),
            pd.arrays.SparseArray(pattern),
            pd.to_timedelta(pattern, "s"),
        ],
        "categorical": [
            pd.Categorical(pattern),
            pd.Categorical([*"abbca", None]),
            pd.cut(pattern, 2),
            pd.array([True, False, None] * 2, "boolean"),
            [[each] for each in pattern],
            [b"a", b"b"] * 3,
            np.array(pattern) + 1j,
        ],
        "datetime": [
            days.tz_localize("Asia/Tokyo"),
            days.to_period("D"),
            days.date,
            [dt.time(3), dt.time(5)] * 3,
        ],
    }
    frame = pd.DataFrame(
        {(role, at): cells for role in columns for at, cells in enumerate(columns[role])}
    )
    table = read_table(frame)
    assert list(table.roles.values()) == [role for role, _ in frame.columns]
    assert table.frame["datetime 0"].tolist() == days.tolist()
    assert table.frame["numeric 5"].tolist() == pattern
    assert np.isfinite(Encoder.fit(table).transform(table.frame).values).all()
    assert len(set(table.keys)) == 6


@pytest.mark.parametrize("convert", [pa.table, pl.DataFrame])
def test_arrow_and_polars(convert):
    table = read_table(convert({"id": [2**62 + 1, None, 3], "x": [1.5, 2, None], "c": list("aba")}))
    assert list(table.roles.values()) == ["id", "numeric", "categorical"]
    assert table.cells["id"][0] == 2**62 + 1


def test_the_callers_data_is_neither_changed_nor_shared():
    values = np.random.default_rng(0).normal(size=(9, 2))
    frame = pd.DataFrame(values, index=list("abcdefghi"), copy=False)
    before, tables = frame.copy(), [read_table(frame), read_table(values)]
    assert frame.equals(before)
    values[:] = 0
    for table in tables:
        assert (table.frame.to_numpy() == before.to_numpy()).all()
        assert (table.cells.to_numpy() == before.to_numpy()).all()
    assert tables[0].frame.index.equals(before.index)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"x": [1.5, 2]}, index=[0, 0]), "reset_index"),
        (pd.DataFrame(), "empty"),
        (np.ones((5, 2)), "no column varies"),
        (pd.DataFrame({"id": [1, 2], "x": [3, None]}), "no column varies apart from 'id'"),
        (np.ones(5), "2 dimensions"),
        (42, "Cannot read"),
        ("nowhere.csv", "no file 'nowhere.csv'"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(WorkbenchError, match=message):
        read_table(source)
