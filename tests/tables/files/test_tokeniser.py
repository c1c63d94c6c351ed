"""Rows of any widths come out as Python's csv module reads them."""

import csv
import io
import random

import pytest

from workbench.errors import WorkbenchError
from workbench.tables import Upload, read_cells
from workbench.tables.files.tokeniser import tokenise


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [1, 3, 9])
def test_uneven_rows_keep_their_order_and_their_lines(width, end):
    draw, cells = random.Random(0), ["a", "é", "", "b,c", 'd"e', "f\ng", "\\N"]
    rows = [["x", *draw.choices(cells, k=draw.randrange(5))] for _ in range(60)]
    csv.writer(text := io.StringIO(), lineterminator=end).writerows(rows)
    tokens = tokenise(text.getvalue().encode(), ",", width=width)
    assert tokens.as_lists() == rows
    reader = csv.reader(io.StringIO(text.getvalue(), newline=""))
    assert [tokens.lines_above(row + 1) for row in range(60)] == [reader.line_num for _ in reader]


def test_a_value_far_past_the_last_column_is_refused_with_its_line():
    lines = 'x,note\n1,"two\nlines"\n' + "2,a\n3,b\n" * 200 + "4,c,,,,\n"
    assert read_cells(Upload("t.csv", lines.encode())).shape == (402, 2)
    with pytest.raises(WorkbenchError, match="Line 405 has 6 fields"):
        read_cells(Upload("t.csv", f"{lines}5,d,,,,late\n".encode()))


def test_a_wrong_encoding_in_an_uneven_row_is_named():
    text = "x,y,city\n" + "1,2,Oslo\n" * 2000 + "3,Zürich\n"
    with pytest.raises(WorkbenchError, match="--encoding"):
        read_cells(Upload("t.csv", text.encode("cp1252")), encoding="utf-8")


def test_a_padded_file_keeps_the_spaces_inside_its_quotes():
    text = b'x, note\n1, "a, ""b"", c"\n2, "d, "\n3, \n'
    assert read_cells(Upload("t.csv", text))["note"].dropna().tolist() == ['a, "b", c', "d, "]
