"""The three detectors that score a row by its nearest neighbours."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.compute import kernel, map_blocks
from workbench.detectors.base import Detector, check_count
from workbench.detectors.neighbours import BLOCK_ROWS, NeighbourIndex, Neighbours
from workbench.errors import WorkbenchError
from workbench.serialised import Serialised


class NeighbourDetector(Detector):
    """One exact match in the reference is left out, so a fitted row scores the same again.

    `n_neighbors_` is `n_neighbors`, or less if the reference is too small for it.
    """

    n_neighbors: int
    n_neighbors_: int
    index_: NeighbourIndex

    @abstractmethod
    def _score_neighbours(self, rows: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        """Return the scores of `rows`, from `index_.query(rows, k)` for any k >= `n_neighbors_`."""

    @abstractmethod
    def _learn(self, rows: np.ndarray, own: Neighbours) -> np.ndarray:
        """Learn from the distinct reference rows and their neighbours, and return their scores."""

    def fit(self, X: ArrayLike | NeighbourIndex, y: object = None) -> Self:
        """Learn from rows, or from an index of them that other detectors share."""
        if not isinstance(X, NeighbourIndex):
            return super().fit(X)
        self._begin_fit(X.reference)
        self.decision_scores_ = self._fit_index(X)
        return self

    def serialise(self, *, with_index: bool = True) -> Serialised:
        """Leave out an index that several detectors share, and give it to `deserialise`."""
        return super().serialise() | ({"reference": self.index_.reference} if with_index else {})

    @classmethod
    def deserialise(cls, serialised: Serialised, index: NeighbourIndex | None = None) -> Self:
        return cls._restore(serialised, index_=index or NeighbourIndex(serialised["reference"]))

    def _is_complete(self) -> bool:
        shape = (len(self.decision_scores_), self.n_features_in_)
        return self.index_.reference.shape == shape and 0 < self.n_neighbors_ <= self._most()

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        return self._fit_index(NeighbourIndex(rows))

    def _fit_index(self, index: NeighbourIndex) -> np.ndarray:
        self.index_ = index
        self.n_neighbors_ = min(check_count("n_neighbors", self.n_neighbors), self._most())
        rows = index.reference.take(index.distinct, axis=0)
        return self._learn(rows, index.own_neighbours(self.n_neighbors_))[index.inverse]

    def _most(self) -> int:
        return max(1, len(self.index_.distinct) - 1)

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return _score_on_one_search([self], rows)[:, 0]

    def _share_of_copies(self, neighbours: Neighbours) -> np.ndarray:
        """Return how much of each row's neighbourhood its own copies would fill."""
        return np.minimum(neighbours.copies / self.n_neighbors_, 1.0)


