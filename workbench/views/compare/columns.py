"""The scored columns as numbers, for the barcodes and the subspace polygons."""

import numpy as np

from workbench.compute import map_threads
from workbench.ensembles import Fit, mds

MOST_COLUMNS = 200  # more would be under a pixel each
_CORRELATION_ROWS = 5_000


class Columns:
    """A numeric column stands for itself; any other, for the first feature encoded from it."""

    def __init__(self, fit: Fit) -> None:
        frame = fit.table.frame
        self._values: dict[str, np.ndarray] = {}
        for at, feature in enumerate(fit.space.features):
            column = frame[feature.column]
            values = column.to_numpy() if column.dtype.kind in "iuf" else fit.space.values[:, at]
            self._values.setdefault(feature.column, values)
        self.scored = list(self._values)
        self.names = self.scored[:MOST_COLUMNS]  # those that are drawn
        self._values = {name: self._values[name] for name in self.names}
        figures = np.array(map_threads(_figures, self._values.values()))
        self._means, self._spreads, spans = figures.T
        # Of each column scaled to 0..1, so that its unit does not count.
        self.variances = (self._spreads / np.where(spans > 0, spans, 1)) ** 2
        step = -(-len(frame) // _CORRELATION_ROWS)
        sample = np.nan_to_num(self.deviations(np.arange(0, len(frame), step)))
        sample -= sample.mean(axis=0)
        sample /= np.maximum(np.linalg.norm(sample, axis=0), 1e-12)
        self._distances = np.sqrt(np.maximum(1 - np.abs(sample.T @ sample), 0))
        np.fill_diagonal(self._distances, 0)

    @property
    def caveat(self) -> str:
        """The words that go before a view's how-to, where columns are left out of it."""
        cut = len(self.names) < len(self.scored)
        return f"First {len(self.names)} of {len(self.scored):,} columns. " if cut else ""

    def deviations(self, positions: np.ndarray) -> np.ndarray:
        """Return rows by columns: standard deviations from the column's mean, and NaN for a gap."""
        values = np.column_stack([values[positions] for values in self._values.values()])
        return (values - self._means) / np.where(self._spreads > 0, self._spreads, 1)

    def map(self, chosen: np.ndarray) -> np.ndarray:
        """Place the chosen columns in the unit circle by MDS, the correlated ones together."""
        if len(chosen) < 2:
            return np.zeros(len(chosen), complex)
        places = mds(self._distances[np.ix_(chosen, chosen)]) @ np.array([1, 1j])
        places -= places.mean()
        return places / max(np.abs(places).max(), 0.5)


def _figures(values: np.ndarray) -> tuple[float, float, float]:
    present = values[~np.isnan(values)].astype(float)
    return (present.mean(), present.std(), np.ptp(present)) if len(present) else (0.0, 0.0, 0.0)
