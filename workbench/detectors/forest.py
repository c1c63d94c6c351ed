"""Isolation forest (Liu et al. 2008), with all its trees in flat arrays."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from workbench.compute import kernel, map_blocks, subkernel
from workbench.detectors.base import Detector, check_count, check_share, generator
from workbench.detectors.blocks import LANES, map_columns


class IsolationForest(Detector):
    """The score is 2^(-mean path length / its expected value): 0.5 is ordinary, 1 isolated.

    `max_samples` rows grow each tree: "auto" (256), a count or a share. The node arrays have the
    shape (trees, nodes), with the root at 0. A row goes to `children_[node]`, or to the node after
    that if its value in column `features_[node]` is above `splits_[node]`. A leaf is its own child.
    `path_lengths_` is a leaf's depth plus the depth expected for the rows left in it.
    """

    _stored = ("max_samples_", "features_", "splits_", "children_", "path_lengths_")

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: float | str = "auto",
        random_state: int | None = 0,
        contamination: float = 0.1,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.random_state = random_state
        self.contamination = contamination

    def leaves(self, X: ArrayLike) -> np.ndarray:
        """Return the node at which each row ends in each tree, as int32 (rows, trees)."""

        def walk(columns: np.ndarray) -> np.ndarray:
            leaves = np.empty((len(self.splits_), columns.shape[1]), np.int32)
            self._walk(columns, leaves)
            return leaves.T

        return map_columns(walk, self._checked(X))

    @property
    def parents_(self) -> np.ndarray:
        """Each node's parent, or -1 for the root and unused nodes. Follow it for a leaf's path."""
        parents = np.full(self.children_.shape, -1, np.int32)
        trees, nodes = np.nonzero(np.isfinite(self.splits_))
        left = self.children_[trees, nodes]
        parents[trees, left] = parents[trees, left + 1] = nodes
        return parents

    @property
    def max_depth_(self) -> int:
        return (self.max_samples_ - 1).bit_length()

    def _fit(self, rows: np.ndarray) -> np.ndarray:
        trees = check_count("n_estimators", self.n_estimators)
        size = self.max_samples_ = self._sample_size(len(rows))
        random = generator(self.random_state)
        members = np.array([random.choice(len(rows), size, replace=False) for _ in range(trees)])
        pool = rows
        if len(rows) > members.size:  # then only the drawn rows are worth converting
            pool, members = rows[members.ravel()], np.arange(members.size).reshape(trees, size)
        shape = (trees, 2 * size - 1)
        features, splits = np.zeros(shape, np.uint32), np.full(shape, np.inf)
        children = np.tile(np.arange(shape[1], dtype=np.uint32), (trees, 1))
        spans = np.zeros((*shape, 3), np.int32)
        pool, seeds = np.require(pool, float, ["C", "W"]), random.integers(2**63, size=trees)

        def grow(some: slice) -> int:
            untried = np.arange(rows.shape[1])
            outputs = (spans[some], features[some], splits[some], children[some])
            return _grow(pool, members[some], untried, seeds[some], self.max_depth_, *outputs)

        used = np.s_[:, : max(map_blocks(grow, trees, 25))]
        self.features_, self.splits_ = features[used].copy(), splits[used].copy()
        self.children_ = children[used].copy()
        start, stop, depth = np.moveaxis(spans[used], 2, 0)
        self.path_lengths_ = depth + expected_depth(np.arange(size + 1))[stop - start]
        return self._score(rows)

    def _is_complete(self) -> bool:
        arrays = (self.features_, self.splits_, self.children_, self.path_lengths_)
        return bool(
            len({array.shape for array in arrays}) == 1
            and self.features_.dtype == self.children_.dtype == np.uint32
            and self.features_.max() < self.n_features_in_
            and np.max(self.children_ + 1.0 * (self.splits_ < np.inf)) < self.splits_.shape[1]
        )

    def _sample_size(self, rows: int) -> int:
        if self.max_samples == "auto":
            return min(256, rows)
        if isinstance(self.max_samples, Integral):
            return min(check_count("max_samples", self.max_samples, least=2), rows)
        return max(2, int(check_share("max_samples", self.max_samples) * rows))

    def _score(self, rows: np.ndarray) -> np.ndarray:
        no_leaves = np.empty((0, 0), np.int32)
        totals = map_columns(lambda columns: self._walk(columns, no_leaves), rows)
        return np.exp2(-totals / (len(self.splits_) * expected_depth(self.max_samples_)))

    def _walk(self, columns: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        totals, nodes = np.zeros(columns.shape[1]), np.empty(LANES, np.uint32)
        trees = (self.features_, self.splits_, self.children_, self.path_lengths_)
        _walk(columns, *trees, self.max_depth_, nodes, totals, leaves)
        return totals


def expected_depth(rows: ArrayLike) -> np.ndarray:
    """c(n), the mean depth at which a random tree isolates one of n rows."""
    n = np.asarray(rows, float)
    many = np.maximum(n, 2)
    depth = 2 * (np.log(many - 1) + np.euler_gamma) - 2 * (many - 1) / many
    return np.where(n > 2, depth, np.maximum(n - 1, 0))


@kernel
def _grow(
    rows: np.ndarray,
    members: np.ndarray,
    untried: np.ndarray,
    seeds: np.ndarray,
    max_depth: int,
    spans: np.ndarray,
    features: np.ndarray,
    splits: np.ndarray,
    children: np.ndarray,
) -> int:
    """Grow each tree on its `members` breadth first, and return the most nodes that one has.

    A node's span is its first and last place in `members`, and its depth.
    """
    most = 1
    for tree in range(len(members)):
        spans[tree, 0, 1] = members.shape[1]
        node, nodes, state = 0, 1, seeds[tree]
        while node < nodes:
            start, stop = np.uint32(spans[tree, node, 0]), np.uint32(spans[tree, node, 1])
            depth = spans[tree, node, 2]
            left = len(untried) if depth < max_depth and stop - start > 1 else 0
            while left:  # draw columns until one varies
                state, draw = _uniform(state)
                place = int(draw * left)
                left -= 1
                column = np.uint64(untried[place])
                untried[place], untried[left] = untried[left], column
                low, high = np.inf, -np.inf
                for member in range(start, stop):
                    value = rows[np.uint64(members[tree, member]), column]
                    low = value if value < low else low
                    high = value if value > high else high
                if low == high:
                    continue
                state, draw = _uniform(state)
                split = low + draw * (high - low)
                split = split if split < high else low
                middle = np.uint64(start)
                for member in range(start, stop):
                    row = np.uint64(members[tree, member])
                    members[tree, member], members[tree, middle] = members[tree, middle], row
                    middle += np.uint64(rows[row, column] <= split)
                features[tree, node], splits[tree, node] = column, split
                children[tree, node] = nodes
                spans[tree, nodes, 0], spans[tree, nodes, 1] = start, middle
                spans[tree, nodes + 1, 0], spans[tree, nodes + 1, 1] = middle, stop
                spans[tree, nodes, 2] = spans[tree, nodes + 1, 2] = depth + 1
                nodes += 2
                break
            node += 1
        most = nodes if nodes > most else most
    return most


@subkernel
def _uniform(state: int) -> tuple[int, float]:
    """Return the next state of Knuth's 64-bit congruential generator, and a number in [0, 1)."""
    state = state * 6364136223846793005 + 1442695040888963407
    return state, ((state >> 11) & (2**53 - 1)) / 2**53


@kernel
def _walk(
    columns: np.ndarray,
    features: np.ndarray,
    splits: np.ndarray,
    children: np.ndarray,
    path_lengths: np.ndarray,
    max_depth: int,
    nodes: np.ndarray,
    totals: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Add up each row's path lengths, and fill `leaves` unless it is empty.

    Many rows descend a level at a time, with no branch to mispredict.
    """
    start = 0
    while start < len(totals):
        lanes = LANES if start + LANES < len(totals) else len(totals) - start
        for tree in range(len(splits)):
            column, split, child = features[tree, 0], splits[tree, 0], children[tree, 0]
            for lane in range(lanes):
                nodes[lane] = child + (columns[column, np.uint64(start + lane)] > split)
            for _ in range(max_depth - 1):
                for lane in range(lanes):
                    node = nodes[lane]
                    value = columns[features[tree, node], np.uint64(start + lane)]
                    nodes[lane] = children[tree, node] + (value > splits[tree, node])
            for lane in range(lanes):
                totals[np.uint64(start + lane)] += path_lengths[tree, nodes[lane]]
            if len(leaves):
                for lane in range(lanes):
                    leaves[tree, np.uint64(start + lane)] = nodes[lane]
        start += LANES
