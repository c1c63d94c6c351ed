"""Components: the recipes from which an ensemble is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.plain import Plain

SCORE_COLUMN = "column"


@dataclass(frozen=True)
class DetectorInfo:
    """A detector's name for people, and the parameter that EnsembleLens lets them tune."""

    title: str
    parameter: str | None = None
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    integer: bool = False
    default: float = 0.0


BUILT_IN = {
    "ocsvm": DetectorInfo("One-class SVM", "gamma", 0.01, 100.0, log=True, default=1.0),
    "rcov": DetectorInfo("Robust covariance", "support_fraction", 0.5, 1.0, default=0.75),
    "iforest": DetectorInfo("Isolation forest", "max_samples", 0.01, 1.0, log=True, default=0.25),
    "lof": DetectorInfo("Local outlier factor", "n_neighbors", 2, 100, True, True, 20),
    "knn": DetectorInfo("k-th neighbour", "n_neighbors", 1, 100, True, True, 20),
    "abod": DetectorInfo("Angle-based", "n_neighbors", 3, 50, True, True, 10),
}


def detector_info(detector: str) -> DetectorInfo:
    return BUILT_IN.get(detector) or DetectorInfo(
        "Score column" if detector == SCORE_COLUMN else detector
    )


@dataclass(frozen=True)
class Component:
    """One detector, with its parameters, on some of the table's columns.

    `detector` is one of the six built in, the name of a PyOD class, or "column". An empty `id`,
    `columns` or `params` is filled in at fitting. `bagging` says how the columns were chosen;
    with "rotated", the detector sees a few random directions through them.
    """

    id: str = ""
    detector: str = "knn"
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)
    columns: tuple[str, ...] = ()
    bagging: str = "manual"
    seed: int = 0
    source: Any = field(default=None, compare=False, repr=False)
    """The PyOD instance or the Series of scores that was given, if any. It is never stored."""

    def to_plain(self) -> Plain:
        return {
            "id": self.id,
            "detector": self.detector,
            "params": dict(self.params),
            "columns": list(self.columns),
            "bagging": self.bagging,
            "seed": self.seed,
        }

    @classmethod
    def from_plain(cls, plain: Plain) -> "Component":
        return cls(**{**plain, "columns": tuple(plain["columns"])})
