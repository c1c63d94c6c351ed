import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import workbench as wb
from workbench.feedback import Correction, Judgements
from workbench.feedback.embedding import REACH
from workbench.feedback.relevance import ANCHOR_ROUNDS
from workbench.state.project import Project
from workbench.state.snapshot import Snapshot

HARMLESS, FRAUDS = np.arange(40), np.arange(40, 80)


def precision(bench):
    unlabelled = ~bench.table.frame.index.isin(bench.labels.frame.index)
    return average_precision_score(bench.table.truth[unlabelled], bench.scores[unlabelled])


def test_without_labels_the_scores_are_the_weighted_ensemble(clumps):
    np.testing.assert_allclose(clumps.scores, clumps.ensemble.scores @ clumps.weights.values)


def test_one_anomaly_lifts_its_like(clumps):
    before = precision(clumps)
    clumps.labels.mark(FRAUDS[0], "anomaly")
    assert before < 0.5 and precision(clumps) > 0.85


def test_normal_labels_alone_move_the_queue_elsewhere(clumps):
    first = clumps.suggest(5, explore=0)
    assert first.isin(HARMLESS).all()
    clumps.labels.mark(first, "normal")
    assert clumps.suggest(10, explore=0).isin(HARMLESS).sum() <= 2


@pytest.mark.parametrize(("row", "label"), [(50, "normal"), (0, "anomaly")])
def test_one_label_does_not_bury_clear_outliers_of_other_kinds(row, label):
    values = np.random.default_rng(0).normal(size=(300, 4))
    values[:6] = 8 * np.vstack([np.eye(4), -np.eye(4)[:2]])
    values[5, 1] = -999_999
    bench = wb.Workbench(values, progress=False)
    bench.labels.mark(row, label)
    assert set(bench.scores.nlargest(8).index) >= set(range(6))


def test_one_wrong_label_in_ten_is_survived(clumps, answer):
    told = clumps.table.truth.copy()
    rows = np.concatenate([HARMLESS[:15], FRAUDS[:15], np.arange(100, 120)])
    told[rows[::10]] ^= True
    answer(clumps, rows, told)
    assert precision(clumps) > 0.95


def test_wrong_labels_among_thousands_are_outvoted(bench, answer):
    told = bench.table.truth ^ (np.random.default_rng(0).random(5000) < 0.1)
    answer(bench, np.arange(4000), told, source="import")
    assert precision(bench) > 0.85


def test_scores_depend_on_the_set_of_labels_alone(clumps, answer, monkeypatch):
    rows = np.random.default_rng(1).choice(200, 40, replace=False)
    answer(clumps, rows)
    expected = clumps.scores
    monkeypatch.setenv("WORKBENCH_THREADS", "3")
    other = wb.Workbench(Project(Snapshot(clumps.ensemble.fit)))
    for some in np.split(rows[::-1], 4):
        answer(other, some)
        other.suggest()
    other.labels.mark(500, "anomaly")
    assert not other.scores.equals(expected)
    other.labels.undo()
    pd.testing.assert_series_equal(other.scores, expected, check_exact=True)


def test_a_stored_correction_scores_a_row_the_same_in_any_batch(bench, answer):
    answer(bench, bench.suggest(30))
    now = bench.ranker.current()
    correction = Correction.deserialise(now.correction.serialise())
    for rows in (np.arange(5000), np.array([17]), np.arange(3, 4000, 97), np.arange(0)):
        scores = correction.apply(now.fit.space.take(rows), now.fit.scores[rows], now.base[rows])
        np.testing.assert_array_equal(scores, now.scores[rows])


def test_the_kernel_matches_its_formula(bench):
    learner = bench.ranker.current().learner
    points, mismatch = learner.place(np.arange(30)), learner.embedding.mismatch
    at, codes = points.coordinates.T.astype(float), points.codes.T
    squares = np.square(at[:, None] - at).sum(axis=2) + mismatch * (codes[:, None] != codes).sum(2)
    sizes = np.square(at).sum(axis=1) + 0.25 + mismatch * codes.shape[1] / 4
    expected = (1 + np.sqrt(squares / (sizes[:, None] + sizes)) / REACH) ** -2
    np.testing.assert_allclose(learner.embedding.similarity(points, points), expected, rtol=1e-5)


def test_a_held_out_score_is_the_score_without_that_label(clumps, answer):
    rows = np.array([0, 1, 2, 41, 42, 43, 300])
    answer(clumps, rows)
    now = clumps.ranker.current()
    others = Judgements.of(rows[:-1], clumps.table.truth[rows[:-1]])
    without = now.learner.learn(now.base, others).scores[300]
    assert now.relevance.held_out(rows)[-1] == pytest.approx(without, abs=1e-3)
    assert now.scores[300] != pytest.approx(without, abs=1e-3)


def test_a_row_far_out_of_range_stays_on_top_though_outliers_were_called_normal(clumps, answer):
    answer(clumps, np.arange(0, 80, 2))
    new = pd.DataFrame({"a": [9.0, 1e9], "b": [9.0, 1e9], "c": 0.0, "d": 0.0})
    scored = clumps.score(new)
    assert scored["flag"].tolist() == [False, True]
    assert scored["score"][1] > clumps.scores.max()


def test_levels_that_are_equally_common_are_told_apart(answer):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=600), "shop": np.resize(list("pqrstu"), 600)})
    bench, truth = wb.Workbench(frame, progress=False), (frame["shop"] == "r").to_numpy()
    answer(bench, np.arange(24), truth)
    assert roc_auc_score(truth[24:], bench.scores[24:]) > 0.9


def test_a_small_brush_is_not_drowned_by_a_huge_one(bench):
    kinds = bench.table.truth_kinds
    cloned = kinds.index[kinds == "cloned card"]
    bench.labels.mark(kinds.index[kinds == "normal"], "normal", source="brush")
    bench.labels.mark(cloned[:4], "anomaly", source="brush")
    assert len(bench.ranker.current().correction.pulls) <= sum(ANCHOR_ROUNDS) + 100
    assert bench.suggest(10, explore=0).isin(cloned).all()


def test_a_tiny_table_can_be_labelled_to_the_end():
    bench = wb.Workbench(np.random.default_rng(0).normal(size=(6, 2)), progress=False)
    for turn in range(6):
        bench.labels.mark(bench.suggest(1, explore=0.5), "anomaly" if turn % 3 else "normal")
        assert np.isfinite(bench.scores).all() and bench.ranker.flags.any()
    assert bench.suggest().empty and bench.review.deal() is None
