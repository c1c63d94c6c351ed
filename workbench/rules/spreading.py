"""Smooths the chances of doubtful rows over their nearest neighbours.

A chance falls off with distance from the labelled anomalies, whether or not there is a gap in the
rows. So it overshoots a tight cluster and undershoots a wide one. Spreading the chances over a
graph of nearest neighbours moves the edge to where the rows thin out.
"""

import numpy as np

from workbench.compute import kernel, one_blas_thread
from workbench.detectors import NeighbourIndex
from workbench.rules.centres import tamed
from workbench.rules.chances import AnomalyChances
from workbench.rules.examples import Examples

NEIGHBOURS = 10
ROUNDS = 100
SURELY_NORMAL, SURELY_ANOMALOUS = 0.035, 0.7
SURE_HOLD, DOUBTFUL_HOLD = 0.1, 0.01
"""The share of its own chance that a row keeps in each round; the rest is its neighbours' mean."""
MOST_DIRECTIONS = 12


def spread(examples: Examples, values: np.ndarray, taught: AnomalyChances) -> np.ndarray:
    """Return smoothed chances for the examples, given the table's features. Labels are kept."""
    rows, known, labelled = examples.positions, examples.chances, examples.labelled
    index = NeighbourIndex(_places(values[rows], taught.levels[rows], known), tree=False)
    chances = taught.by_row[rows]
    if len(index.distinct) <= 2 * NEIGHBOURS:
        return known
    sure = (chances < SURELY_NORMAL) | (chances > SURELY_ANOMALOUS)
    holds = np.where(sure, SURE_HOLD, DOUBTFUL_HOLD)[index.distinct]
    targets = np.where(sure, chances.round(), chances)[index.distinct]
    # Copies are one node, which a label on any of them fixes.
    labels = np.bincount(index.inverse, labelled)
    fixed = labels > 0
    holds[fixed] = 1
    targets[fixed] = np.bincount(index.inverse, labelled * known)[fixed] / labels[fixed]
    links = index.inverse[index.own_neighbours(NEIGHBOURS).indices]
    settled = np.where(fixed, targets, chances[index.distinct])
    _settle(links, holds, targets, settled, np.zeros_like(settled), np.zeros_like(settled))
    return np.where(labelled, known, settled[index.inverse])


def _places(values: np.ndarray, levels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return the features, stressing those in which anomalies differ, plus the opinion."""
    points = tamed(values).astype(float)
    points -= points.mean(axis=0)
    with one_blas_thread():
        shifts = np.abs(known**2 @ points) / (points.std(axis=0) + 1e-9)
        points *= (0.5 + shifts / (shifts.mean() + 1e-9)) ** 0.7
        if points.shape[1] > MOST_DIRECTIONS:
            weighted = np.multiply(points, np.sqrt(known[:, None] + 0.05), dtype=np.float32)
            points = points @ np.linalg.eigh(weighted.T @ weighted)[1][:, -MOST_DIRECTIONS:]
    places = np.column_stack([points, np.sqrt(points.var(axis=0).sum()) * levels])
    return places.round(6)  # a matrix product can leave copies one bit apart


@kernel
def _settle(
    links: np.ndarray,
    holds: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
    sums: np.ndarray,
    degrees: np.ndarray,
) -> None:
    """Average `chances` over the links, in place. Each link counts for both of its ends."""
    for row in range(len(links)):
        for place in range(links.shape[1]):
            degrees[row] += 1
            degrees[links[row, place]] += 1
    for _ in range(ROUNDS):
        for row in range(len(links)):
            for place in range(links.shape[1]):
                other = links[row, place]
                sums[row] += chances[other]
                sums[other] += chances[row]
        for row in range(len(links)):
            chances[row] = holds[row] * targets[row] + (1 - holds[row]) * sums[row] / degrees[row]
            sums[row] = 0
