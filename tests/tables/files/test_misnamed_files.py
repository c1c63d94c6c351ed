"""A file's content tells its format where its name says another."""

import gzip
import io
from pathlib import Path

import pandas as pd
import pytest

from workbench.errors import WorkbenchError
from workbench.tables import Upload, read_cells

TABLE = pd.DataFrame({"shop": ["Web", "Mall", "Café"], "code": ["a", "b", "c"]})


def written(write, **options):
    write(stream := io.BytesIO(), **options)
    return stream.getvalue()


CONTENT = {
    "commas": TABLE.to_csv(index=False).encode(),
    "tabs": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "gzip": gzip.compress(TABLE.to_csv(index=False).encode()),
    "workbook": written(TABLE.to_excel, index=False),
    "parquet": TABLE.to_parquet(),
    "feather": written(TABLE.to_feather),
}


@pytest.mark.parametrize("name", ["a.xls", "a.xlsx", "a.csv", "a.csv.gz", "a.zip", "download"])
@pytest.mark.parametrize("content", CONTENT)
def test_content_overrules_the_name(content, name):
    assert read_cells(Upload(name, CONTENT[content])).to_dict("list") == TABLE.to_dict("list")


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_any_workbook_may_be_named_csv(suffix):
    path = Path(__file__).with_name("fixtures") / f"orders.{suffix}"
    assert read_cells(Upload("a.csv", path.read_bytes())).shape == (40, 8)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [TABLE.to_html(), "\n<!DOCTYPE html>\n<p>Sign in", '<?xml version="1.0"?>\n<Workbook/>']
)
def test_markup_is_named_as_such(text, encoding):
    with pytest.raises(WorkbenchError, match=r"a\.xls holds HTML or XML text"):
        read_cells(Upload("a.xls", text.encode(encoding)))
