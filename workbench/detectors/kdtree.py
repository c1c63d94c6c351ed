"""Exact neighbours by k-d tree: the search for large references with few effective dimensions."""

import numpy as np

from workbench.compute import kernel, subkernel
from workbench.detectors.nearest import keep_nearest, shortlist

START, STOP, CHILD, DEPTH = range(4)
"""The columns of the node table. A node's children are CHILD and CHILD + 1; a leaf has 0."""

VECTOR = 16
"""Leaves are scanned in whole runs of this many rows, which the compiler vectorises."""


class KDTree:
    def __init__(self, reference: np.ndarray, positions: np.ndarray) -> None:
        """Search among `reference[positions]`, which are distinct and in no order of value."""
        size, width = len(positions), reference.shape[1]
        self._leaf_rows = 64 if width <= 4 else 128
        self.positions = positions.copy()
        """The positions, leaf by leaf: near rows come together."""
        rows = reference[positions]
        nodes = np.zeros((2 * size, 4), np.int64)  # pages that are never written cost nothing
        count = _split(rows, self.positions, self._leaf_rows, nodes)
        self._nodes = nodes[:count].copy()
        self._boxes = np.empty((count, width, 2))
        self._leaves = np.zeros(size * width + VECTOR)
        _pack(rows, self._nodes, self._boxes, self._leaves)
        self._depth = int(self._nodes[:, DEPTH].max()) + 2

    def search(self, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        return self._search(rows, k)[:2]

    def share_scanned(self, rows: np.ndarray, k: int) -> float:
        """Return the share of the reference that a search for one of `rows` reads, on average."""
        return self._search(rows, k)[2] / len(rows) / len(self.positions)

    def _search(self, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, int]:
        squares, found = np.empty((len(rows), k)), np.empty((len(rows), k), np.int32)
        tree = (self._nodes, self._boxes, self._leaves, self.positions)
        stack = (np.empty(self._depth, np.uint64), np.empty(self._depth))
        scratch = (np.empty(self._leaf_rows + VECTOR), *shortlist(2 * k + self._leaf_rows + 1))
        return squares, found, _descend(rows, *tree, *stack, *scratch, squares, found)


@kernel
def _split(rows: np.ndarray, positions: np.ndarray, leaf_rows: int, nodes: np.ndarray) -> int:
    """Split each node at the mean of its most varied column, and return the number of nodes.

    Unlike the median, the mean keeps equal values together and cuts off long tails.
    """
    nodes[0, STOP] = len(rows)
    node, count = 0, 1
    while node < count:
        start, stop = nodes[node, START], nodes[node, STOP]
        if stop - start > leaf_rows:
            column, split = _choose_split(rows, start, stop)
            middle = start
            for row in range(start, stop):
                left = rows[row, column] <= split
                one, other = np.uint64(row), np.uint64(middle)
                for c in range(rows.shape[1]):
                    rows[one, c], rows[other, c] = rows[other, c], rows[one, c]
                positions[one], positions[other] = positions[other], positions[one]
                middle += left
            if not start < middle < stop:  # the rows differ by less than rounding
                middle = (start + stop) // 2
            nodes[node, CHILD] = count
            nodes[count, START], nodes[count, STOP] = start, middle
            nodes[count + 1, START], nodes[count + 1, STOP] = middle, stop
            nodes[count, DEPTH] = nodes[count + 1, DEPTH] = nodes[node, DEPTH] + 1
            count += 2
        node += 1
    return count


@subkernel
def _choose_split(rows: np.ndarray, start: int, stop: int) -> tuple[int, float]:
    """Return the column that varies most in a sample of the rows, and its mean there."""
    size = min(stop - start, 128)
    step = (stop - start) // size
    best, widest, split = 0, -1.0, 0.0
    for column in range(rows.shape[1]):
        origin, total, squares = rows[start, column], 0.0, 0.0
        for draw in range(size):
            value = rows[np.uint64(start + draw * step), column] - origin
            total += value
            squares += value * value
        if squares - total * total / size > widest:
            best, widest, split = column, squares - total * total / size, origin + total / size
    return best, split


@kernel
def _pack(rows: np.ndarray, nodes: np.ndarray, boxes: np.ndarray, leaves: np.ndarray) -> None:
    """Store each leaf column by column, and find every node's bounding box."""
    width = rows.shape[1]
    for node in range(len(nodes) - 1, -1, -1):
        start, stop, child = nodes[node, START], nodes[node, STOP], nodes[node, CHILD]
        for column in range(width):
            low, high = np.inf, -np.inf
            if child:
                low = min(boxes[child, column, 0], boxes[child + 1, column, 0])
                high = max(boxes[child, column, 1], boxes[child + 1, column, 1])
            else:
                for place in range(stop - start):
                    value = rows[start + place, column]
                    leaves[start * width + column * (stop - start) + place] = value
                    low, high = min(low, value), max(high, value)
            boxes[node, column, 0], boxes[node, column, 1] = low, high


@kernel
def _descend(
    rows: np.ndarray,
    nodes: np.ndarray,
    boxes: np.ndarray,
    leaves: np.ndarray,
    positions: np.ndarray,
    stack: np.ndarray,
    stack_gaps: np.ndarray,
    leaf: np.ndarray,
    sums: np.ndarray,
    picks: np.ndarray,
    squares: np.ndarray,
    found: np.ndarray,
) -> int:
    """Search depth first, nearer child first; return how many reference rows were read."""
    width, k = rows.shape[1], squares.shape[1]
    scanned = 0
    for row in range(len(rows)):
        stack[0], stack_gaps[0], height = 0, 0.0, 1
        limit, count = np.inf, 0
        while height:
            height -= 1
            node = stack[height]
            if stack_gaps[height] > limit:
                continue
            child = nodes[node, CHILD]
            if child:
                left = right = 0.0
                one, other = np.uint64(child), np.uint64(child + 1)
                for column in range(width):
                    value = rows[row, column]
                    left += _gap(value, boxes[one, column, 0], boxes[one, column, 1])
                    right += _gap(value, boxes[other, column, 0], boxes[other, column, 1])
                stack[height], stack_gaps[height] = child + (left <= right), max(left, right)
                stack[height + 1], stack_gaps[height + 1] = child + (left > right), min(left, right)
                height += 2
                continue
            start = nodes[node, START]
            size = nodes[node, STOP] - start
            padded = (size + VECTOR - 1) // VECTOR * VECTOR
            scanned += size
            for place in range(padded):
                leaf[place] = 0.0
            column = 0
            while column + 3 <= width:  # three columns a pass save loads and stores
                a, b, c = rows[row, column], rows[row, column + 1], rows[row, column + 2]
                first = start * width + column * size
                for place in range(padded):
                    x = leaves[np.uint64(first + place)] - a
                    y = leaves[np.uint64(first + size + place)] - b
                    z = leaves[np.uint64(first + 2 * size + place)] - c
                    leaf[place] = leaf[place] + x * x + y * y + z * z
                column += 3
            while column < width:
                a, first = rows[row, column], start * width + column * size
                for place in range(padded):
                    x = leaves[np.uint64(first + place)] - a
                    leaf[place] += x * x
                column += 1
            near = 0
            for place in range(padded):
                near += leaf[place] <= limit
            if near == 0:
                continue
            for place in range(size):
                sums[0, np.uint64(count)] = leaf[place]
                picks[0, np.uint64(count)] = positions[np.uint64(start + place)]
                count += leaf[place] <= limit
            if count > k + k // 3:
                count = keep_nearest(sums, picks, count, k)
                limit = sums[0, k - 1]
        for pick in range(keep_nearest(sums, picks, count, k)):
            squares[row, pick], found[row, pick] = sums[0, pick], picks[0, pick]
    return scanned


@subkernel
def _gap(value: float, low: float, high: float) -> float:
    """Return the squared distance from a value to an interval."""
    nearest = low if value < low else value
    nearest = high if nearest > high else nearest
    return (nearest - value) * (nearest - value)
