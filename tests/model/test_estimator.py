import doctest

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import workbench as wb
from workbench.model import estimator

ROWS = np.random.default_rng(0).normal(size=(200, 3))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(wb.EnsembleDetector())
    assert "check_outliers_train" in {each["check_name"] for each in results}


def test_the_example_in_its_docstring():
    assert doctest.testmod(estimator) == (0, 2)


def test_it_scores_a_mixed_frame_with_partial_labels_as_the_workbench_does():
    bench = wb.Workbench("transactions", time=False)  # the estimator has no history
    frame = bench.table.cells.drop(columns="fraud")
    rows = bench.suggest(15)
    y = pd.Series(None, frame.index, object)
    y[rows] = np.where(bench.table.truth[rows], "anomaly", "normal")
    bench.labels.load(y)
    detector = wb.EnsembleDetector().fit(frame, y)
    np.testing.assert_array_equal(detector.score_samples(frame.iloc[:, ::-1]), -bench.scores)
    assert (detector.predict(frame) == -1).sum() == 50
    assert roc_auc_score(bench.table.truth, -detector.decision_function(frame)) > 0.9
    repeated = detector.score_samples(frame.loc[[3, 3]])
    assert repeated.tolist() == [-bench.scores[3]] * 2


def test_it_works_in_a_pipeline_and_learns_from_labels_there():
    pipeline = make_pipeline(StandardScaler(), wb.EnsembleDetector(["knn"], contamination=0.1))
    assert (pipeline.fit_predict(ROWS) == -1).sum() == 20
    calmest = pipeline.score_samples(ROWS).argmax()
    y = np.where(np.arange(200) == calmest, "anomaly", None)
    assert pipeline.fit(ROWS, y).score_samples(ROWS).argmax() != calmest


def test_a_numeric_truth_does_not_leak_into_the_fit():
    detector = wb.EnsembleDetector(["knn"])
    blind = detector.fit(ROWS).score_samples(ROWS)
    np.testing.assert_array_equal(detector.fit(ROWS, ROWS[:, 0] > 1).score_samples(ROWS), blind)


@pytest.mark.parametrize("y", [["anomalous", None], [1, np.nan], [-1, 0, 1, 0], ["normal", "odd"]])
def test_partial_labels_that_are_not_our_words_are_refused(y):
    with pytest.raises(ValueError, match="'anomaly', 'normal' or None"):
        wb.EnsembleDetector().fit(ROWS, y * (200 // len(y)))
