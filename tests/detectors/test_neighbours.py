"""Both searches against sorting every distance."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from workbench.compute import one_blas_thread
from workbench.detectors import NeighbourIndex
from workbench.detectors.brute_force import BruteForce
from workbench.detectors.copies import first_copies
from workbench.detectors.kdtree import KDTree

TABLES = {
    "normal": lambda draw: draw(7),
    "one column": lambda draw: draw(1),
    "wide": lambda draw: draw(65),
    "ties": lambda draw: draw(5).round(),
    "binary": lambda draw: (draw(20) > 1) * 1.0,
    "offset": lambda draw: draw(3) + 1.7e9,
    "tiny": lambda draw: draw(3) * 1e-120,
    "far clusters": lambda draw: draw(4) + 1e5 * (draw(1) > 0),
    "long tails": lambda draw: np.exp(30 * draw(2)),
}


def by_sorting(reference, positions, rows, k):
    positions = np.sort(positions)
    squares = sum(
        (a[:, None] - b) ** 2 for a, b in zip(rows.T, reference[positions].T, strict=True)
    )
    order = np.argsort(squares, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(squares, order, axis=1), positions[order]


@pytest.mark.parametrize("search", [KDTree, BruteForce])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("size", [3, 150, 9000])
def test_searches_are_exact_and_break_ties_by_position(search, table, size):
    random = np.random.default_rng(size)
    rows = TABLES[table](lambda width: random.normal(size=(size + 10, width)))
    reference, distinct, _ = first_copies(rows[:size])
    rows = np.vstack([rows[-12:], rows[:1] + 1e12])
    searcher = search(reference, distinct)
    squares, positions = by_sorting(reference, distinct, rows, 200)
    for k in (1, 21, 200):
        found = searcher.search(rows, min(k, len(distinct)))
        assert_array_equal(found[0], squares[:, :k])
        assert_array_equal(found[1], positions[:, :k])


def test_the_sieve_turns_to_double_precision_where_single_rules_nothing_out():
    rows = np.random.default_rng(0).normal(size=(2000, 4))
    for gap, dtype in ((0, np.float32), (1e5, np.float64)):
        rows[::2, 0] += gap
        sieve = BruteForce(rows, np.arange(2000, dtype=np.int32))
        first = sieve.search(rows[:300], 5)
        assert sieve._tiles[0].dtype == dtype
        assert_array_equal(sieve.search(rows[:300], 5), first)


@pytest.mark.parametrize(
    ("shape", "search"), [((500, 2), BruteForce), ((6000, 2), KDTree), ((6000, 30), BruteForce)]
)
def test_the_tree_serves_large_narrow_references(shape, search):
    rows = np.random.default_rng(0).normal(size=shape)
    index = NeighbourIndex(rows)
    assert isinstance(index._search, search)
    expected = by_sorting(rows, np.arange(len(rows)), rows[:9], 4)[1][:, 1:]
    assert_array_equal(index.query(rows[:9], 3).indices, expected)
    assert_array_equal(index.distinct[index.inverse], np.arange(len(rows)))


def test_one_exact_match_is_left_out_and_the_rest_are_counted():
    index = NeighbourIndex([[0.0], [5.0], [-0.0], [2.0], [0.0]])
    distances, indices, copies = index.query([[0], [2], [1]], 9)
    assert distances.tolist() == [[2, 5, 5], [2, 3, 3], [1, 1, 4]]
    assert indices.tolist() == [[3, 1, 1], [0, 1, 1], [0, 3, 1]]
    assert copies.tolist() == [2, 0, 0]
    assert index.counts.tolist() == [3, 1, 3, 1, 3]


def test_copies_match_numpy():
    rows = np.random.default_rng(0).choice([-1.0, 1.0], (5000, 11))
    _, first, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(first_copies(rows)[2], first[inverse])


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    def threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    def set_threads(count):
        with ThreadPoolExecutor(1) as pool:  # a thread that ends holds no claim on the limit
            pool.submit(threadpool_limits, count, "blas").result()

    before, first, second = threads(), one_blas_thread(), one_blas_thread()
    set_threads(2)
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        with second:
            other.submit(first.__exit__, None, None, None).result()
            assert threads() == 1
        assert threads() == 2
    set_threads(before)
