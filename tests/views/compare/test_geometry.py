import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from workbench.ensembles import BUILT_IN, agreement
from workbench.errors import WorkbenchError
from workbench.views.compare import parameters
from workbench.views.compare.comparison import ranks_of
from workbench.views.glyph_matrix import geometry


def random_scores(count, seed=0):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(200, count)) * rng.uniform(0.1, 3, count)
    return (rng.normal(size=(200, 1)) + noise).astype(np.float32)


def test_ranks_run_from_the_highest_score_and_ties_go_to_the_earlier_row():
    scores = np.append(random_scores(1).round(1), np.float32([0.0, -0.0, 0.0, -1e30, 1e30]))
    assert ranks_of(scores).tolist() == (rankdata(-scores, "ordinal") - 1).tolist()


def test_similarity_is_of_distances_scaled_by_their_median():
    scores = random_scores(7)
    distances = pdist(np.arcsinh(scores.T))
    expected = 1 / (1 + squareform(distances) / np.median(distances))
    np.testing.assert_allclose(geometry.similarities(scores), expected, atol=1e-6)


def test_the_least_similar_take_the_corners_and_the_rest_lie_by_similarity():
    similarity = np.array(
        [[1, 0.6, 0.5, 0.4], [0.6, 1, 0.1, 0.1], [0.5, 0.1, 1, 0.1], [0.4, 0.1, 0.1, 1]]
    )
    corners, shares = geometry.barycentric(similarity)
    assert corners.tolist() == [3, 2, 1]
    np.testing.assert_allclose(shares[0], np.array([0.4, 0.5, 0.6]) / 1.5)
    np.testing.assert_array_equal(shares[corners], np.eye(3))


@pytest.mark.parametrize("count", [1, 2, 3, 4, 6, 12, 36])
@pytest.mark.parametrize("alike", [False, True])
def test_the_global_view_stays_above_the_diagonal_and_hides_nothing(count, alike):
    scores = random_scores(count)
    if alike:
        scores[:] = scores[:, :1]
    places, radii, _ = geometry.overview(geometry.similarities(scores), agreement(scores))
    assert ((places.real + places.imag) / np.sqrt(2) > radii + 0.42).all()
    apart = np.abs(places[:, None] - places) + count * np.eye(count)
    assert (apart > 0.7 * (radii[:, None] + radii)).all()


def test_only_healthy_pairs_are_recommended():
    tau = np.array([[1, 0.9, 0.2, 0], [0.9, 1, 0.5, 0], [0.2, 0.5, 1, 0], [0, 0, 0, 1]])
    assert geometry.recommended(tau, np.array([True, True, True, False])) == [(0, 2), (0, 1)]
    assert geometry.recommended(tau, np.array([False, True, True, False])) == [(1, 2)]
    assert geometry.recommended(tau, np.array([True, False, False, False])) == []


@pytest.mark.parametrize("info", BUILT_IN.values(), ids=BUILT_IN)
def test_a_node_can_reach_both_ends_of_its_range_and_no_further(info):
    stops = parameters.stops(info)
    assert (min(stops), max(stops)) == (info.low, info.high)
    np.testing.assert_allclose(parameters.along(info, [stops[0], stops[-1]]), [0, 1])


def test_typed_parameters_are_literals():
    assert parameters.typed_params("k=3, method='mean'") == {"k": 3, "method": "mean"}
    assert parameters.typed_params("") == {}
    for text in ("3", "k=", "k=len('a')", "k=1)(j=2", "**{'k': 1}", "k=mean"):
        with pytest.raises(WorkbenchError, match="Parameters read like"):
            parameters.typed_params(text)
