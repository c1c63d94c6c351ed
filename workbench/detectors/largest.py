"""A detector for columns that are already surprises."""

import numpy as np

from workbench.detectors.base import Detector


class Largest(Detector):
    """Scores a row by its largest absolute value, and a little by the others. It learns nothing."""

    def __init__(self, contamination: float = 0.1) -> None:
        self.contamination = contamination

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        return self._score(rows)

    def _score(self, rows: np.ndarray) -> np.ndarray:
        largest, total = np.zeros((2, len(rows)))
        for column in rows.T:  # summed in one order, whatever the batch
            squares = np.square(column, dtype=float)
            largest, total = np.maximum(largest, squares), total + squares
        return np.sqrt(0.75 * largest + 0.25 * total)

    def _is_complete(self) -> bool:
        return True
