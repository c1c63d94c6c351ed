"""Putting derived columns on one scale, on which a value reads like a z-score."""

from typing import NamedTuple

import numpy as np

from workbench.sampling import sample_rows

_SAMPLE_ROWS = 20_000
_LINEAR_RANGE = 6.0
_LEVELS = ((0.9, 1.645), (0.98, 2.326))
"""Shares of one side of a normal distribution, and the z-scores below which they lie."""


class Surprise(NamedTuple):
    """Maps values to signed surprises: 0 is usual, 3 is rare, and past 6 they grow slowly."""

    centre: float = 0.0
    below: float = 1.0
    """The surprise of each unit under the centre."""
    above: float = 1.0
    offset: float | None = None
    """If given, units are those of the logarithm of the value plus this."""

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        below: float = 1.0,
        above: float = 1.0,
        *,
        offset: float | None = None,
        least: float = 0.0,
    ) -> "Surprise":
        """Scale each side by its own tail, and then by how much it matters.

        Parameters
        ----------
        below, above
            How much each side matters; 1 keeps a z-score as it is.
        least
            The smallest spread, for columns that are mostly one value.
        """
        values = values[sample_rows(len(values), _SAMPLE_ROWS)]
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(0.0, 0.0, 0.0)
        centre = float(np.quantile(values, 0.5, method="lower"))
        offsets = cls(centre, offset=offset)._offsets(values)
        least = least or 0.1 * float(np.median(np.abs(offsets))) or float(np.abs(offsets).mean())
        spreads = (max(_spread(side), least) or np.inf for side in (-offsets, offsets))
        return cls(centre, below / next(spreads), above / next(spreads), offset)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            offsets = self._offsets(values)
            surprises = np.nan_to_num(offsets * np.where(offsets < 0, self.below, self.above))
        far = np.flatnonzero(np.abs(surprises) > _LINEAR_RANGE)
        sizes = _LINEAR_RANGE * (1 + np.log(np.abs(surprises[far]) / _LINEAR_RANGE))
        surprises[far] = np.copysign(sizes, surprises[far])
        return surprises

    def _offsets(self, values: np.ndarray) -> np.ndarray:
        if self.offset is None:
            return values - self.centre
        return np.log((np.maximum(values, 0) + self.offset) / (max(self.centre, 0) + self.offset))


def _spread(offsets: np.ndarray) -> float:
    """Return the spread of the side above 0: wider for a heavy tail, but not for a few outliers."""
    near, far = (float(np.quantile(offsets, (1 + share) / 2)) / z for share, z in _LEVELS)
    return min(max(near, far), 3 * near)
