import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.state.project import Project


@pytest.fixture(scope="session")
def planted_fit():
    """Rows 0-19 are hot, 20-39 use a rare valve with a high flow, 40-59 have no pressure."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "heat": random.normal(60, 5, 1500),
            "flow": random.normal(0.2, 0.02, 1500),
            "pressure": random.normal(1000, 50, 1500),
            "noise": random.normal(size=1500),
            "valve": random.choice(["a", "b", "c"], 1500),
        }
    )
    frame.loc[0:19, "heat"] += 90
    frame.loc[20:39, ["valve", "flow"]] = "bypass", 0.5
    frame.loc[40:59, "pressure"] = np.nan
    return wb.Workbench(frame, components=["knn", "iforest"], progress=False).ensemble.fit


@pytest.fixture
def planted(planted_fit):
    return wb.Workbench(Project(planted_fit))
