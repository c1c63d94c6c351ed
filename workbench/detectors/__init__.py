"""Anomaly detectors with PyOD's interface: arrays in, scores out, higher is more anomalous."""

from workbench.detectors.adapter import PyODDetector
from workbench.detectors.base import Detector
from workbench.detectors.catalogue import describe_pyod, pyod_catalogue
from workbench.detectors.covariance import RobustCovariance
from workbench.detectors.forest import IsolationForest
from workbench.detectors.neighbours import NeighbourIndex, Neighbours
from workbench.detectors.proximity import ABOD, KNN, LOF, NeighbourDetector, score_together
from workbench.detectors.svm import OCSVM
from workbench.errors import WorkbenchError
from workbench.plain import Plain

__all__ = [
    "ABOD",
    "KNN",
    "LOF",
    "OCSVM",
    "Detector",
    "IsolationForest",
    "NeighbourDetector",
    "NeighbourIndex",
    "Neighbours",
    "PyODDetector",
    "RobustCovariance",
    "describe_pyod",
    "detector_from_plain",
    "pyod_catalogue",
    "score_together",
]


def detector_from_plain(plain: Plain, index: NeighbourIndex | None = None) -> Detector:
    """The fitted detector that `to_plain` stored, whichever class it has.

    `index` is for a neighbour detector that was stored without its own.
    """
    for near in (ABOD, KNN, LOF):
        if near.__name__ == plain["class"]:
            return near.from_plain(plain, index)
    for kind in (OCSVM, IsolationForest, RobustCovariance, PyODDetector):
        if kind.__name__ == plain["class"]:
            return kind.from_plain(plain)
    raise WorkbenchError(f"This version has no detector of the class {plain['class']!r}.")
