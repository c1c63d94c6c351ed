"""Finds a row's exact copies and its nearest neighbour."""

import numpy as np

from workbench.ensembles import Fit, Space


def copies(fit: Fit, position: int) -> np.ndarray:
    """Return the positions of the rows equal to this one in every scored column, itself too."""
    rows = np.flatnonzero(fit.scores[:, 0] == fit.scores[position, 0])  # a quick first sieve
    for name in fit.table.scored_columns if len(rows) > 1 else ():
        column = fit.table.frame[name].array
        cells, own = column[rows], column[[position]]
        rows = rows[cells.isna() if own.isna()[0] else np.asarray(cells == own[0], bool)]
    return rows


def nearest(space: Space, position: int, among: np.ndarray) -> int | None:
    """Return the closest other row. Each column's gap is capped, so that none dominates."""
    among = among[among != position]
    if not len(among):
        return None
    gaps = np.minimum(np.abs(space.values[among] - space.values[position]), 3).sum(axis=1)
    return int(among[np.argmin(gaps + (space.codes[among] != space.codes[position]).sum(axis=1))])
