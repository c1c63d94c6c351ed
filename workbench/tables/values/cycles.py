"""The days, weeks and years that a column of dates goes round."""

import numpy as np
import pandas as pd

DAY = 86_400
CYCLES = {"time of day": DAY, "day of week": 7 * DAY, "time of year": 31_556_952}


def cycles_covered(cells: pd.Series) -> list[str]:
    """Return the names of the cycles that the dates go round in full."""
    seconds = clock_seconds(cells.dropna())
    if not len(seconds):
        return []
    span, days = np.ptp(seconds), np.unique(seconds // DAY)
    # Part of a cycle is a trend in disguise: later rows would fall where none was seen.
    covered = {
        "time of day": np.ptp(seconds % DAY) > 0 and (span > DAY or days.tolist() == [0]),
        "day of week": span >= 13 * DAY and np.ptp(days % 7) > 0 and np.diff(days).min() < 7,
        "time of year": span >= 700 * DAY and cells.dt.month.nunique() > 1,
    }
    return [cycle for cycle in CYCLES if covered[cycle]]


def clock_seconds(cells: pd.Series) -> np.ndarray:
    return cells.to_numpy("datetime64[s]").view(np.int64)
