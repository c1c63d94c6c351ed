"""The six detectors against PyOD, scikit-learn and cases worked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models import abod, knn, lof
from scipy.spatial.distance import cdist
from sklearn import covariance, ensemble, svm

from workbench.detectors import ABOD, KNN, LOF, OCSVM, IsolationForest, RobustCovariance
from workbench.detectors.blocks import multiply
from workbench.detectors.gaussian import gaussian_matrix


def tables(rows, columns, seed=0):
    """Correlated rows with heavy tails and no duplicates: some to fit, and 60 unseen."""
    random = np.random.default_rng(seed)
    mixing = np.eye(columns) + random.normal(size=(columns, columns)) / columns
    values = random.standard_t(5, (rows + 60, columns)) @ mixing
    return values[:rows], values[rows:]


@pytest.mark.parametrize("columns", [1, 5, 40])
@pytest.mark.parametrize(
    ("ours", "theirs", "params"),
    [
        (KNN, knn.KNN, {}),
        (KNN, knn.KNN, {"n_neighbors": 40, "method": "mean"}),
        (KNN, knn.KNN, {"n_neighbors": 8, "method": "median"}),
        (LOF, lof.LOF, {}),
        (LOF, lof.LOF, {"n_neighbors": 3}),
        (ABOD, abod.ABOD, {}),
        (ABOD, abod.ABOD, {"n_neighbors": 9}),
    ],
)
def test_neighbour_detectors_match_pyod(ours, theirs, params, columns):
    rows, unseen = tables(200, columns)
    ours, theirs = ours(**params).fit(rows), theirs(**params).fit(rows)
    assert_allclose(ours.decision_scores_, theirs.decision_scores_, rtol=1e-8)
    assert_allclose(ours.decision_function(unseen), theirs.decision_function(unseen), rtol=1e-8)
    assert_array_equal(ours.labels_, theirs.labels_)


@pytest.mark.parametrize("k", [1, 7, 60, 199])
@pytest.mark.parametrize("method", ["largest", "mean", "median"])
def test_knn_counts_copies_as_pyod_does(k, method):
    rows = tables(200, 2)[0].round()
    ours, theirs = (kind(n_neighbors=k, method=method).fit(rows) for kind in (KNN, knn.KNN))
    assert_allclose(ours.decision_scores_, theirs.decision_scores_)


def test_lof_of_three_points():
    # With k = 1 the reachability distances are 1, 1 and 3.
    assert_allclose(LOF(n_neighbors=1).fit([[0], [1], [4]]).decision_scores_, [1, 1, 3])


def test_abod_of_a_corner():
    # From the origin, (1, 0), (0, 1) and (2, 0) give a.b / (|a|^2 |b|^2) = 0, 0 and 1/2.
    flat = ABOD(n_neighbors=3).fit([[0, 0], [1, 0], [0, 1], [2, 0]])
    assert flat.decision_scores_[0] == pytest.approx(-np.var([0, 0, 0.5]))
    right_angles = ABOD(n_neighbors=3, as_distance=True).fit(np.vstack([np.zeros(3), np.eye(3)]))
    assert right_angles.decision_scores_[0] == 10


@pytest.mark.parametrize("kind", [KNN, LOF, ABOD])
def test_too_many_neighbours_are_clamped(kind):
    detector = kind(n_neighbors=20).fit(tables(6, 2)[0])
    assert (detector.n_neighbors, detector.n_neighbors_) == (20, 5)


@pytest.mark.parametrize("kind", [KNN, LOF, ABOD])
def test_a_common_row_is_ordinary_however_far_from_the_rest(kind):
    scores = kind().fit(np.vstack([tables(100, 3)[0], np.full((100, 3), 50)])).decision_scores_
    assert scores[-1] <= np.quantile(scores[:100], 0.6)


@pytest.mark.parametrize(
    ("rows", "columns", "params"),
    [
        (40, 1, {}),
        (300, 5, {"gamma": "scale", "nu": 0.1}),
        (300, 5, {"nu": 0.95}),
        (1500, 3, {}),
        (1200, 8, {"gamma": 1.0, "nu": 0.2}),
        (700, 8, {"gamma": 20.0}),
    ],
)
@pytest.mark.parametrize("decimals", [0, 9])
def test_ocsvm_matches_a_converged_libsvm(rows, columns, params, decimals):
    rows, unseen = (table.round(decimals) for table in tables(rows, columns))
    ours = OCSVM(**params).fit(rows)
    theirs = svm.OneClassSVM(tol=1e-7, **{"gamma": "auto"} | params).fit(rows)
    both = np.vstack([rows, unseen])
    expected = -theirs.decision_function(both)
    assert_allclose(ours.decision_function(both), expected, atol=1e-5 * theirs.offset_[0])
    distances = OCSVM(as_distance=True, **params).fit(rows).decision_function(both)
    assert (np.diff(ours.decision_function(both)[np.argsort(distances)]) > -1e-9).all()


def test_the_vectorised_kernels_match_numpy():
    rows = tables(300, 5)[0]
    expected = np.exp(-0.7 * cdist(rows, rows, "sqeuclidean"))
    assert_allclose(gaussian_matrix(rows, 0.7), expected, rtol=0, atol=1e-10)
    for width in (1, 3, 4, 5):
        matrix, columns = np.tril(rows[:7, :width]), rows.T[:width].copy()
        assert_allclose(multiply(matrix, columns), matrix @ columns, atol=1e-12)


def log_determinant(rows):
    return np.linalg.slogdet(np.cov(rows.T))[1]


@pytest.mark.parametrize(("columns", "fraction"), [(2, None), (12, None), (5, 0.8), (70, 1.0)])
def test_robust_covariance_matches_min_cov_det(columns, fraction, monkeypatch):
    rows, unseen = tables(300, columns)
    rows[:50] = rows[:50] / 2 + 5
    ours = RobustCovariance(support_fraction=fraction).fit(rows)
    theirs = covariance.MinCovDet(support_fraction=fraction, random_state=0).fit(rows)
    tightest = rows[ours.raw_support_]
    assert len(tightest) == theirs.raw_support_.sum()
    assert log_determinant(tightest) < log_determinant(rows[theirs.raw_support_]) + 0.05

    # Both searches are random. From the same tightest rows on, everything must agree.
    raw = covariance.EmpiricalCovariance().fit(tightest)
    found = raw.location_, raw.covariance_, ours.raw_support_, raw.mahalanobis(rows)
    monkeypatch.setattr(covariance._robust_covariance, "fast_mcd", lambda *_, **__: found)
    assert_allclose(ours.decision_scores_, theirs.fit(rows).dist_, rtol=1e-6)
    assert_allclose(ours.decision_function(unseen), theirs.mahalanobis(unseen), rtol=1e-6)


def test_robust_covariance_watches_flat_directions():
    rows = tables(300, 2)[0]
    common_flag, rare_flag, total = np.arange(300) % 3 == 0, np.zeros(300), rows.sum(axis=1)
    rare_flag[:4], rare_flag[4], total[5] = 1, 1e6, total[5] + 0.1
    scores = RobustCovariance().fit(np.c_[rows, common_flag, rare_flag, total]).decision_scores_
    assert set(range(6)) <= set(np.argsort(-scores)[:10])


def test_the_forest_walks_scikit_learns_trees_to_its_scores():
    rows, unseen = (table.astype(np.float32) for table in tables(300, 4))
    theirs = ensemble.IsolationForest(n_estimators=5, random_state=0).fit(rows)
    ours = IsolationForest(n_estimators=5).fit(rows)
    shape = (5, 511)
    ours.features_, ours.children_ = np.zeros((2, *shape), np.uint32)
    ours.splits_, ours.path_lengths_ = np.full(shape, np.inf), np.zeros(shape)
    for number, tree in enumerate(estimator.tree_ for estimator in theirs.estimators_):
        lengths = ensemble._iforest._average_path_length(tree.n_node_samples)
        lengths += tree.compute_node_depths() - 1
        queue = [0]
        for place, node in enumerate(queue):
            at = (number, place)
            ours.children_[at], ours.path_lengths_[at] = place, lengths[node]
            if tree.children_left[node] > 0:
                ours.children_[at] = len(queue)
                ours.features_[at], ours.splits_[at] = tree.feature[node], tree.threshold[node]
                queue += [tree.children_left[node], tree.children_right[node]]
    assert_allclose(ours.decision_function(unseen), -theirs.score_samples(unseen))


@pytest.mark.parametrize("max_samples", ["auto", 16, 0.9])
def test_the_forest_is_as_near_scikit_learns_as_two_of_those_are(max_samples):
    rows = np.c_[tables(500, 4)[0].round(1), np.ones(500)]
    first, second = (
        -ensemble.IsolationForest(max_samples=max_samples, random_state=seed)
        .fit(rows)
        .score_samples(rows)
        for seed in (0, 1)
    )
    ours = IsolationForest(n_estimators=1000, max_samples=max_samples).fit(rows).decision_scores_
    assert np.abs(ours - (first + second) / 2).mean() < np.abs(first - second).mean()


def test_a_leafs_path_holds_the_splits_that_its_row_took():
    rows = tables(300, 3)[0]
    forest = IsolationForest(n_estimators=4).fit(rows)
    parents = forest.parents_
    for row, leaves in zip(rows[::20], forest.leaves(rows)[::20], strict=True):
        for tree, node in enumerate(leaves):
            assert forest.children_[tree, node] == node
            while (parent := parents[tree, node]) >= 0:
                above = row[forest.features_[tree, parent]] > forest.splits_[tree, parent]
                assert node == forest.children_[tree, parent] + above
                node = parent
            assert node == 0
