"""ADOA (Zhang et al. 2018): weighted automatic labels from isolation and similarity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.detectors import IsolationForest
from workbench.feedback import Judgements
from workbench.sampling import sample_rows

THETA = 0.5
"""The share of isolation in the total score."""

_FITTED_ROWS = 25_600  # as many as its trees draw between them


class Isolation:
    """The standard score of an isolation forest, not rescaled: 0.5 is ordinary, 1 is alone."""

    def __init__(self, values: np.ndarray, seed: int = 0) -> None:
        self._values = values
        sample = values[sample_rows(len(values), _FITTED_ROWS, seed)]
        self._forest = IsolationForest(random_state=seed).fit(sample)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """Return the scores at some positions, without scoring all of a long table."""
        return self._forest.decision_function(self._values[rows])

    @cached_property
    def scores(self) -> np.ndarray:
        return self._forest.decision_function(self._values)


@dataclass(frozen=True, eq=False)
class AutomaticLabels:
    """A label and a weight for each row. A person's label weighs 1, and no label weighs 0."""

    anomalous: np.ndarray
    weights: np.ndarray


def automatic_labels(
    isolation: np.ndarray, similarity: np.ndarray, judgements: Judgements
) -> AutomaticLabels:
    """Label rows by isolation and `similarity` to the nearest kind. It needs a labelled anomaly."""
    total = THETA * isolation + (1 - THETA) * similarity
    anomalous = total >= total[judgements.positions[judgements.anomalous]].mean()
    normal_weights = (total < np.median(total)) * (total.max() - total) / (np.ptp(total) or 1)
    weights = np.where(anomalous, total / total.max(), normal_weights)
    anomalous[judgements.positions], weights[judgements.positions] = judgements.anomalous, 1
    return AutomaticLabels(anomalous, weights)
