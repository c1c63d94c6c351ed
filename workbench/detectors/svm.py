"""One-class SVM (Schölkopf et al. 2001) with a Gaussian kernel."""

import numpy as np

from workbench.compute import kernel
from workbench.detectors.base import Detector, check_share
from workbench.detectors.blocks import LANES, map_columns


class OCSVM(Detector):
    _stored = ("gamma_", "support_vectors_", "dual_coef_", "offset_")

    def __init__(
        self,
        *,
        gamma: float | str = "auto",
        nu: float = 0.5,
        tol: float = 1e-5,
        as_distance: bool = False,
        contamination: float = 0.1,
    ) -> None:
        self.gamma = gamma
        self.nu = nu
        self.tol = tol
        self.as_distance = as_distance
        self.contamination = contamination

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        from sklearn.svm import OneClassSVM

        svm = OneClassSVM(gamma=self.gamma, nu=check_share("nu", self.nu), tol=self.tol).fit(rows)
        self.gamma_, self.offset_ = float(svm._gamma), float(svm.offset_[0])
        self.support_vectors_, self.dual_coef_ = svm.support_vectors_, svm.dual_coef_[0].copy()
        return self._score(rows)

    def _score(self, rows: np.ndarray) -> np.ndarray:
        sums, nearest = kernel_sums(rows, self.support_vectors_, self.dual_coef_, self.gamma_).T
        if not self.as_distance:
            return self.offset_ - sums
        # Where the sum has all but vanished, the nearest support vector takes over.
        exponent = -np.log(sums / self.dual_coef_.sum() + np.exp(-60))
        return np.sqrt(
            np.maximum(exponent, 0) / self.gamma_ + np.maximum(nearest - 50 / self.gamma_, 0)
        )


def kernel_sums(
    rows: np.ndarray, centres: np.ndarray, weights: np.ndarray, gamma: float
) -> np.ndarray:
    """For each row, the sum over centres of weight * exp(-gamma * distance^2)."""

    def add_up(columns: np.ndarray) -> np.ndarray:
        sums = np.zeros(columns.shape[1])
        nearest = np.full(len(sums), np.inf)
        _add_gaussians(columns, centres, weights, gamma, np.empty(LANES), sums, nearest)
        return np.column_stack([sums, nearest])

    return map_columns(add_up, rows)


@kernel
def _add_gaussians(
    columns: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    gamma: float,
    squares: np.ndarray,
    sums: np.ndarray,
    nearest: np.ndarray,
) -> None:
    for start in range(0, len(sums), LANES):
        total, least = sums[start : start + LANES], nearest[start : start + LANES]
        for centre in range(len(centres)):
            for lane in range(len(total)):
                squares[lane] = 0.0
            for column in range(len(columns)):
                values, at = columns[column, start : start + LANES], centres[centre, column]
                for lane in range(len(total)):
                    squares[lane] += (values[lane] - at) ** 2
            weight = weights[centre]
            for lane in range(len(total)):
                least[lane] = squares[lane] if squares[lane] < least[lane] else least[lane]
                t = squares[lane] * (gamma / 256)
                t = t if t < 0.5 else 0.5
                root = 1 - t * (1 - t * (1 / 2 - t * (1 / 6 - t * (1 / 24))))
                for _ in range(8):
                    root *= root
                total[lane] += weight * root
