"""Chooses the rows to review next."""

from dataclasses import dataclass

import numpy as np

from workbench.feedback.judgements import Judgements
from workbench.feedback.relevance import Learner

SUSPECTS, SUSPECT_SHARE = 500, 0.05
"""Exploring chooses among this many of the ensemble's top rows, or this share if that is fewer."""
SUSPICION_FADE = 0.2
"""A suspect's claim to be explored falls as this power of its rank."""

_COMPARED_LABELS = 500


@dataclass(frozen=True, eq=False)
class Queue:
    positions: np.ndarray
    exploring: np.ndarray  # True for a row that is there for being unlike anything reviewed


def build_queue(
    learner: Learner,
    scores: np.ndarray,
    base: np.ndarray,
    judgements: Judgements,
    count: int,
    explore: float,
    allowed: np.ndarray | None = None,
) -> Queue:
    """Return the next `count` unlabelled rows among the `allowed` mask.

    A share `explore` of the places go to the suspicious row least like any reviewed or queued. They
    are counted from the first label, so the share holds even when rows are asked for one by one.
    """
    free = np.ones(len(scores), bool) if allowed is None else allowed.copy()
    free[judgements.positions] = False
    count = min(count, int(np.count_nonzero(free)))
    turns = np.floor((len(judgements) + np.arange(count + 1)) * explore + 1e-9)
    exploring = np.diff(turns) > 0
    positions = np.empty(count, np.int64)
    positions[~exploring] = likeliest = highest(scores, int((~exploring).sum()), free)
    if exploring.any():
        free[likeliest] = False
        seen = np.append(_reviewed(judgements), likeliest[:_COMPARED_LABELS])
        positions[exploring] = _least_alike(learner, base, free, seen, count - len(likeliest))
    return Queue(positions, exploring)


def _reviewed(judgements: Judgements) -> np.ndarray:
    """Return the labelled rows, or if they are many, the latest single ones and a sample."""
    if len(judgements) <= _COMPARED_LABELS:
        return judgements.positions
    latest = judgements.positions[judgements.single][-_COMPARED_LABELS:]
    return np.union1d(latest, judgements.positions[:: len(judgements) // _COMPARED_LABELS])


def _least_alike(
    learner: Learner, base: np.ndarray, free: np.ndarray, seen: np.ndarray, count: int
) -> np.ndarray:
    size = min(SUSPECTS, int(SUSPECT_SHARE * np.count_nonzero(free)))
    suspects = highest(base, max(size, 2 * count), free)
    points, similarity = learner.place(suspects), learner.embedding.similarity
    likeness = similarity(learner.place(seen), points).max(axis=0, initial=0)
    suspicion = (10 + np.arange(len(suspects))) ** -SUSPICION_FADE
    chosen = []
    for _ in range(count):
        chosen.append(int(np.argmax(suspicion * (1 - likeness))))
        likeness = np.maximum(likeness, similarity(points.take(chosen[-1:]), points)[0])
        likeness[chosen[-1]] = np.inf
    return suspects[chosen]


def highest(scores: np.ndarray, count: int, mask: np.ndarray | None = None) -> np.ndarray:
    """Return the positions of the `count` highest scores under `mask`. Earlier rows win ties."""
    positions = None if mask is None else np.flatnonzero(mask)
    values = scores if positions is None else scores[positions]
    kept = np.arange(0)
    if 0 < count < len(values):
        # A sample's cut-off is never above the true one, and spares partitioning every row.
        sample = values[:: max(1, len(values) // (200 * count))]
        kept = np.flatnonzero(values >= np.partition(sample, -count)[-count])
    elif count:
        kept = np.arange(len(values))
    kept = kept[np.argsort(-values[kept], kind="stable")[:count]]
    return kept if positions is None else positions[kept]
