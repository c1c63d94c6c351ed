"""Each row's chance of being an anomaly, in the form that the rule search needs."""

from dataclasses import dataclass

import numpy as np

from workbench.feedback import Calibration, Judgements, Relevance
from workbench.rules.examples import Examples

HIGHEST_CUTOFF, LOWEST_CUTOFF = 0.42, 0.14
FALL = 10.0
VOTE_SWING = 0.6
USUAL_ERROR, USUAL_ERROR_LABELS = 0.04, 15
"""The squared error of held-out opinions that is assumed, and for how many labels it counts."""


@dataclass(frozen=True, eq=False)
class AnomalyChances:
    levels: np.ndarray
    """About 0 for a normal row and 1 for an anomaly."""
    by_row: np.ndarray
    cutoff: float
    """The chance from which a row is worth covering."""

    @classmethod
    def of(
        cls, relevance: Relevance, calibration: Calibration, labels: Judgements
    ) -> "AnomalyChances":
        single = labels.take(labels.single)
        held_out = calibration.prior.to_opinion(relevance.held_out(single.positions))
        levels = calibration.prior.to_opinion(relevance.scores)
        return cls(
            levels, calibration.chances(relevance.scores), _cutoff(single.anomalous - held_out)
        )


def seconded(examples: Examples, values: np.ndarray, seed: int) -> np.ndarray:
    """Return the examples' chances, raised or lowered by small trees fitted on the labels alone.

    Trees see when one column tells the labels apart, which distances over all columns blur.
    """
    from sklearn.ensemble import RandomForestClassifier

    rows, labelled = values[examples.positions], examples.labelled
    forest = RandomForestClassifier(16, max_features=0.6, max_leaf_nodes=8, random_state=seed)
    forest.fit(rows[labelled], examples.chances[labelled] > 0)
    votes = forest.predict_proba(rows) @ forest.classes_
    factors = np.interp(votes, (0, 1), (1 - VOTE_SWING, 1 + VOTE_SWING))
    return np.where(labelled, examples.chances, (examples.chances * factors).clip(max=1))


def _cutoff(errors: np.ndarray) -> float:
    """Return the cut-off for F1. The best is half the F1, so it falls as held-out errors grow."""
    total = np.sum(errors**2) + USUAL_ERROR * USUAL_ERROR_LABELS
    error = total / (len(errors) + USUAL_ERROR_LABELS)
    return float(max(LOWEST_CUTOFF, HIGHEST_CUTOFF * np.exp(-FALL * error)))
