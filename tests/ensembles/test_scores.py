"""Normalising, combining and health."""

import numpy as np
import pandas as pd
import pytest

from tests.ensembles.tables import blob, fitted, with_outliers
from workbench.ensembles import NORMALISERS, Component, combine, detector_scores
from workbench.ensembles.normalise import Normaliser
from workbench.errors import WorkbenchError

RANDOM = np.random.default_rng(0)
SHAPES = {
    "normal": RANDOM.normal(size=5000),
    "heavy tail": RANDOM.pareto(0.7, 5000),
    "mostly tied": np.r_[np.zeros(4990), RANDOM.random(10)],
    "constant": np.ones(50),
}


@pytest.mark.parametrize("method", NORMALISERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_normalisers_rise_strictly_within_and_past_the_fitted_range(method, shape):
    raw = SHAPES[shape].astype(np.float32)
    beyond = np.abs(raw).max() * np.array([-10, -2, 2, 10, 1e6], np.float32)
    probes = np.unique(np.r_[np.sort(raw)[:: len(raw) // 50], raw.max(), beyond])
    scores = Normaliser.fit(method, raw)(probes)
    assert np.isfinite(scores).all() and (np.diff(scores) > 0).all()


def test_normalisers_by_hand():
    raw = np.array([4, 0, 1, 1, 10], np.float32)
    np.testing.assert_allclose(Normaliser.fit("minmax", raw)(raw), [0.4, 0, 0.1, 0.1, 1])
    np.testing.assert_allclose(Normaliser.fit("rank", raw)(raw), [0.75, 0, 0.375, 0.375, 1])


def test_one_extreme_row_barely_moves_robust_scores():
    raw = SHAPES["normal"].astype(np.float32)
    scores = Normaliser.fit("robust", raw)(raw)
    np.testing.assert_allclose(np.quantile(scores, [0.5, 0.99]), [0, 1], atol=0.01)
    spoilt = Normaliser.fit("robust", np.append(raw, np.float32(1e30)))(raw)
    np.testing.assert_allclose(spoilt, scores, atol=0.1)


@pytest.mark.parametrize(
    ("method", "expected"), [("weighted", [1.5, 3]), ("mean", [2, 2]), ("maximum", [3, 4])]
)
def test_combinations_by_hand(method, expected):
    scores = np.array([[1, 3, 9], [4, 0, 9]], np.float32)
    assert combine(scores, [3, 1, 0], method).tolist() == expected


@pytest.mark.parametrize("weights", [[1], [0, 0], [-1, 2], [np.nan, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(WorkbenchError, match="weight"):
        combine(np.ones((3, 2)), weights)


def test_a_detectors_score_is_the_mean_of_its_components():
    fit = fitted(blob(), "lof", "knn", Component(detector="lof", columns=("x0",)))
    names, scores = detector_scores(fit)
    assert names == ("lof", "knn")
    np.testing.assert_allclose(scores[:, 0], fit.scores[:, [0, 2]].mean(axis=1), atol=1e-6)


@pytest.mark.parametrize(
    ("component", "problem"),
    [
        (pd.Series(np.ones(300)), "Every row has the same score"),
        (pd.Series(np.arange(300) < 6), "Nearly all scores tie: 98%"),
        (pd.Series(np.r_[1e12, np.arange(299)]), "blown up"),
        (Component(params={"n_neighbors": 500}), "clamped to 299: it has only 300 rows"),
        (Component(detector="lof", columns=("dice",)), "only 6 distinct rows"),
    ],
)
def test_a_degenerate_component_says_why_and_gets_no_weight(component, problem):
    fit = fitted(blob().assign(dice=np.arange(300) % 6 / 2), "knn", component)
    assert [health.degenerate for health in fit.health] == [False, True]
    assert problem in fit.health[1].problems[0] and any(problem in note for note in fit.notes)
    assert fit.prior.tolist() == [1, 0]


def test_ties_between_equal_rows_are_healthy():
    frame = blob(1000)
    frame.iloc[40:] = 0.0
    assert not fitted(frame, "knn").health[0].degenerate


def test_weights_are_kept_if_every_component_is_degenerate():
    assert fitted(blob(6), "knn", "lof").prior.tolist() == [0.5, 0.5]


def test_stability_tells_a_steady_component_from_an_erratic_one():
    erratic = Component(detector="lof", params={"n_neighbors": 2}, reference_rows=200)
    fit = fitted(with_outliers(2000), "knn", erratic, pd.Series(np.arange(2000)))
    steady, shaky, given = (health.stability for health in fit.health)
    assert steady > 0.8 and shaky < 0.5 and np.isnan(given)
