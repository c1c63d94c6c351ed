"""A row's copies, and the rows to compare it with."""

import numpy as np

from workbench.ensembles import Fit, Space


def copies(fit: Fit, position: int) -> np.ndarray:
    """The rows equal to this one in every scored column, itself included."""
    rows = np.flatnonzero(fit.scores[:, 0] == fit.scores[position, 0])  # a quick first sieve
    for name in fit.table.scored_columns if len(rows) > 1 else ():
        column = fit.table.frame[name].array
        cells, own = column[rows], column[[position]]
        rows = rows[cells.isna() if own.isna()[0] else np.asarray(cells == own[0], bool)]
    return rows


def nearest(space: Space, position: int, among: np.ndarray) -> int | None:
    """The closest other row. No one column can dominate, so it is alike in all that is ordinary."""
    among = among[among != position]
    if not len(among):
        return None
    gaps = np.minimum(np.abs(space.values[among] - space.values[position]), 3).sum(axis=1)
    return int(among[np.argmin(gaps + (space.codes[among] != space.codes[position]).sum(axis=1))])
