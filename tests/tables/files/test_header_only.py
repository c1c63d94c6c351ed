"""A header with no rows gives an empty result or a message."""

import pandas as pd
import pytest

import workbench as wb
from workbench.cli import main


def test_a_header_is_scored_but_not_fitted_or_reviewed(tmp_path):
    bench, empty = wb.Workbench("glass"), tmp_path / "new.csv"
    bench.table.cells[:0].to_csv(empty, index=False)
    assert bench.score(empty).empty
    project, scored = bench.save(tmp_path / "glass.workbench"), tmp_path / "scored.csv"
    assert main(["score", str(project), str(empty), "-o", str(scored)]) == 0
    assert pd.read_csv(scored)["score"].empty
    for use in (wb.Workbench, bench.project.applied_to):
        with pytest.raises(wb.WorkbenchError, match=r"new\.csv is empty: it has no rows"):
            use(empty)
