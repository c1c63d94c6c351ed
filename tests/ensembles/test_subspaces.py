from collections import Counter

import numpy as np
import pytest

from tests.ensembles.tables import blob, fitted
from workbench.ensembles.subspaces import draw_subspaces, laplacian_scores, rotation


@pytest.mark.parametrize("method", ["random", "non-redundant"])
@pytest.mark.parametrize("width", [2, 3, 9, 40])
def test_subspaces_leave_columns_out_yet_cover_each_several_times(method, width):
    space = fitted(blob(100, width), "knn").space
    for seed in range(10):
        subspaces = draw_subspaces(space, method, 12, seed)
        assert all(width // 2 <= len(set(each)) == len(each) < width for each in subspaces)
        uses = Counter(column for each in subspaces for column in each)
        assert len(uses) == width and min(uses.values()) >= 3


def test_non_redundant_subspaces_keep_structure_and_seldom_pair_twins():
    frame = blob(400, 8)
    frame["x0"] = np.resize([-1, 1], 400) + 0.05 * frame["x0"]
    frame["x2"] = frame["x1"] + 0.01 * frame["x2"]
    space = fitted(frame, "knn").space
    subspaces = [set(each) for each in draw_subspaces(space, "non-redundant", 50, seed=0)]
    always = set.intersection(*subspaces)
    assert "x0" in always and not always >= {"x1", "x2"}


def test_laplacian_scores_match_their_definition():
    from sklearn.neighbors import kneighbors_graph

    values = blob(40, 3).to_numpy()
    squared = np.square(values[:, None] - values).sum(axis=2)
    linked = kneighbors_graph(values, 5).toarray()
    similarity = np.maximum(linked, linked.T) * np.exp(-squared / squared.mean())
    degree = np.diag(similarity.sum(axis=1))
    centred = values - np.average(values, axis=0, weights=degree.diagonal())
    expected = [f @ (degree - similarity) @ f / (f @ degree @ f) for f in centred.T]
    np.testing.assert_allclose(laplacian_scores(values), expected)


@pytest.mark.parametrize(("width", "directions"), [(1, 1), (2, 2), (4, 3), (9, 4), (100, 7)])
def test_rotations_are_orthonormal_with_the_papers_number_of_directions(width, directions):
    basis = rotation(width, seed=0)
    np.testing.assert_allclose(basis.T @ basis, np.eye(directions), atol=1e-12)


def test_each_rotated_component_has_its_own_directions():
    members = fitted(blob(100, 9)).with_bagging("rotated").model.members
    assert len({member.subspace for member in members}) == 12
    assert {member.detector.n_features_in_ for member in members} == {4}
