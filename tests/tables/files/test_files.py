"""Every way of saving one table must give the values that pandas reads from the clean file."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from workbench.errors import WorkbenchError
from workbench.tables import Upload, limits, read_cells, read_table
from workbench.tables.files import decoding

random = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "order": [f"A{number:03}" for number in range(40)],
        "day": pd.date_range("2024-01-20", periods=40, unit="us"),
        "amount": random.normal(900, 900, 40).round(2),
        "items": random.integers(1, 9, 40),
        "city": random.choice(["Zürich", "São Paulo", "Oslo"], 40),
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
LINES = BODY.splitlines(keepends=True)
GERMAN = CLEAN.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")


def read(content, name="table.csv", **options):
    return read_table(
        Upload(name, content.encode() if isinstance(content, str) else content), **options
    )


def assert_clean(table, names=CLEAN.columns):
    assert list(table.roles) == list(names)
    assert list(table.roles.values()) == ["id", "datetime", "numeric", "numeric", "categorical"]
    assert table.frame.index.tolist() == list(range(40))
    assert table.frame.to_numpy().tolist() == CLEAN.to_numpy().tolist()


def zipped(*members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


SHEET = [list(CLEAN.columns), *CLEAN.to_numpy().tolist()]
SAVED = {
    "clean.csv": CSV,
    "tabs.tsv": CLEAN.to_csv(index=False, sep="\t"),
    "bars.txt": CLEAN.to_csv(index=False, sep="|"),
    "german.CSV": GERMAN,
    "quoted.csv": CLEAN.to_csv(index=False, quoting=1),
    "padded.csv": CSV.replace(",", ", ").replace("São Paulo", '"São Paulo"'),
    "aligned.txt": CLEAN.to_string(index=False),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "unicode.txt": CSV.replace(",", "\t").encode("utf-16"),
    "no-last-line-end.csv": CSV.rstrip(),
    "title.csv": "Orders, spring\nExported:,2024-03-01\n\n" + CSV,
    "padded-title.csv": "Orders,,,,\n,,,,\n" + CSV,
    "german-title.csv": "Bestellungen, Frühling\n\n" + GERMAN,
    "sep-line.csv": "sep=;\n" + GERMAN,
    "ruled.csv": f"{HEADER}\n-----,---,------,-----,----\n{BODY}\n(40 rows affected)\n",
    "preamble.csv": "# a remark, one of many\n" * 15 + GERMAN,
    "groups.csv": "About,,Size,,Where\n" + CSV,
    "units.csv": f"{HEADER}\n,,EUR,pieces,\n{BODY}",
    "blank-rows.csv": f"{HEADER}\n\n{LINES[0]},,,,\n  \n{''.join(LINES[1:])},,,,\n\n",
    "blank-columns.csv": "".join(f",{line},,\n" for line in CSV.splitlines()),
    "trailing-separator.csv": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "joined.csv": "".join([HEADER, "\n", *LINES[:9], "\n", HEADER, "\n", *LINES[9:]]),
    "footer.csv": CSV + "Total,,36000,170,\n\nSource: the shop\n1,Returns are not counted here\n",
    "table.csv.gz": gzip.compress(CSV.encode()),
    "table.csv.bz2": bz2.compress(CSV.encode()),
    "table.csv.xz": lzma.compress(CSV.encode()),
    "table.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "table.zip": zipped(("orders.csv", CSV), ("__MACOSX/._orders.csv", "x")),
    "table.jsonl": CLEAN.to_json(orient="records", lines=True, date_format="iso"),
    "table.json": CLEAN.to_json(orient="records", date_format="iso"),
    "table.parquet": CLEAN.set_axis(random.permutation(40)).to_parquet(),
    "table.xlsx": workbook(orders=SHEET),
    "report.xlsx": workbook(
        about=[["Read me"]],
        orders=[[None, "Orders"], [], *([None, *row] for row in SHEET), [], [None, "Confidential"]],
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_clean_table(name):
    assert_clean(read(SAVED[name], name))


def test_what_is_left_out_is_told():
    assert read(CSV).notes == [note for note in read(CSV).notes if "ids" in note]
    for name, words in {
        "title.csv": "starts at row 4",
        "units.csv": "'EUR, pieces'",
        "joined.csv": "1 repeat",
        "footer.csv": "3 rows under the table, from 'Total",
        "report.xlsx": "not 'about'",
        "windows.csv": "--encoding",
    }.items():
        assert any(words in note for note in read(SAVED[name], name).notes), name


def test_a_file_without_a_header_loses_no_row():
    table = read(BODY, roles={"4": "categorical"})
    assert_clean(table, "01234")
    note = next(note for note in table.notes if "No header" in note)
    assert "A000" in table.with_options(**note.fix).roles
    assert len(read("1,5;2,5\n3,5;4,25\n0,5;7\n")) == 3
    assert len(read("e,x,s\np,x,y\ne,b,s\np,b,y\ne,x,y\n")) == 5


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "x,1,5", "2024-01,2024-02,2024-03"])
def test_a_header_may_be_numbers(header):
    table = read(f"{header}\n5,3,8\n2,9,4\n7,1,6\n4,4,2\n")
    assert (list(table.roles), len(table)) == (header.split(","), 4)


def test_header_option_counts_from_one():
    assert_clean(read("a,b,c,d,e\nf,g,h,i,j\n" + CSV, header=3))
    assert len(read(CSV, header="none")) == 41


def test_names_are_completed():
    table = read('low,,high,\nmean,"std\n(mm)",mean,max\n1,5,2,8\n3,4,7,9\n2,2,2,1\n')
    assert list(table.roles) == ["low mean", "std (mm)", "high mean", "max"]
    assert list(read(",x,x\na,1,5\nb,3,2\n").roles) == ["Unnamed: 0", "x", "x.1"]
    assert list(read('"x" "y"\n"a" 1 5\n"b" 3 2\n"c" 0 7\n').roles) == ["Unnamed: 0", "x", "y"]


def test_narrow_files():
    assert list(read("total amount\n1.5\n2\n7\n3\n").roles) == ["total amount"]
    assert list(read("# a b\n1.5 3\n2 1\n7 2\n", "savetxt.txt").roles) == ["a", "b"]
    assert read("at,x\n2024-01-13 5:00 PM EST,1\n2024-01-14 6:00 PM EST,3\n").frame.shape == (2, 2)
    merged = read("n,Size,,z\n,w,h,\na,1,5,2\nb,3,4,7\n")
    assert list(merged.roles) == ["n", "Size w", "Size h", "z"]


def test_one_column_of_decimal_commas_is_not_two():
    assert read("amount\n1,5\n2\n1.003,75\n").frame.to_dict("list") == {"amount": [1.5, 2, 1003.75]}


def test_tabs_and_spaces_may_line_columns_up_together():
    table = read("a b\tc\n1.5 2\t3\n2\t4\t\t1\n7\t1 2\n", "a.txt")
    assert table.frame.to_dict("list") == {"a": [1.5, 2, 7], "b": [2, 4, 1], "c": [3, 1, 2]}
    assert read("a\tb\tc\n1\t\t3\n2\t4\t\n7\t1\t2\n").frame["c"].fillna(0).tolist() == [3, 0, 2]


@pytest.mark.parametrize("escapes", [{}, {"escapechar": "\\", "doublequote": False}])
@pytest.mark.parametrize("odd", ['a "b", c', '5"', "C:\\temp\\", '{"a": "say \\"hi\\", ok"}'])
def test_quotes_may_be_doubled_or_escaped(odd, escapes):
    remarks = ['a 2" nail', *["plain"] * 300, odd, "plain"]
    text = pd.DataFrame({"remark": remarks, "x": 1}).to_csv(index=False, quoting=2, **escapes)
    assert read_cells(io.StringIO(text))["remark"].tolist() == remarks


def test_rows_that_are_all_longer_than_the_header_are_told():
    table = read("item,price\n" + "".join(f"nail,{n % 3 + 1},{n}50\n" for n in range(9)))
    assert any("header has 2 fields, but the rows have 3" in note for note in table.notes)


def test_a_footer_is_found_wherever_the_blocks_end(monkeypatch):
    text = HEADER + "\n" + BODY * 8 + "Total,,36000,170,\n\nSource: the shop\n"
    for size in (len(text) // 2 - 99, len(text) - 30):
        monkeypatch.setattr(decoding, "BLOCK", size)
        assert len(read(text)) == 320


def test_rows_with_gaps_or_strays_at_either_end_are_data():
    table = read(
        "name,x,y\nAnn,oops,oops\n"
        + "".join(f"N{n},{n % 7},{n % 5}\n" for n in range(20))
        + "New Zealand,,\n"
    )
    assert table.cells["name"].iloc[[0, -1]].tolist() == ["Ann", "New Zealand"]


def test_a_last_row_with_one_category_is_no_footnote():
    assert len(read(CSV.replace("Oslo", "Rio de Janeiro") + ",,,,Rio de Janeiro\n")) == 41


def test_a_last_row_with_one_measure_is_no_footnote():
    lines = "".join(f"2024-03-{day:02},{37 * day} sec\n" for day in range(1, 21))
    assert read(f"when,wait\n{lines},-1752 sec\n").frame["wait"].iloc[-1] == -1752
    assert len(read(f"when,wait\n{lines},TableFile: our own logs\n")) == 20


def test_short_lines_get_gaps_and_long_lines_are_refused():
    table = read(CSV + "A040,2024-03-01,5\n")
    assert table.frame.iloc[-1].isna().tolist() == [False, False, False, True, True]
    assert any("line 42" in note for note in table.notes)
    with pytest.raises(WorkbenchError, match="Line 5 has 6 fields"):
        read("".join([HEADER, "\n", *LINES[:3], "A9,2024-03-01,1,234.5,2,Oslo\n", *LINES[3:]]))
    with pytest.raises(WorkbenchError, match="quote opens on line 42"):
        read(CSV + 'A9,2024-03-01,1,2,"Oslo\n' + BODY)


@pytest.mark.parametrize("size", [50, 333])
def test_blocks_may_end_anywhere(monkeypatch, size):
    frame = CLEAN.assign(remark=[f'line one, "{n}"\n\nline three' for n in range(40)])
    text = frame.to_csv(index=False)
    monkeypatch.setattr(decoding, "BLOCK", size)
    assert read(text).cells["remark"].tolist() == frame["remark"].tolist()


def test_sheets_by_name_and_number():
    book = workbook(big=SHEET, small=[["x"], [1.234], ["2,5"], [7]])
    assert read(book, "a.xlsx", sheet="Small").frame["x"].tolist() == [1.234, 2.5, 7]
    assert len(read(book, "a.xlsx").with_options(sheet=2)) == 3
    with pytest.raises(WorkbenchError, match="'big' and 'small'"):
        read(book, "a.xlsx", sheet="medium")


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_other_workbooks(suffix):
    """Written by xlwt, pyxlsbwriter and odfpy, with a title above the header."""
    table, rows = read_table(Path(__file__).with_name("fixtures") / f"orders.{suffix}"), range(40)
    assert table.frame.fillna({"gap": -1}).to_dict("list") == {
        "order": [f"A{row:03}" for row in rows],
        "day": pd.date_range("2024-01-01", periods=40).tolist(),
        "at": pd.date_range("2024-01-01 03:04:05", periods=40, freq="7h").tolist(),
        "amount": [round(row * row % 97 * 1.37, 2) for row in rows],
        "items": [row % 5 for row in rows],
        "city": ["Zürich", "Oslo"] * 20,
        "ok": [row % 3 == 0 for row in rows],
        "gap": [-1 if row % 4 else row + 0.5 for row in rows],
    }


def test_arff():
    table = read(
        "% about\n@RELATION r\n@attribute 'the size' numeric\n@attribute grade {1,2,3}\n"
        "@attribute place {'a, b',c}\n@data\n1.5,2,'a, b'\n?, 3, c\n{0 4,2 c}\n",
        "a.arff",
    )
    assert table.roles == {"the size": "numeric", "grade": "categorical", "place": "categorical"}
    assert table.frame.fillna({"the size": -1}).to_numpy().tolist() == [
        [1.5, 2, "a, b"],
        [-1, 3, "c"],
        [4, 1, "c"],
    ]


def test_json_lines_keep_long_ids_and_flatten_objects():
    rows = [{"id": 2**62 + 1, "card": {"age": 3}}, {"card": {"age": 5}, "late": [1]}]
    cells = read("\n".join(map(json.dumps, rows)), "a.jsonl").cells
    assert list(cells) == ["id", "card.age", "late"]
    assert cells["id"][0] == str(2**62 + 1)


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "hdf5.mat", "a.feather"])
def test_benchmark_formats(tmp_path, name):
    import h5py
    import scipy.io

    path, values, truth = tmp_path / name, random.normal(size=(30, 3)), np.arange(30) < 4
    if name == "a.npz":
        np.savez(path, X=values, y=truth)
    elif name == "a.mat":
        scipy.io.savemat(path, {"X": values, "y": truth[:, None].astype(float)})
    elif name == "a.feather":
        pd.DataFrame(values).rename(columns=str).assign(y=truth).to_feather(path)
    else:
        with h5py.File(path, "w", userblock_size=512) as file:
            file["X"], file["y"] = values.T, truth[None].astype(float)
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    table = read_table(path)
    np.testing.assert_array_equal(table.frame[table.scored_columns], values)
    np.testing.assert_array_equal(table.truth, truth)


def test_an_npz_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.array([[{}, 1], [2, 3]], object))
    with pytest.raises(WorkbenchError, match="allow_pickle"):
        read_table(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\n \n", "empty"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "a,b\n1,x\n1,x\n", "no column varies"),
        ("a.csv", random.bytes(4000), "does not look like text"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "it holds image/png"),
        ("a.parquet", CSV, "Cannot read a.parquet"),
        ("a.xlsx", SAVED["table.xlsx"][:900], "Cannot read a.xlsx"),
        ("a.csv.gz", SAVED["table.csv.gz"][:200], "Cannot read a.csv.gz"),
        ("a.zip", zipped(("a.csv", CSV), ("b.csv", CSV)), "'a.csv' and 'b.csv'"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "Line 2"),
    ],
    ids=lambda value: value if len(value) < 12 and isinstance(value, str) else "",
)
def test_an_unusable_file_gets_one_line(name, content, message):
    with pytest.raises(WorkbenchError, match=message) as caught:
        read(content, name)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_and_letters_may_straddle_blocks(monkeypatch, encoding, end):
    for size in range(300, 345, 4):
        monkeypatch.setattr(decoding, "BLOCK", size)
        cells = read_cells(Upload("a.csv", CSV.replace("\n", end).encode(encoding)))
        assert cells["city"].tolist() == CLEAN["city"].tolist()


def test_the_first_accent_may_come_late():
    text = "city,n\n" + "Oslo,1\n" * 200_000 + "Zürich Süd,2\n"
    assert read_cells(Upload("a.csv", text.encode("cp1252")))["city"].iloc[-1] == "Zürich Süd"


def test_a_wrong_encoding_is_named():
    with pytest.raises(WorkbenchError, match="--encoding"):
        read(CSV.encode("cp1252"), encoding="utf-8")


def test_limits(monkeypatch):
    with pytest.raises(WorkbenchError, match="grows over"):
        read(gzip.compress(b"1,2\n" * 2**18) * 120, "a.csv.gz")
    with pytest.raises(WorkbenchError, match="20,001 columns"):
        read_table(np.zeros((2, 20_001)))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(buffer := io.BytesIO())
    with pytest.raises(WorkbenchError, match="limit"):
        read(buffer.getvalue(), "a.xlsx")
    monkeypatch.setattr(limits, "MAX_ROWS", 39)
    with pytest.raises(WorkbenchError, match="Fit on a sample"):
        read(CSV)


def test_read_cells_asks_nothing_of_the_table():
    cells = read_cells(io.StringIO("row,label\n007,anomaly\n"))
    assert cells.to_dict("list") == {"row": ["007"], "label": ["anomaly"]}
