"""From the components' scores to one score for each row."""

from typing import TYPE_CHECKING

import numpy as np

from workbench.compute import map_blocks
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.ensembles.fit import Fit

COMBINATIONS = ("weighted", "mean", "maximum")

_BLOCK_ROWS = 32_768


def combine(scores: np.ndarray, weights: np.ndarray, method: str = "weighted") -> np.ndarray:
    """One float64 score for each row of `scores` (rows, components).

    "mean" and "maximum" take every component whose weight is above zero, and ignore its size.
    """
    if method not in COMBINATIONS:
        raise WorkbenchError(f"Unknown combination {method!r}: choose {', '.join(COMBINATIONS)}.")
    weights = checked_weights(weights, scores.shape[1])
    used = np.flatnonzero(weights)
    if method == "maximum":
        return scores[:, used].max(axis=1).astype(float)
    shares = weights / weights.sum() if method == "weighted" else (weights > 0) / len(used)
    combined = np.zeros(len(scores))

    def add_up(block: slice) -> None:
        # Not a matrix product: BLAS rounds a row differently according to its place in the batch.
        for component in used:
            combined[block] += shares[component] * scores[block, component]

    map_blocks(add_up, len(scores), _BLOCK_ROWS)
    return combined


def checked_weights(weights: np.ndarray, components: int) -> np.ndarray:
    weights = np.asarray(weights, float)
    if weights.shape != (components,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise WorkbenchError("Give each component a weight of 0 or more, and at least one above 0.")
    return weights


def detector_scores(fit: "Fit") -> tuple[tuple[str, ...], np.ndarray]:
    """The detectors' names, and the mean score of each one's components: (rows, detectors)."""
    detectors = [component.detector for component in fit.components]
    names = tuple(dict.fromkeys(detectors))
    scores = np.empty((len(fit.scores), len(names)), np.float32, order="F")
    for position, name in enumerate(names):
        scores[:, position] = combine(fit.scores, np.equal(detectors, name), "mean")
    return names, scores
