"""A table that comes back from a project, and what its notes advise."""

import pandas as pd
import pytest

from workbench.state.opening import open_project
from workbench.tables import Table, read_table


def test_another_sheet_is_read_once_the_file_is_attached(tmp_path):
    path = tmp_path / "months.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"a": [1.5, 2.5, 4.0]}).to_excel(book, sheet_name="March", index=False)
        pd.DataFrame({"a": [7.5, 9.0]}).to_excel(book, sheet_name="April", index=False)
    table = Table.deserialise(read_table(path).serialise())
    assert (table.file_options, table.format_options) == ((), ("sheet", "header"))
    table.attach(path)
    assert table.file_options == ("sheet", "header")
    assert table.with_options(sheet="April").frame["a"].tolist() == [7.5, 9.0]


@pytest.mark.parametrize(
    ("options", "changeable"), [({}, ("header", "separator", "encoding")), ({"sample": 30}, ())]
)
def test_resumed_work_can_be_read_again_unless_it_is_a_sample(tmp_path, options, changeable):
    path = tmp_path / "heat.csv"
    pd.DataFrame({"heat": [row**2 / 7 for row in range(60)], "room": "A"}).to_csv(path, index=False)
    open_project(path, components=["knn"], **options).saver.close()
    resumed = open_project(path)
    resumed.saver.close()
    assert resumed.table.file_options == changeable


def test_scoring_the_answer_key_is_offered_but_not_advised():
    heat = [999.0] + [20 + row / 37 for row in range(199)]
    notes = read_table(pd.DataFrame({"heat": heat, "is_fraud": ([0] * 19 + [1]) * 10})).notes
    advised = {note.fix_label: note.advises_fix for note in notes if note.fix}
    assert advised == {"Treat 999 as missing": True, "Score it": False}
