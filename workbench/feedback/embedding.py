"""The space in which labels spread: a row's features beside its components' scores."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from workbench.compute import kernel
from workbench.ensembles import Space
from workbench.serialised import Serialised

RANK_SHARE = 1.2
"""How much of a feature's rank is added to its value. Ranks open up the crowded stretches."""
COMPONENT_SHARE = 0.17
"""The components' share of a squared distance; the features have the rest."""
FEATURE_TREND, COMPONENT_TREND = 0.1, 1.2
"""The prior variance of a straight-line trend along a coordinate."""
REACH = 1.5
"""How far a label is felt, relative to the two rows' distances from the centre."""

_NORMAL = NormalDist()
_LEVELS = np.array([0, *map(_NORMAL.cdf, np.linspace(-3.1, 3.1, 18)), 1])
normal_scores = np.vectorize(_NORMAL.inv_cdf, otypes=[float])


@dataclass(frozen=True, eq=False)
class Points:
    """Rows in the embedding, column by column."""

    coordinates: np.ndarray  # float32 (coordinates, rows)
    codes: np.ndarray  # int32 (categorical columns, rows)

    def __len__(self) -> int:
        return self.coordinates.shape[1]

    def take(self, which: np.ndarray | list[int]) -> "Points":
        return Points(self.coordinates.take(which, axis=1), self.codes.take(which, axis=1))


@dataclass(frozen=True, eq=False)
class Embedding:
    """A rising, piecewise linear map for each coordinate, which is flat past the fitted range."""

    knots: np.ndarray  # float32 (coordinates, knots)
    heights: np.ndarray
    trends: np.ndarray  # float32 (coordinates,)
    mismatch: float  # the squared distance between two levels of a category
    reach: float  # kept here, so that a saved model outlives a change to the default

    @classmethod
    def fit(cls, space: Space, scores: np.ndarray, sample: np.ndarray) -> "Embedding":
        features, categories = space.values.shape[1], space.codes.shape[1]
        columns = np.sort(np.hstack([space.values[sample], scores[sample]]).T)
        columns[:features, 0] = space.values.min(axis=0)
        columns[:features, -1] = space.values.max(axis=0)
        knots, ranks = map(np.array, zip(*map(rank_knots, columns), strict=True))
        heights = 2 * np.arcsinh(knots / 2) + RANK_SHARE * ranks
        heights[features:] = normal_scores(ranks[features:])
        mapped = np.array([np.interp(*each) for each in zip(columns, knots, heights, strict=True)])
        heights -= mapped.mean(axis=1, keepdims=True)
        variances = mapped.var(axis=1)
        unit = (1 - COMPONENT_SHARE) / (variances[:features].sum() + categories or 1)
        heights[:features] *= np.sqrt(unit)
        heights[features:] *= np.sqrt(COMPONENT_SHARE / (variances[features:].sum() or 1))
        trends = np.repeat([FEATURE_TREND, COMPONENT_TREND], [features, scores.shape[1]])
        knots, heights, trends = (each.astype(np.float32) for each in (knots, heights, trends))
        return cls(knots, heights, trends, float(2 * unit), REACH)

    def place(self, space: Space, scores: np.ndarray) -> Points:
        features = space.values.shape[1]
        columns = np.empty((len(self.knots), len(space)), np.float32)
        columns[:features], columns[features:] = space.values.T, scores.T
        coordinates = self.heights[:, :1].repeat(len(space), axis=1)
        _add_ramps(columns, self.knots, self.heights, coordinates)
        return Points(coordinates, np.array(space.codes.T, np.int32, order="C"))

    def overshoot(self, space: Space) -> np.ndarray:
        """Return how far each row lies outside the fitted range, in its worst feature."""
        low, high = self.knots[: space.values.shape[1], [0, -1]].T
        return np.maximum(low - space.values, space.values - high).max(axis=1, initial=0)

    def similarity(self, anchors: Points, rows: Points) -> np.ndarray:
        """Return an (anchors, rows) array that falls from 1 for copies towards 0."""
        ones = np.ones(len(anchors), np.float32)
        return self._sums(anchors, ones, rows, np.zeros((len(anchors), len(rows)), np.float32))

    def covariance(self, points: Points) -> np.ndarray:
        """Return the Gaussian process's kernel between all pairs: similarity plus trends."""
        coordinates = points.coordinates.astype(float)
        return self.similarity(points, points) + (coordinates.T * self.trends) @ coordinates

    def pull(self, anchors: Points, pulls: np.ndarray, rows: Points) -> np.ndarray:
        """Return each row's covariances with the anchors, weighted by `pulls` and summed."""
        total = np.zeros((1, len(rows)), np.float32)
        slopes = self.trends * (anchors.coordinates * pulls).sum(axis=1)
        _add_trend(rows.coordinates, slopes, total[0])
        return self._sums(anchors, pulls, rows, total)[0]

    def serialise(self) -> Serialised:
        return dict(vars(self))

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Embedding":
        knots, heights, trends = (
            np.array(serialised[name], np.float32, order="C")
            for name in ("knots", "heights", "trends")
        )
        return cls(knots, heights, trends, serialised["mismatch"], serialised["reach"])

    def _sums(
        self, anchors: Points, pulls: np.ndarray, rows: Points, out: np.ndarray
    ) -> np.ndarray:
        floor = 0.5 + self.mismatch * len(rows.codes) / 2
        constants = np.array([self.mismatch, floor, 1 / self.reach], np.float32)
        anchored = anchors.coordinates, anchors.codes, pulls
        sizes, squares = np.zeros((2, len(rows)), np.float32)
        _add_similarities(*anchored, rows.coordinates, rows.codes, constants, sizes, squares, out)
        return out


