import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

import workbench as wb
from workbench.errors import WorkbenchError
from workbench.feedback import audit_estimate, budget_threshold
from workbench.state.project import Project


def test_rows_that_tie_at_the_budget_are_flagged_together():
    scores = np.array([5.0, 3, 3, 3, 1])
    counts = [(scores >= budget_threshold(scores, budget)).sum() for budget in (0, 1, 2, 9)]
    assert counts == [0, 1, 4, 5]


def test_a_budget_gives_way_to_the_labels_unless_the_user_set_it(clumps, answer):
    assert clumps.ranker.flags.sum() == 12
    for _ in range(6):
        answer(clumps, clumps.suggest())
    assert clumps.ranker.current().cut_by == "labels"
    assert f1_score(clumps.table.truth, clumps.ranker.flags) > 0.85
    clumps.ranker.set_budget(7)
    assert clumps.ranker.flags.sum() == clumps.score(clumps.table.frame)["flag"].sum() == 7
    with pytest.raises(WorkbenchError, match="whole number"):
        clumps.ranker.set_budget(-1)


def test_a_list_of_known_anomalies_does_not_make_the_table_suspect(clumps):
    clumps.labels.mark(range(40, 65), "anomaly", source="import")
    now = clumps.ranker.current()
    assert now.cut_by == "budget" and clumps.ranker.flags.sum() == 12 + 25
    assert f1_score(clumps.table.truth, now.calibration.chances(now.scores) > 0.5) > 0.85


def test_bulk_labels_are_no_evidence_for_a_cut_off(clumps, answer):
    answer(clumps, range(100), source="brush")
    assert clumps.ranker.current().suggested is None


def test_the_estimate_does_not_carry_the_hit_rate_down_the_ranking(clumps, answer):
    answer(clumps, [45, 0, 1, 2])
    for _ in range(5):
        answer(clumps, clumps.suggest(explore=0))
    clumps.ranker.set_budget(300)
    tally = clumps.review.tally()
    waiting = clumps.ranker.flags.drop(clumps.labels.frame.index)
    really = clumps.table.truth[waiting.index[waiting]].sum()
    assert tally.waiting == waiting.sum() and tally.hit_rate * tally.waiting > 10 * really
    assert tally.expected.low <= really <= tally.expected.high
    assert tally.expected.expected < tally.waiting / 3


@pytest.mark.parametrize("found", [0, 3, 30])
def test_the_audit_range_is_wilsons(found):
    expected = binomtest(found, 30).proportion_ci(0.9, "wilson")
    estimate = audit_estimate(found, 30, 1000)
    np.testing.assert_allclose(estimate, np.multiply([found / 30, *expected], 1000), atol=0.05)


def test_an_audit_counts_anomalies_that_no_score_can_see(clumps):
    hidden = np.random.default_rng(0).random(1200) < 0.2
    review = clumps.review
    review.audit(80)
    while len(review.auditing):
        review.answer("anomaly" if hidden[review.deal().position] else "normal")
    tally = review.tally()
    rest = ~clumps.ranker.flags.drop(clumps.labels.frame.index)
    assert tally.missed.low < hidden[rest.index[rest]].sum() < tally.missed.high
    assert set(clumps.labels.frame["source"]) == {"audit"} and tally.hit_rate is None


def test_the_ensemble_alone_and_other_combinations_are_saved(clumps, answer, tmp_path):
    answer(clumps, range(30, 50))
    clumps.ranker.set_learnt(False)
    np.testing.assert_allclose(clumps.scores, clumps.ensemble.scores @ clumps.weights.values)
    clumps.ranker.set_combination("maximum")
    np.testing.assert_allclose(clumps.scores, clumps.ensemble.scores.max(axis=1))
    clumps.save(tmp_path / "saved.workbench")
    pd.testing.assert_series_equal(wb.load(tmp_path / "saved.workbench").scores, clumps.scores)


def test_new_labels_on_new_rows_add_to_what_was_learnt(clumps, answer):
    answer(clumps, np.arange(0, 80, 2))
    later = wb.Workbench(Project(clumps.project.applied_to(clumps.table.frame.iloc[1::2])))
    flags = later.ranker.flags
    assert flags.equals(clumps.ranker.flags.iloc[1::2])
    later.labels.mark(501, "normal")
    assert f1_score(flags, later.ranker.flags) > 0.9
