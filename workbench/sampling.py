"""Seeded samples of a table's rows."""

import numpy as np


def sample_rows(rows: int, most: int, seed: int = 0) -> np.ndarray:
    """Return the sorted positions of a seeded sample, or of all rows up to `most`."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
