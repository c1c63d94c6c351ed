"""The input's cells reach Parquet and xlsx as they were."""

import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import workbench as wb
from workbench.cli import main
from workbench.model import scoring

ROWS = 40
TEXT = {
    "account": ["0063441732", "63441733"],
    "mobile": ["+491710000010", "+491710000020"],
    "long": ["9007199254740993", "1.5"],
    "release": ["1.10", "1.1"],
    "fee": ["$5.25", "$1,250.00"],
    "share": ["5%", "7.5%"],
    "seen": ["2025-03-01T10:00:00+01:00", "2025-03-02T11:00:00+01:00"],
    "month": ["2025-01", "2025-02"],
    "tick": ["2025-03-01 10:00:00.123456789", "2025-03-01 10:00:01.000000001"],
    "sort code": ["20-11-45", "30-12-46"],
    "stray": ["3", "4", "5", "6", "pending"],
}
TYPED = {
    "count": (["3", "-999", "12"], [3, -999, 12]),
    "weight": (["1.25", "7", "0.30000000000000004"], [1.25, 7, 0.1 + 0.2]),
    "price": (["12.50", "3.25"], [Decimal("12.50"), Decimal("3.25")]),
    "day": (["31/01/2025", "01/02/2025"], [dt.date(2025, 1, 31), dt.date(2025, 2, 1)]),
    "date": (["20250131", "20250201"], [20250131, 20250201]),
    "paid": (["2025-01-31 09:30:00", ""], [dt.datetime(2025, 1, 31, 9, 30), None]),
}


def repeated(cells):
    return (list(cells) * ROWS)[:ROWS]


def run(*words):
    assert main([*map(str, words)]) == 0


def sheet_of(path):
    header, *rows = openpyxl.load_workbook(path).active.rows
    return {name.value: [row[at] for row in rows] for at, name in enumerate(header)}


@pytest.fixture
def source(tmp_path):
    columns = TEXT | {name: cells for name, (cells, _) in TYPED.items()}
    frame = pd.DataFrame({name: repeated(cells) for name, cells in columns.items()})
    frame.assign(x=np.arange(ROWS) ** 2 % 11).to_csv(path := tmp_path / "in.csv", index=False)
    return path


@pytest.mark.parametrize("ignored", [[], list(TEXT)])
def test_text_gets_a_type_only_where_no_cell_is_altered(source, tmp_path, ignored):
    project, options = tmp_path / "p.workbench", [f"--ignore={name}" for name in ignored]
    run(
        "detect",
        source,
        *options,
        "--components=knn",
        "--save",
        project,
        "-o",
        tmp_path / "a.parquet",
    )
    run("score", project, source, "-o", tmp_path / "b.parquet")
    run("score", project, source, "-o", tmp_path / "c.xlsx")
    expected = TEXT | {name: values for name, (_, values) in TYPED.items()}
    for name in ("a.parquet", "b.parquet"):
        written = pq.read_table(tmp_path / name).select(list(expected)).to_pydict()
        assert written == {name: repeated(cells) for name, cells in expected.items()}
        assert str(written["price"][0]) == "12.50"
    sheet = sheet_of(tmp_path / "c.xlsx")
    for name, cells in TEXT.items():
        assert [cell.value for cell in sheet[name]] == repeated(cells)
    assert (sheet["price"][0].value, sheet["price"][0].number_format) == (12.5, "0.00")
    assert (sheet["day"][0].is_date, sheet["day"][0].number_format) == (True, "yyyy-mm-dd")


def test_decimal_commas_keep_their_value(tmp_path):
    lines = ["x;km;code", *repeated(["1,5;45.000;45.000", "2,25;300;46.000"])]
    (source := tmp_path / "in.csv").write_text("\n".join(lines))
    run("detect", source, "--ignore=code", "--components=knn", "-o", tmp_path / "out.parquet")
    first = pq.read_table(tmp_path / "out.parquet").to_pylist()[0]
    assert (first["x"], first["km"], first["code"]) == (1.5, 45000, "45.000")


def test_the_last_batch_can_rule_a_type_out(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_CELLS", 1)
    frame = pd.DataFrame({"a": ["1.0", "2.5"] * 1100, "b": ["1", "2"] * 1100})
    frame.to_csv(source := tmp_path / "in.csv", index=False)
    wb.Workbench(source, components=["knn"]).save(project := tmp_path / "p.workbench")
    frame.iloc[-1] = ["2.50", "2.5"]
    frame.to_csv(source, index=False)
    run("score", project, source, "-o", tmp_path / "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet")
    assert written["a"].tolist() == frame["a"].tolist()
    assert written["b"].tolist() == frame["b"].astype(float).tolist()


def test_parquet_keeps_its_types_also_through_a_project(tmp_path):
    noon = dt.datetime(2025, 3, 1, 12, tzinfo=dt.UTC)
    columns = {
        "price": ([Decimal("12.50"), Decimal("3.25"), None], pa.decimal128(9, 2)),
        "wide": ([Decimal("12345678901234567890.12"), Decimal("1.00")], pa.decimal128(30, 2)),
        "day": ([dt.date(2025, 1, 31), dt.date(2025, 2, 1)], pa.date32()),
        "clock": ([dt.time(9, 30), dt.time(17)], pa.time64("us")),
        "seen": ([noon, None], pa.timestamp("ms", "Europe/Berlin")),
        "small": ([1, None, 3], pa.int16()),
        "tags": ([["a"], []], pa.list_(pa.string())),
        "raw": ([b"\xff", b"a"], pa.binary()),
        "digits": (["1", "2"], pa.large_string()),
    }
    table = pa.table({name: pa.array(repeated(x), kind) for name, (x, kind) in columns.items()})
    pq.write_table(table, source := tmp_path / "in.parquet")
    project = tmp_path / "p.workbench"
    run("detect", source, "--components=knn", "--save", project, "-o", tmp_path / "a.parquet")
    run("detect", project, "-o", tmp_path / "b.parquet")
    run("score", project, source, "-o", tmp_path / "c.parquet")
    for name in "abc":
        written = pq.read_table(tmp_path / f"{name}.parquet").select(table.column_names)
        assert written.equals(pq.read_table(source))
    run("score", project, source, "-o", tmp_path / "d.xlsx")
    first = {name: cells[0].value for name, cells in sheet_of(tmp_path / "d.xlsx").items()}
    assert first["seen"] == "2025-03-01 13:00:00+01:00"
    assert (first["wide"], first["clock"]) == ("12345678901234567890.12", dt.time(9, 30))


def test_a_workbooks_numbers_stay_numbers_beside_words(tmp_path):
    mixed = repeated([1.234, 5, 7.5, 8, "see note"])
    frame = pd.DataFrame({"x": mixed, "code": repeated(["12", "13"]), "n": repeated([1, 2, 4])})
    frame.to_excel(source := tmp_path / "in.xlsx", index=False)
    run("detect", source, "--components=knn", "-o", tmp_path / "out.xlsx")
    run("detect", source, "--components=knn", "-o", tmp_path / "out.csv")
    sheet = sheet_of(tmp_path / "out.xlsx")
    assert {name: [cell.value for cell in sheet[name]] for name in frame} == frame.to_dict("list")
    assert pd.read_csv(tmp_path / "out.csv")["x"].tolist() == list(map(str, mixed))
