import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.state.search import rows_labelled, rows_with_text


@pytest.fixture(scope="module")
def now():
    frame = pd.DataFrame(
        {
            "amount": np.append(123456.78, np.arange(29) + 0.5),
            "at": [f"08:{minute:02}:00" for minute in range(30)],
            "shop": ["north", "south", None] * 10,
        }
    )
    bench = wb.Workbench(frame, components=["knn"], author="ana", progress=False)
    assert bench.table.frame["at"].dtype.kind == "M"
    bench.labels.mark(4, "anomaly", "Ring", note="called back")
    wb.Workbench(bench.project, author="ben").labels.mark(5, "normal")
    return bench.project.now


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("123456.78", [0]),
        ("08:17", [17]),
        ("1970", []),
        ("SOUTH", list(range(1, 30, 3))),
        ("ring", [4]),
        ("back", [4]),
        ("ben", [5]),
        ("normal", [5]),
    ],
)
def test_a_search_finds_cells_and_labels(now, text, rows):
    assert np.flatnonzero(rows_with_text(now, text)).tolist() == rows


def test_rows_are_found_by_a_field_of_their_label(now):
    assert np.flatnonzero(rows_labelled(now, "label")).tolist() == [4, 5]
    assert np.flatnonzero(rows_labelled(now, "kind", "Ring")).tolist() == [4]
