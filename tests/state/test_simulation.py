import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import workbench as wb
from workbench.errors import WorkbenchError
from workbench.feedback import curves
from workbench.state.simulation import simulate


def test_areas_match_scikit_learn_with_ties():
    random = np.random.default_rng(0)
    truth = random.random(3000) < 0.1
    scores = (random.normal(size=3000) + truth).round(2)
    found = curves(scores, truth)
    assert found.roc_auc == pytest.approx(roc_auc_score(truth, scores))
    assert found.average_precision == pytest.approx(average_precision_score(truth, scores))
    assert np.trapezoid(found.recall, found.false_alarms) == pytest.approx(found.roc_auc, abs=1e-3)


def test_a_simulation_is_the_loop_that_a_person_would_go_through(clumps, answer):
    clumps.labels.mark(900, "anomaly")
    result = simulate(clumps, reviews=32)
    assert clumps.labels.frame.index.tolist() == [900]
    clumps.labels.undo()
    by_hand = []
    for count in (5, 5, 5, 5, 5, 5, 2):
        by_hand.extend(rows := clumps.suggest(count))
        answer(clumps, rows)
    assert result.reviewed.index.tolist() == by_hand
    found = result.found.iloc[-1]
    assert found["queue"] == clumps.table.truth[by_hand].sum() > found["without learning"] + 10
    assert f"32 reviews found {found['queue']:.0f} of the 40 anomalies." in result.to_text()


def test_the_truth_reaches_scores_only_as_labels(clumps, answer):
    blind = wb.Workbench(clumps.table.frame.drop(columns="fraud"), progress=False)
    for bench in (clumps, blind):
        answer(bench, bench.suggest(10), clumps.table.truth)
    pd.testing.assert_series_equal(blind.scores, clumps.scores, check_exact=True)
    with pytest.raises(WorkbenchError, match="no truth column"):
        simulate(blind)


def test_the_demo_shows_all_its_kinds_in_sixty_reviews(bench):
    result = simulate(bench, reviews=60)
    assert result.kinds_met == result.kinds == 4
