"""Robust covariance: the minimum covariance determinant (Rousseeuw and Van Driessen 1999)."""

import numpy as np

from workbench.detectors.base import Detector
from workbench.detectors.blocks import map_columns, multiply


class RobustCovariance(Detector):
    _stored = ("location_", "whitening_")

    def __init__(
        self,
        *,
        support_fraction: float | None = None,
        shrinkage: float = 0.0,
        random_state: int | None = 0,
        contamination: float = 0.1,
    ) -> None:
        self.support_fraction = support_fraction
        self.shrinkage = shrinkage
        self.random_state = random_state
        self.contamination = contamination

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        rows = rows.astype(float)
        size = max(2, int((self.support_fraction or 0.5) * len(rows)))
        scores = np.square(rows - np.median(rows, axis=0)).sum(axis=1)
        for _ in range(8):
            support = rows[np.argpartition(scores, size - 1)[:size]]
            self.location_ = support.mean(axis=0)
            covariance = np.atleast_2d(np.cov(support.T)) * (1 - self.shrinkage)
            covariance += (self.shrinkage + 1e-6) * np.eye(rows.shape[1])
            self.whitening_ = np.linalg.inv(np.linalg.cholesky(covariance))
            scores = self._score(rows)
        return scores

    def _score(self, rows: np.ndarray) -> np.ndarray:
        def distances(columns: np.ndarray) -> np.ndarray:
            white = multiply(self.whitening_, columns - self.location_[:, None])
            return multiply(np.ones((1, len(white))), white * white)[0]

        return map_columns(distances, rows)
