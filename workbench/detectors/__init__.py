"""Anomaly detectors with PyOD's interface: arrays in, scores out, higher is more anomalous."""

from workbench.detectors.adapter import PyODDetector
from workbench.detectors.base import Detector
from workbench.detectors.catalogue import describe_pyod, pyod_catalogue
from workbench.detectors.covariance import RobustCovariance
from workbench.detectors.forest import IsolationForest
from workbench.detectors.largest import Largest
from workbench.detectors.neighbours import NeighbourIndex, Neighbours
from workbench.detectors.proximity import ABOD, KNN, LOF, NeighbourDetector, score_together
from workbench.detectors.svm import OCSVM
from workbench.errors import WorkbenchError
from workbench.serialised import Serialised

__all__ = [
    "ABOD",
    "KNN",
    "LOF",
    "OCSVM",
    "Detector",
    "IsolationForest",
    "Largest",
    "NeighbourDetector",
    "NeighbourIndex",
    "Neighbours",
    "PyODDetector",
    "RobustCovariance",
    "describe_pyod",
    "deserialise_detector",
    "pyod_catalogue",
    "score_together",
]


def deserialise_detector(serialised: Serialised, index: NeighbourIndex | None = None) -> Detector:
    """Return the fitted detector that `serialise` stored, whichever class it has.

    `index` is for a neighbour detector that was stored without its own.
    """
    for near in (ABOD, KNN, LOF):
        if near.__name__ == serialised["class"]:
            return near.deserialise(serialised, index)
    for kind in (OCSVM, IsolationForest, RobustCovariance, Largest, PyODDetector):
        if kind.__name__ == serialised["class"]:
            return kind.deserialise(serialised)
    raise WorkbenchError(f"This version has no detector of the class {serialised['class']!r}.")