class KNN(NeighbourDetector):
    """Distance to the k-th neighbour (Ramaswamy et al. 2000), or the mean or median of all k.

    Each copy of a repeated row counts as a neighbour.
    """

    _stored = ("n_neighbors_",)

    def __init__(
        self, *, n_neighbors: int = 5, method: str = "largest", contamination: float = 0.1
    ) -> None:
        self.n_neighbors = n_neighbors
        self.method = method
        self.contamination = contamination

    def _score_neighbours(self, rows: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        k, index = self.n_neighbors_, self.index_
        distances, copies = neighbours.distances[:, :k], neighbours.copies
        if self.method == "largest" and len(index.distinct) == len(index.reference):
            return distances[:, -1].copy()
        reached = index.counts.take(neighbours.indices[:, :k])
        reached[:, 0] += copies
        np.cumsum(reached, axis=1, out=reached)  # reference rows up to each distance

        def distance_to(nth: int) -> np.ndarray:
            return distances[np.arange(len(rows)), (reached >= nth).argmax(axis=1)] * (copies < nth)

        if self.method == "largest":
            return distance_to(k)
        if self.method == "median":
            return (distance_to((k + 1) // 2) + distance_to(k // 2 + 1)) / 2
        weights = np.diff(np.minimum(np.column_stack([copies, reached]), k))
        return (weights * distances).sum(axis=1) / k

    def _learn(self, rows: np.ndarray, own: Neighbours) -> np.ndarray:
        if self.method not in ("largest", "mean", "median"):
            raise WorkbenchError(f"method must be largest, mean or median, not {self.method!r}.")

        def score(block: slice) -> np.ndarray:
            return self._score_neighbours(rows[block], Neighbours(*(part[block] for part in own)))

        return np.concatenate(map_blocks(score, len(rows), 4 * BLOCK_ROWS))

    def _most(self) -> int:
        return len(self.index_.reference) - 1


class LOF(NeighbourDetector):
    """Local outlier factor (Breunig et al. 2000): the neighbours' density over the row's own.

    Densities come from distinct rows, so none is infinite beside a pile of copies. A row's own
    copies are neighbours as dense as itself: with k of them it scores 1.
    """

    _stored = ("n_neighbors_", "radii_", "densities_")

    def __init__(self, *, n_neighbors: int = 20, contamination: float = 0.1) -> None:
        self.n_neighbors = n_neighbors
        self.contamination = contamination

    def _score_neighbours(self, rows: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        reach, density = self._means(neighbours)
        share = self._share_of_copies(neighbours)
        return share + (1 - share) * density * reach

    def _learn(self, rows: np.ndarray, own: Neighbours) -> np.ndarray:
        self.radii_ = own.distances[self.index_.inverse, self.n_neighbors_ - 1]
        self.densities_ = np.zeros(len(self.radii_))
        self.densities_ = 1 / self._means(own)[0][self.index_.inverse]
        return self._score_neighbours(rows, own)

    def _is_complete(self) -> bool:
        size = len(self.index_.reference)
        return super()._is_complete() and len(self.radii_) == len(self.densities_) == size

    def _means(self, neighbours: Neighbours) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's mean reachability distance, and its neighbours' mean density."""
        distances, indices, _ = neighbours
        reach, density = np.empty((2, len(distances)))
        k = self.n_neighbors_
        _reach_and_density(distances, indices, k, self.radii_, self.densities_, reach, density)
        return reach + 1e-10, density  # scikit-learn's guard against dividing by zero


class ABOD(NeighbourDetector):
    """Angle-based outlier detection (Kriegel et al. 2008), on the k nearest neighbours.

    The score is minus the variance of a.b / (|a|^2 |b|^2) over pairs of offsets a, b to distinct
    neighbours. A row's own copies make no angle; with k of them it scores as a typical row at most.
    `as_distance` gives variance^(-1/4): a length, cut off at ten times the k-th distance.
    """

    _stored = ("n_neighbors_", "typical_variance_")

    def __init__(
        self, *, n_neighbors: int = 5, as_distance: bool = False, contamination: float = 0.1
    ) -> None:
        self.n_neighbors = n_neighbors
        self.as_distance = as_distance
        self.contamination = contamination

    def _score_neighbours(self, rows: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        return self._from_variances(self._variances(rows, neighbours), neighbours)

    def _learn(self, rows: np.ndarray, own: Neighbours) -> np.ndarray:
        variances = self._variances(rows, own)
        self.typical_variance_ = float(np.median(variances))
        return self._from_variances(variances, own)

    def _variances(self, rows: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        variances = np.zeros(len(rows))
        reference, k = self.index_.reference, self.n_neighbors_

        def fill(block: slice) -> None:
            values = np.array(rows[block], np.float64, order="C")
            distances, indices = neighbours.distances[block], neighbours.indices[block]
            scratch = np.zeros((k + 2, rows.shape[1])), np.empty(k + 2)
            _angle_variances(values, reference, distances, indices, k, *scratch, variances[block])

        if k > 2:  # fewer make at most one angle
            map_blocks(fill, len(rows), BLOCK_ROWS)
        return variances

    def _from_variances(self, variances: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        # Variances span many orders of magnitude, so they are blended geometrically.
        lifted = np.flatnonzero((neighbours.copies > 0) & (variances < self.typical_variance_))
        share = self._share_of_copies(neighbours)[lifted]
        variances[lifted] = variances[lifted] ** (1 - share) * self.typical_variance_**share
        if not self.as_distance:
            return -variances
        # On a grid, a row's neighbours can all be at right angles, which leaves no variance.
        most = 10 * neighbours.distances[:, self.n_neighbors_ - 1]
        return np.where(variances > 0, np.minimum(most, (variances + 1e-300) ** -0.25), most)


def score_together(detectors: Sequence[Detector], X: ArrayLike) -> np.ndarray:
    """Return each detector's `decision_function(X)`, as (rows, detectors).

    Neighbour detectors that were fitted on the same rows share one search.
    """
    rows = np.asarray(X)
    scores = np.empty((len(rows), len(detectors)), order="F")
    sharing: dict[tuple, dict[int, NeighbourDetector]] = defaultdict(dict)
    for place, detector in enumerate(detectors):
        if isinstance(detector, NeighbourDetector):
            sharing[detector.index_.fingerprint][place] = detector
        else:
            scores[:, place] = detector.decision_function(rows)
    for group in sharing.values():
        members = list(group.values())
        scores[:, list(group)] = _score_on_one_search(members, members[0]._checked(rows))
    return scores


def _score_on_one_search(detectors: Sequence[NeighbourDetector], rows: np.ndarray) -> np.ndarray:
    scores = np.empty((len(rows), len(detectors)), order="F")
    k = max(detector.n_neighbors_ for detector in detectors)

    def fill(block: slice) -> None:
        neighbours = detectors[0].index_.query(rows[block], k)
        for place, detector in enumerate(detectors):
            scores[block, place] = detector._score_neighbours(rows[block], neighbours)

    map_blocks(fill, len(rows), BLOCK_ROWS)
    return scores


@kernel
def _reach_and_density(
    distances: np.ndarray,
    indices: np.ndarray,
    k: int,
    radii: np.ndarray,
    densities: np.ndarray,
    reach: np.ndarray,
    density: np.ndarray,
) -> None:
    for row in range(len(distances)):
        reach_sum = density_sum = 0.0
        for place in range(k):
            neighbour = np.uint32(indices[row, place])
            distance, radius = distances[row, place], radii[neighbour]
            reach_sum += distance if distance > radius else radius
            density_sum += densities[neighbour]
        reach[row], density[row] = reach_sum / k, density_sum / k


@kernel
def _angle_variances(
    rows: np.ndarray,
    reference: np.ndarray,
    distances: np.ndarray,
    indices: np.ndarray,
    k: int,
    offsets: np.ndarray,
    dots: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Compute the variance of angles. Products are summed less the first, to limit rounding."""
    width, pairs = rows.shape[1], k * (k - 1) / 2
    for row in range(len(rows)):
        shift = total = squares = 0.0
        for first in range(k):
            neighbour, distance = np.uint32(indices[row, first]), distances[row, first]
            scale = 1.0 / (distance * distance + 1e-100)
            for column in range(width):
                offsets[first, column] = (reference[neighbour, column] - rows[row, column]) * scale
            at = 0
            while at < first:  # four at a time: one sum alone would wait on each addition
                a = b = c = d = 0.0
                for column in range(width):
                    offset = offsets[first, column]
                    a += offset * offsets[at, column]
                    b += offset * offsets[at + 1, column]
                    c += offset * offsets[at + 2, column]
                    d += offset * offsets[at + 3, column]
                dots[at], dots[at + 1], dots[at + 2], dots[at + 3] = a, b, c, d
                at += 4
            shift = dots[0] if first == 1 else shift
            for second in range(first):
                excess = dots[second] - shift
                total += excess
                squares += excess * excess
        mean = total / pairs
        variances[row] = squares / pairs - mean * mean
