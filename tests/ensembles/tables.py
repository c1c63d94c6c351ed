"""Small generated tables with anomalies planted in their first rows."""

import numpy as np
import pandas as pd

from workbench.ensembles import fit_ensemble
from workbench.tables import read_table


def blob(rows=300, columns=4, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def with_outliers(rows=300, columns=4, seed=0, radius=8.0):
    """A blob whose first five rows lie `radius` from its centre."""
    frame, directions = blob(rows, columns, seed), blob(5, columns, seed + 1).to_numpy()
    frame.iloc[:5] = radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return frame


def related(rows=300, seed=0, relation=lambda x: x, odd=(0.3, -0.3)):
    """y follows x closely, except in the first row."""
    x = np.random.default_rng(seed + 3).uniform(-2, 2, rows)
    frame = pd.DataFrame({"x": x, "y": relation(x) + 0.03 * blob(rows, seed=seed)["x0"]})
    frame.iloc[0] = odd
    return frame


def mixed(rows=300, seed=0):
    """Outliers beside a category, a date and a column with gaps."""
    random = np.random.default_rng(seed + 2)
    return with_outliers(rows, seed=seed).assign(
        channel=random.choice(["shop", "web", "phone"], rows, p=[0.6, 0.3, 0.1]),
        time=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 1000, rows), "h"),
        price=np.where(random.random(rows) < 0.05, np.nan, random.normal(50, 5, rows)),
    )


def fitted(frame, *components, **options):
    return fit_ensemble(read_table(frame), components or None, **options)
