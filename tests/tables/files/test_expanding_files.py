"""A small file whose cells would fill the memory is refused, and a well-packed table is not."""

import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from workbench.errors import WorkbenchError
from workbench.tables import Upload, limits, read_cells
from workbench.tables.files import TableFile, read_blocks

ROWS, LONG = 200_000, "a" * 30_000
REPEATED = pa.DictionaryArray.from_arrays(np.zeros(ROWS, "i4"), [LONG])
COLUMNS = {
    "dictionary": REPEATED,
    "longer": pa.DictionaryArray.from_arrays(np.zeros(ROWS, "i4"), [LONG * 300]),
    "lists": pa.ListArray.from_arrays(np.arange(0, ROWS + 1, 100, "i4"), REPEATED),
    "structs": pa.StructArray.from_arrays([REPEATED], ["terms"]),
    "nulls": pa.nulls(40_000_000),
}
IN_FEATHER = COLUMNS | {"runs": pa.RunEndEncodedArray.from_arrays([ROWS], [LONG])}
on_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux bounds a process's memory"
)


@pytest.fixture(autouse=True)
def lower_limit(monkeypatch):
    monkeypatch.setattr(limits, "SMALL_DECODED", 150 * 10**6)


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize("kind", COLUMNS)
def test_parquet(tmp_path, kind, in_folder):
    path = tmp_path / "t.parquet"
    table = pa.table({"x": COLUMNS[kind]})
    pq.write_table(table, path, store_schema=False, compression="zstd", row_group_size=10**8)
    with pytest.raises(WorkbenchError, match="limit"):
        read_cells(tmp_path if in_folder else path)


@pytest.mark.parametrize("kind", ["dictionary", "lists", "structs", "nulls", "runs"])
def test_feather(tmp_path, kind):
    pyarrow.feather.write_feather(pa.table({"x": IN_FEATHER[kind]}), tmp_path / "t.feather")
    with pytest.raises(WorkbenchError, match="limit"):
        read_cells(tmp_path / "t.feather")


def test_feather_views(tmp_path):
    one = pa.array([LONG], pa.string_view()).buffers()
    views = [None, pa.py_buffer(one[1].to_pybytes()[:16] * ROWS), one[2]]
    table = pa.table({"x": pa.Array.from_buffers(pa.string_view(), ROWS, views)})
    pyarrow.feather.write_feather(table, tmp_path / "t.feather")
    with pytest.raises(WorkbenchError, match="limit"):
        read_cells(tmp_path / "t.feather")


def test_streaming_refuses_long_rows_but_not_many(tmp_path):
    pq.write_table(pa.table({"x": COLUMNS["nulls"]}), tmp_path / "many.parquet")
    assert sum(map(len, read_blocks(TableFile(tmp_path / "many.parquet")))) == 40_000_000
    pq.write_table(pa.table({"x": REPEATED}), tmp_path / "long.parquet")
    with pytest.raises(WorkbenchError, match="limit"):
        list(read_blocks(TableFile(tmp_path / "long.parquet")))


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_a_table_that_packs_very_well_is_read(tmp_path, use_dictionary):
    shops = pa.repeat("The shop in the high street, " * 3, 10**6)
    table = pa.table({"shop": shops, "day": np.ones(10**6, int)})
    packing = {"compression": "brotli", "write_statistics": False, "use_dictionary": use_dictionary}
    pq.write_table(table, tmp_path / "t.pq", **packing)
    assert (tmp_path / "t.pq").stat().st_size * limits.MAX_EXPANSION < table.nbytes
    assert read_cells(tmp_path / "t.pq").shape == (10**6, 2)


@on_linux
def test_a_workbook_of_one_repeated_string():
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, [LONG] * 20_000)
    with pytest.raises(WorkbenchError, match="The limit is"):
        read_cells(Upload("t.xlsx", stream.getvalue()))


@on_linux
def test_an_ods_of_repeated_cells():
    rows = (
        '<table:table-row table:number-rows-repeated="100000"><table:table-cell'
        f' office:value-type="string"><text:p>{LONG}</text:p></table:table-cell></table:table-row>'
    )
    original = zipfile.ZipFile(Path(__file__).with_name("fixtures") / "orders.ods")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as copy:
        for name in original.namelist():
            end = b"</table:table>"
            copy.writestr(name, original.read(name).replace(end, rows.encode() + end))
    with pytest.raises(WorkbenchError, match="The limit is"):
        read_cells(Upload("t.ods", stream.getvalue()))


@pytest.mark.parametrize("where", ["data", "other"])
def test_a_formatted_cell_far_away_is_no_part_of_the_table(where):
    book = openpyxl.Workbook()
    book.active.title = "data"
    for row in [["x", "y"], *([n, n * n % 7] for n in range(300))]:
        book.active.append(row)
    book.create_sheet("other")
    book[where]["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    book.save(stream := io.BytesIO())
    assert read_cells(Upload("t.xlsx", stream.getvalue())).shape == (300, 2)
