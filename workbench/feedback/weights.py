"""Component weights from labels."""

from collections.abc import Mapping

import numpy as np

from workbench.feedback.judgements import Judgements

STRENGTH = 6.0
HALF_TRUST = 4.0


def learn_weights(
    scores: np.ndarray, prior: np.ndarray, judgements: Judgements, pins: Mapping[int, float]
) -> np.ndarray:
    """Weights that sum to 1: the prior, moved by how well each component ranks the labels."""
    weights = np.asarray(prior, dtype=float).copy()
    judged = judgements.by_position()
    high, low = (scores[judged.positions[judged.anomalous == side][:500]] for side in (True, False))
    if len(high) and len(low):
        area = (np.sign(high[:, None] - low[None]).mean(axis=(0, 1)) + 1) / 2
        pairs = min(len(high), len(low))
        weights *= np.exp(STRENGTH * pairs / (pairs + HALF_TRUST) * (area - area.max()))
    free = np.ones(len(weights), dtype=bool)
    free[list(pins)] = False
    if weights[free].sum() > 0:
        weights[free] *= max(1 - sum(pins.values()), 0) / weights[free].sum()
    weights[list(pins)] = list(pins.values())
    return weights / weights.sum()
