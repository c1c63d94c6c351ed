"""Components: the recipes from which an ensemble is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.context import FAMILIES
from workbench.serialised import Serialised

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
    "ocsvm": DetectorInfo("One-class SVM", "gamma", 0.01, 100.0, log=True, default=2.0),
    "rcov": DetectorInfo("Robust covariance", "support_fraction", 0.5, 1.0, default=0.9),
    "iforest": DetectorInfo("Isolation forest", "max_samples", 0.02, 1.0, log=True, default=0.25),
    "lof": DetectorInfo("Local outlier factor", "n_neighbors", 2, 100, True, True, 20),
    "knn": DetectorInfo("k-th neighbour", "n_neighbors", 1, 100, True, True, 20),
    "abod": DetectorInfo("Angle-based", "n_neighbors", 3, 50, True, True, 10),
}


def detector_info(detector: str) -> DetectorInfo:
    titles = FAMILIES | {SCORE_COLUMN: "Score column"}
    return BUILT_IN.get(detector) or DetectorInfo(titles.get(detector, detector))


@dataclass(frozen=True)
class Component:
    """One detector, with its parameters, on some of the table's columns.

    `detector` is one of the six built in, the name of a PyOD class, a family of derived columns,
    or "column". An empty `id`, `columns` or `params` is filled in at fitting. `bagging` says how
    the columns were chosen; with "rotated", the detector sees a few random directions through them.

    The detector is fitted on a reference sample of at most `reference_rows` rows, drawn from the
    least suspicious share `calm` of the table, and then scores every row.
    """

    id: str = ""
    detector: str = "knn"
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)
    columns: tuple[str, ...] = ()
    bagging: str = "manual"
    seed: int = 0
    calm: float = 1.0
    reference_rows: int = 4096
    weight: float = 1.0
    """Its starting weight, relative to the others'."""
    source: Any = field(default=None, compare=False, repr=False)
    """The PyOD instance or the Series of scores that was given, if any. It is never stored."""

    def serialise(self) -> Serialised:
        serialised = {name: value for name, value in vars(self).items() if name != "source"}
        return serialised | {"params": dict(self.params), "columns": list(self.columns)}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Component":
        return cls(**{**serialised, "columns": tuple(serialised["columns"])})
