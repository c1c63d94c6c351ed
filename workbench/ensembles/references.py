"""Reference samples: the rows on which detectors are fitted.

Anomalies in a reference hide each other, so most components are fitted on calm rows only: those
that a quick first pass finds least suspicious.
"""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from workbench.detectors import KNN
from workbench.ensembles.scaling import Space
from workbench.ensembles.subspaces import column_names, feature_positions
from workbench.errors import WorkbenchError
from workbench.sampling import sample_rows

POOL_ROWS = 4096
_FIRST_PASS_ROWS = 256
_FIRST_PASS_NEIGHBOURS = 30
_FEWEST_ROWS = 5


@dataclass(frozen=True, eq=False)
class References:
    """Draws reference samples. Components that ask for the same one share a neighbour search."""

    rows: int
    calmest_first: np.ndarray
    """Positions of a sample of the table, from the least suspicious to the most."""
    seed: int

    @classmethod
    def fit(cls, space: Space, seed: int) -> "References":
        pool = sample_rows(len(space), POOL_ROWS, seed)
        if len(pool) < 2:
            return cls(len(space), pool, seed)
        values = space.values[pool][:, feature_positions(space, column_names(space))]
        sample = values[sample_rows(len(pool), _FIRST_PASS_ROWS, seed + 1)]
        first_pass = KNN(n_neighbors=_FIRST_PASS_NEIGHBOURS, method="mean").fit(sample)
        suspicion = first_pass.decision_function(values)
        return cls(len(space), pool[np.argsort(suspicion, kind="stable")], seed)

    def draw(self, calm: float, most: int) -> np.ndarray:
        """Sorted positions of at most `most` rows from the least suspicious share `calm`."""
        if not isinstance(calm, Real) or not 0 < calm <= 1:
            raise WorkbenchError(f"calm must be above 0 and at most 1, not {calm!r}.")
        if not isinstance(most, Integral) or most < 2:
            raise WorkbenchError(f"reference_rows must be a whole number above 1, not {most!r}.")
        if calm == 1:
            return sample_rows(self.rows, most, self.seed)
        kept = max(_FEWEST_ROWS, round(calm * len(self.calmest_first)))
        calm_rows = np.sort(self.calmest_first[:kept])
        return calm_rows[sample_rows(len(calm_rows), most, self.seed + 2)]

    def another(self, calm: float, most: int) -> np.ndarray:
        """A different draw, which leaves out a fifth of the rows if there are no others to take."""
        plenty = References(self.rows, self.calmest_first, self.seed + 3).draw(calm, 2 * most)
        return plenty[sample_rows(len(plenty), min(most, max(2, len(plenty) * 4 // 5)), self.seed)]
