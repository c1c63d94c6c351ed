"""A correction to the ensemble's scores, learnt from the labels in feature space."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workbench.compute import kernel
from workbench.feedback.judgements import Judgements
from workbench.plain import Plain

if TYPE_CHECKING:
    from workbench.ensembles import Fit, Space


@kernel
def _similarity(rows: np.ndarray, anchors: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        for j in range(len(anchors)):
            total = 0.0
            for c in range(rows.shape[1]):
                total += abs(rows[i, c] - anchors[j, c])
            out[i, j] = np.exp(-total / rows.shape[1])


def similarity(rows: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), len(anchors)))
    _similarity(rows, anchors, out)
    return out


@dataclass(frozen=True, eq=False)
class Correction:
    """What the labels taught, frozen so that it applies to any row."""

    anchors: np.ndarray
    pulls: np.ndarray

    def apply(self, space: "Space", component_scores: np.ndarray, base: np.ndarray) -> np.ndarray:
        return base + (similarity(space.values, self.anchors) * self.pulls).sum(axis=1)

    def to_plain(self) -> Plain:
        return dict(vars(self))

    @classmethod
    def from_plain(cls, plain: Plain) -> "Correction":
        return cls(**plain)


@dataclass(frozen=True, eq=False)
class Relevance:
    scores: np.ndarray
    correction: Correction | None


class Learner:
    """Learns from the labels on one fit. Keep it: it caches what the labels do not change."""

    def __init__(self, fit: "Fit") -> None:
        self.fit = fit

    def learn(self, weights: np.ndarray, base: np.ndarray, judgements: Judgements) -> Relevance:
        if not len(judgements):
            return Relevance(base, None)
        judged = judgements.by_position()
        judged = judged.take(slice(None, None, len(judged) // 200 + 1))
        anchors = self.fit.space.values[judged.positions]
        low, high = np.quantile(base, [0.2, 0.999])
        wanted = np.where(judged.anomalous, 2 * high - low, low) - base[judged.positions]
        pulls = np.linalg.solve(similarity(anchors, anchors) + 0.1 * np.eye(len(judged)), wanted)
        correction = Correction(anchors, pulls)
        return Relevance(correction.apply(self.fit.space, self.fit.scores, base), correction)

    def queue(
        self,
        scores: np.ndarray,
        base: np.ndarray,
        judgements: Judgements,
        count: int,
        explore: float = 0.2,
        allowed: np.ndarray | None = None,
    ) -> "Queue":
        """The next unlabelled rows to review, among the `allowed` mask."""
        open_rows = np.ones(len(scores), dtype=bool) if allowed is None else allowed.copy()
        open_rows[judgements.positions] = False
        rows = np.flatnonzero(open_rows)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:count]]
        return Queue(rows, np.zeros(len(rows), dtype=bool))


@dataclass(frozen=True, eq=False)
class Queue:
    positions: np.ndarray
    exploring: np.ndarray
