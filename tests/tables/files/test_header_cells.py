"""A column's name is tidied, and its header cell is kept as the file has it."""

import io

import pandas as pd
import pytest

from workbench.tables.files import TableFile, Upload, read_all_rows


@pytest.mark.parametrize(
    ("header", "names", "kept"),
    [
        ("a,b,c", ["a", "b", "c"], {}),
        ('a ,"b\r\nkg",c  d', ["a", "b kg", "c d"], {"a": "a ", "b kg": "b\r\nkg", "c d": "c  d"}),
        ("Sales\n\na,b ,c", ["a", "b", "c"], {"b": "b "}),
        ("a ,a,c", ["a", "a.1", "c"], {"a": "a ", "a.1": "a"}),
        ("a,a, ", ["a", "a.1", "Unnamed: 2"], {}),
        ("id,size ,size\n,(cm),(kg)", ["id", "size (cm)", "size (kg)"], {}),
    ],
)
def test_header_cells_of_text(header, names, kept):
    source = TableFile(Upload("t.csv", f"{header}\n1,5,3\n4,2,6\n7,8,1\n".encode()))
    assert list(read_all_rows(source)) == names
    assert source.headers == kept


def test_spaces_after_each_separator_belong_to_the_header_cell():
    source = TableFile(Upload("t.csv", b"a, b, c\n1, 5, 3\n4, 2, 6\n"))
    assert list(read_all_rows(source)) == ["a", "b", "c"]
    assert source.headers == {"b": " b", "c": " c"}


def test_header_cells_of_a_workbook():
    frame = pd.DataFrame({"net\namount": [1, 4], "b ": [5, 2], "c": [3, 6]})
    frame.to_excel(book := io.BytesIO(), index=False)
    source = TableFile(Upload("t.xlsx", book.getvalue()))
    read_all_rows(source)
    assert source.headers == {"net amount": "net\namount", "b": "b "}
