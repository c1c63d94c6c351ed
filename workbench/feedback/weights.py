"""Learns the components' weights from the labels."""

from collections.abc import Mapping

import numpy as np

from workbench.feedback.judgements import Judgements

STRENGTH = 10.0
"""With ample labels, a component whose AUC is lower by 0.1 gets 1/e of the weight."""
PRIOR_PAIRS = 4.0
"""The prior counts as much as this many pairs of a labelled anomaly and a labelled normal."""

_SAMPLE_ROWS = 1_000


def learn_weights(
    scores: np.ndarray, prior: np.ndarray, judgements: Judgements, pins: Mapping[int, float]
) -> np.ndarray:
    """Return weights that sum to 1: the prior, moved by how well each component ranks the labels.

    `pins` fixes the weights at some places, and the other components share what is left.
    """
    weights = np.array(prior, float)
    if len(judgements):
        weights *= np.exp(STRENGTH * _merit(scores, judgements))
    free = np.ones(len(weights), bool)
    free[list(pins)] = False
    if free.any():
        shares = weights[free] if weights[free].any() else np.ones(np.count_nonzero(free))
        weights[free] = shares / shares.sum() * max(1 - sum(pins.values()), 0)
    weights[list(pins)] = list(pins.values())
    return weights / weights.sum() if weights.any() else np.array(prior, float)


def _merit(scores: np.ndarray, judgements: Judgements) -> np.ndarray:
    """Return each component's AUC above one half, shrunk towards 0 while labels are few.

    Anomalies should outrank normals. Either side alone is set against the table at large, which is
    weaker evidence: most of the table is normal, and reviewed normals were picked for their scores.
    """
    sides = (scores[judgements.positions[judgements.anomalous == side]] for side in (True, False))
    anomalies, normals, table = map(_sorted_sample, (*map(_without_copies, sides), scores))
    found, cleared = anomalies.shape[1], normals.shape[1]
    contests = [
        (min(found, cleared), anomalies, normals),
        (found / 2, anomalies, table),
        (2 * cleared / (cleared + 4), table, normals),
    ]
    edges = [count * (_area(high, low) - 0.5) for count, high, low in contests if count]
    return np.sum(edges, axis=0) / (PRIOR_PAIRS + sum(count for count, _, _ in contests))


def _without_copies(scores: np.ndarray) -> np.ndarray:
    """Return the distinct rows, in an order that does not depend on the order of labelling."""
    mix = np.sqrt(np.arange(scores.shape[1]) + 2)
    return scores[np.unique(sum(scores.T * mix[:, None]), return_index=True)[1]]


def _sorted_sample(scores: np.ndarray) -> np.ndarray:
    """Return each component's scores of evenly spaced rows, sorted."""
    rows = np.linspace(0, len(scores) - 1, min(len(scores), _SAMPLE_ROWS)).astype(int)
    return np.sort(scores[rows].T.copy())


def _area(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Return each component's AUC: the chance that one of `high` outranks one of `low`."""
    wins = [
        (below.searchsorted(above, "left") + below.searchsorted(above, "right")).sum()
        for above, below in zip(high, low, strict=True)
    ]
    return np.array(wins) / (2 * high.shape[1] * low.shape[1])
