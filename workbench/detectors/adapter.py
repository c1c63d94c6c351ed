"""Any tabular PyOD detector, behind the same interface as ours."""

import importlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from workbench.detectors.base import Detector
from workbench.plain import Plain


def pyod_catalogue() -> tuple[str, ...]:
    return ("COPOD", "ECOD", "HBOS", "INNE", "KNN", "LODA", "LOF", "PCA")


def describe_pyod(detector: Any) -> tuple[str, dict[str, Any]]:
    return type(detector).__name__, detector.get_params(deep=False)


class PyODDetector(Detector):
    contamination = 0.1

    def __init__(self, detector: Any, params: Mapping | None = None, seed: int = 0) -> None:
        name, own = (detector, {}) if isinstance(detector, str) else describe_pyod(detector)
        self.detector, self.params, self.seed = name, own | dict(params or {}), seed

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        module = importlib.import_module(f"pyod.models.{self.detector.lower()}")
        self.rows_ = rows
        self._model = getattr(module, self.detector)(**self.params).fit(rows)
        return self._model.decision_scores_

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return self._model.decision_function(rows)

    def to_plain(self) -> Plain:
        return super().to_plain() | {"rows": self.rows_}

    @classmethod
    def from_plain(cls, plain: Plain) -> Self:
        return cls(**plain["params"]).fit(plain["rows"])
