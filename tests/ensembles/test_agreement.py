import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kendalltau

from workbench.ensembles.agreement import agreement, kendall_tau


def scores(rows):
    """Four related components: continuous, with some ties, nearly all ties, and reversed."""
    noise = np.random.default_rng(0).normal(size=(rows, 4))
    values = noise + 2 * noise[:, :1] * [1, 1, 1, -1]
    values[:, 1], values[:, 2] = values[:, 1].round(), values[:, 2] > 2
    return np.asfortranarray(values, np.float32)


def true_ranks(values):
    return np.argsort(np.argsort(-values, axis=0, kind="stable"), axis=0)


@pytest.mark.parametrize("rows", [None, np.arange(2999, 0, -7)])
def test_exact_agreement_matches_scipy_and_sorting(rows):
    values = scores(3000)
    found = agreement(values, rows, exact=True)
    positions = np.arange(3000) if rows is None else np.sort(rows)
    chosen, ranks = values[positions], true_ranks(values[positions])
    tau = np.array([[kendalltau(a, b).statistic for a in chosen.T] for b in chosen.T])
    assert_allclose(found.tau, tau)
    assert_allclose(found.average_tau, [np.delete(row, i).mean() for i, row in enumerate(tau)])
    best = np.argsort(ranks, axis=0)[:20].T
    assert_array_equal(found.top_rows, positions[best])
    assert_array_equal(found.top_ranks, ranks[best])
    assert_allclose(found.overlap, [[len(set(a) & set(b)) / 20 for a in best] for b in best])
    assert (found.rows_used, found.sampled) == (len(positions), False)


@pytest.mark.parametrize("size", [4500, 200_000])
def test_a_sample_estimates_tau_but_keeps_the_top_rows_exact(size):
    values, rows = scores(size), np.arange(0, size, 2)
    found, exact = agreement(values, rows), agreement(values, rows, exact=True)
    assert (found.rows_used, found.sampled) == (2000, True)
    assert_allclose(found.tau, exact.tau, atol=0.04)
    assert_array_equal(found.tau, agreement(values, rows[::-1]).tau)
    assert_array_equal(found.top_rows, exact.top_rows)
    assert_array_equal(found.overlap, exact.overlap)
    assert_array_equal(found.top_ranks.clip(max=20), exact.top_ranks.clip(max=20))
    assert_allclose(found.top_ranks, exact.top_ranks, atol=0.04 * len(rows))


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_selection_may_be_smaller_than_the_top(count):
    found = agreement(scores(50), np.arange(count))
    assert found.top_ranks.shape == (4, count, 4)
    assert np.isfinite(found.tau).all() and (found.overlap == min(count, 1)).all()


def test_tau_by_hand():
    assert kendall_tau([1, 2, 3, 4], [1, 3, 2, 4]) == pytest.approx((5 - 1) / 6)
    assert kendall_tau([1, 1, 2], [1, 2, 3]) == pytest.approx(2 / np.sqrt(2 * 3))
    assert kendall_tau([1, 1, 1], [1, 2, 3]) == 0
