"""Measures a ranking against the known truth."""

from dataclasses import dataclass

import numpy as np

_DRAWN_POINTS = 400


@dataclass(frozen=True, eq=False)
class Curves:
    """ROC and precision-recall, thinned for drawing. The areas are of the whole curves."""

    false_alarms: np.ndarray  # the share of normal rows flagged
    recall: np.ndarray
    precision: np.ndarray
    roc_auc: float
    average_precision: float


def curves(scores: np.ndarray, truth: np.ndarray) -> Curves:
    """Return the ROC and precision-recall curves. `truth` must hold both classes."""
    from sklearn.metrics import auc, roc_curve

    false_alarms, recall, _ = roc_curve(truth, scores, drop_intermediate=False)
    found, wrong = recall[1:] * truth.sum(), false_alarms[1:] * (~truth).sum()
    precision = found / (found + wrong)
    average_precision = float(np.diff(recall) @ precision)
    precision = np.append(precision[0], precision)
    # Even steps along the curve keep its steep start, where the flagged rows are.
    steps = np.linspace(0, 2, _DRAWN_POINTS)
    kept = np.unique(np.searchsorted(false_alarms + recall, steps).clip(max=len(recall) - 1))
    area = float(auc(false_alarms, recall))
    return Curves(false_alarms[kept], recall[kept], precision[kept], area, average_precision)
