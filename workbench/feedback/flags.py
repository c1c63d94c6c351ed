"""Where to cut the ranking."""

import numpy as np

from workbench.feedback.judgements import Judgements


def budget_threshold(scores: np.ndarray, budget: int) -> float:
    """The score of the last row within the budget. Rows at or above it are flagged."""
    if budget < 1:
        return float(np.nextafter(scores.max(), np.inf))
    place = max(len(scores) - budget, 0)
    return float(np.partition(scores, place)[place])


def probabilities(scores: np.ndarray, judgements: Judgements) -> np.ndarray:
    """The chance that each row is an anomaly."""
    found = scores[judgements.positions[judgements.anomalous]]
    middle = np.quantile(scores, 0.99) if not len(found) else (found.min() + np.median(scores)) / 2
    spread = max(abs(middle - np.median(scores)), 1e-9)
    return 0.5 + 0.5 * np.tanh(4 * (scores - middle) / spread)
