import csv
import io
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest

from workbench import WorkbenchError
from workbench.model import write_table
from workbench.model.output import xlsx
from workbench.writing import check_writable

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "-A1"]
HARMLESS = [
    "-3.5",
    "-1e-5",
    "-1,5",
    "+44",
    "-5%",
    "-",
    'say "hi", twice',
    "a\nb",
    "a;=1",
    "é",
    "007",
]
LOOKALIKES = ["{=1+1}", "https://example.org", "<r><t>x</t></r>"]


def written(frame, format):
    write_table(frame, buffer := io.BytesIO(), format)
    return io.BytesIO(buffer.getvalue())


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    frame = pd.DataFrame({"=name": FORMULAS + HARMLESS, "number": -1.5})
    frame["level"] = frame["=name"].astype("category")
    header, *rows = csv.reader(io.TextIOWrapper(written(frame, "csv"), "utf-8", newline=""))
    assert header == ["'=name", "number", "level"]
    expected = [f"'{text}" for text in FORMULAS] + HARMLESS
    assert rows == [[text, "-1.5", text] for text in expected]


@pytest.mark.parametrize("odd", [*FORMULAS, "--1", "-1-1", "1,5", "1\n2", '1"'])
def test_one_odd_cell_among_plain_numbers_is_still_guarded(odd):
    cells = ["-1.5", "2", None, odd, "-3"]
    frame = pd.DataFrame({"x": ["=cut off", *cells], "y": 0}).iloc[1:]
    _, *rows = csv.reader(io.TextIOWrapper(written(frame, "csv"), "utf-8", newline=""))
    guarded = odd if odd.startswith("1") else f"'{odd}"
    assert rows == [[cell, "0"] for cell in ("-1.5", "2", "", guarded, "-3")]


def test_csv_loses_no_digit_and_writes_gaps_as_nothing():
    frame = pd.DataFrame(
        {
            "x": [0.1 + 0.2, np.nan],
            "id": pd.array([2**62 + 1, None], "Int64"),
            "when": pd.to_datetime(["2024-03-01 10:00:00", None]),
            "flag": [True, False],
            "mixed": [1, "one"],
        }
    )
    assert written(frame, "csv").read().decode().splitlines()[1:] == [
        "0.30000000000000004,4611686018427387905,2024-03-01 10:00:00,True,1",
        ",,,False,one",
    ]


def test_xlsx_keeps_text_as_text():
    texts = FORMULAS + LOOKALIKES + ["007"]
    frame = pd.DataFrame(
        {"=a": texts, "id": 2**62 + 1, "x": -1.5, "day": pd.Timestamp("2024-03-01")}
    )
    header, *rows = openpyxl.load_workbook(written(frame, "xlsx")).active.rows
    assert (header[0].value, header[0].data_type) == ("=a", "s")
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in rows] == [
        (text, "s", None) for text in texts
    ]
    assert [cell.value for cell in rows[0][1:]] == [str(2**62 + 1), -1.5, frame["day"][0]]


def test_parquet_widens_a_column_that_a_late_batch_changes():
    batches = [
        pd.DataFrame({"a": [1], "b": [2], "c": [None]}),
        pd.DataFrame({"a": [1.5], "b": ["stray"], "c": ["x"]}),
    ]
    back = pd.read_parquet(written(batches, "parquet"))
    assert back.fillna("").to_numpy().tolist() == [[1.0, "2", ""], [1.5, "stray", "x"]]


@pytest.mark.parametrize(
    ("format", "read"),
    [
        ("csv", pd.read_csv),
        ("parquet", pd.read_parquet),
        ("xlsx", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, format, read):
    frame, path = pd.DataFrame({"a": [1, 2]}), tmp_path / f"out.{format}"

    def failing():
        yield frame
        raise WorkbenchError("a bad row")

    write_table(frame.head(0), path)
    assert list(read(path)) == ["a"]
    path.chmod(0o600)
    write_table([frame, frame], path)
    with pytest.raises(WorkbenchError, match="a bad row"):
        write_table(failing(), path)
    assert read(path)["a"].tolist() == [1, 2, 1, 2]
    assert list(tmp_path.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


def test_too_many_rows_for_a_sheet_are_refused(monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    written(pd.DataFrame({"a": range(3)}), "xlsx")
    with pytest.raises(WorkbenchError, match="at most 3 rows"):
        written([pd.DataFrame({"a": range(2)})] * 2, "xlsx")


def test_an_input_is_known_under_any_name(tmp_path):
    (source := tmp_path / "in.csv").write_text("a\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/in.csv"):
        with pytest.raises(WorkbenchError, match="also an input"):
            check_writable(tmp_path / name, source)
    with pytest.raises(WorkbenchError, match="inside the input"):
        check_writable(tmp_path / "out.parquet", tmp_path)