def rank_knots(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return quantiles of sorted values, denser in the tails, and their mid-ranks in (0, 1)."""
    knots = ordered[np.rint(_LEVELS * (len(ordered) - 1)).astype(int)]
    below, up_to = ordered.searchsorted(knots, "left"), ordered.searchsorted(knots, "right")
    return knots, (below + up_to) / (2 * len(ordered))


@kernel
def _add_ramps(
    columns: np.ndarray, knots: np.ndarray, heights: np.ndarray, out: np.ndarray
) -> None:
    """Interpolate by a sum of ramps: that vectorises, and a search for the segment does not."""
    for column in range(len(columns)):
        for knot in range(knots.shape[1] - 1):
            low, high = knots[column, knot], knots[column, knot + 1]
            if high - low > 1e-30:
                slope = (heights[column, knot + 1] - heights[column, knot]) / (high - low)
                for row in range(columns.shape[1]):
                    value = columns[column, row]
                    value = value if value > low else low
                    out[column, row] += slope * ((value if value < high else high) - low)


@kernel
def _add_trend(coordinates: np.ndarray, slopes: np.ndarray, out: np.ndarray) -> None:
    for column in range(len(coordinates)):
        slope = slopes[column]
        for row in range(len(out)):
            out[row] += slope * coordinates[column, row]


@kernel
def _add_similarities(
    anchors: np.ndarray,
    anchor_codes: np.ndarray,
    pulls: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    constants: np.ndarray,
    sizes: np.ndarray,
    squares: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add pull / (1 + fade * |x - a| / sqrt(|x|^2 + |a|^2 + floor))^2 for each anchor and row.

    `out` has a line for each anchor, or one for their sum. Rows far from the centre are sparse, so
    the divisor lets a label out there reach further than one in the crowd.
    """
    mismatch, floor, fade = constants[0], constants[1], constants[2]
    width, count = rows.shape
    for column in range(width):
        for row in range(count):
            sizes[row] += rows[column, row] * rows[column, row]
    for anchor in range(len(pulls)):
        size, pull, line = floor, pulls[anchor], anchor % len(out)
        for step in range(width // 4):  # four columns a pass save loads and stores
            w, x, y, z = 4 * step, 4 * step + 1, 4 * step + 2, 4 * step + 3
            a, b = anchors[w, anchor], anchors[x, anchor]
            c, d = anchors[y, anchor], anchors[z, anchor]
            size = size + a * a + b * b + c * c + d * d
            for row in range(count):
                p, q, r, s = rows[w, row] - a, rows[x, row] - b, rows[y, row] - c, rows[z, row] - d
                squares[row] += (p * p + q * q) + (r * r + s * s)
        for column in range(width - width % 4, width):
            a = anchors[column, anchor]
            size += a * a
            for row in range(count):
                p = rows[column, row] - a
                squares[row] += p * p
        for column in range(len(codes)):
            level = anchor_codes[column, anchor]
            for row in range(count):
                squares[row] += mismatch * np.float32(codes[column, row] != level)
        for row in range(count):
            both = sizes[row] + size
            near = both / (both + fade * np.sqrt(squares[row] * both))
            out[line, row] += pull * near * near
            squares[row] = 0
