import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.state.project import Project


@pytest.fixture(scope="session")
def clumps_fit():
    """A blob, 40 harmless rows far out to the right, and 40 frauds nearer in on the left."""
    values = np.random.default_rng(0).normal(size=(1200, 4))
    values[:40] = values[:40] * 0.7 + [9, 9, 0, 0]
    values[40:80] = values[40:80] * 0.4 + [-3.5, 0, 3, 0]
    frame = pd.DataFrame(values, columns=list("abcd"))
    frame["fraud"] = (frame.index >= 40) & (frame.index < 80)
    return wb.Workbench(frame, truth="fraud", progress=False).ensemble.fit


@pytest.fixture
def clumps(clumps_fit):
    return wb.Workbench(Project(clumps_fit))


@pytest.fixture
def answer():
    def answer(bench, rows, truth=None, **options):
        rows = np.asarray(rows)
        hits = (bench.table.truth if truth is None else truth)[rows]
        bench.labels.mark(rows[hits], "anomaly", **options)
        bench.labels.mark(rows[~hits], "normal", **options)

    return answer
