import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.errors import WorkbenchError


def test_without_exploring_the_queue_is_the_top_of_the_unlabelled_rows(clumps, answer):
    answer(clumps, [0, 45])
    expected = clumps.scores.drop([0, 45]).nlargest(12).index
    assert clumps.suggest(12, explore=0).tolist() == expected.tolist()


def test_exploring_meets_kinds_that_the_likeliest_rows_leave_out(bench):
    bench.labels.mark(bench.suggest(5, explore=0), "anomaly")
    met = [
        set(bench.table.truth_kinds[bench.suggest(15, share)]) - {"normal"} for share in (0, 0.4)
    ]
    assert met[0] < met[1]


def test_every_fifth_card_explores_and_says_so(clumps):
    reasons = []
    for _ in range(10):
        reasons.append(clumps.review.deal().reason)
        clumps.review.answer("normal")
    assert reasons == (["likely"] * 4 + ["unlike"]) * 2


@pytest.mark.parametrize("explore", [0, 0.2, 1])
def test_asking_for_too_many_gives_each_unlabelled_row_once(clumps, explore):
    clumps.labels.mark(range(100, 1200), "normal", source="brush")
    assert sorted(clumps.suggest(500, explore)) == list(range(100))


@pytest.mark.parametrize("arguments", [(-1, 0), (2.5, 0), (5, 1.5), (5, None)])
def test_a_bad_request_is_refused(clumps, arguments):
    with pytest.raises(WorkbenchError):
        clumps.suggest(*arguments)


def test_a_confined_queue_follows_the_selection(clumps):
    clumps.review.confined = True
    for rows in (range(500, 520), range(700, 720)):
        clumps.selection.select(rows)
        assert clumps.review.deal().position in rows
        assert clumps.suggest(10).isin(rows).all()
    clumps.selection.clear()
    assert clumps.review.deal().position < 80


def test_undo_takes_back_skips_and_labels_in_turn(clumps):
    review, rows = clumps.review, []
    for step in (review.skip, lambda: review.answer("anomaly"), review.skip):
        rows.append(review.deal().position)
        step()
    assert len({*rows, review.deal().position}) == 4
    assert rows[0] in wb.Workbench(clumps.project).suggest(50)  # skips are one person's
    for row in reversed(rows):
        review.undo()
        assert review.focus == row
    assert not len(clumps.labels) and not review.can_undo


def test_a_picked_row_comes_up_and_can_be_relabelled(clumps):
    clumps.labels.mark(600, "normal")
    clumps.selection.pick([600])
    assert clumps.review.deal().position == 600
    clumps.review.answer("anomaly", "odd", "second thoughts")
    assert clumps.labels.frame.loc[600, ["label", "kind"]].tolist() == ["anomaly", "odd"]
    assert clumps.review.deal().position != 600


def test_copies_are_one_card_and_one_review():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    frame.loc[[5, 6, 7, 8]] = [20, 20, np.nan]
    frame.loc[8, "c"] = frame["c"].median()  # scores much alike, but is no copy
    bench = wb.Workbench(frame.assign(id=[f"r{n}" for n in range(200)]), progress=False)
    bench.selection.pick([6])
    assert bench.review.answer("anomaly") == 3
    assert sorted(bench.labels.frame.index) == [5, 6, 7]
    assert bench.review.tally().hits.tolist() == [True]


def test_filtering_the_table_deals_a_card_from_the_new_one(clumps):
    clumps.review.skip()
    clumps.review.audit()
    clumps.review.deal()
    clumps.ensemble.set_table(clumps.table.with_options(where="a < -2"))
    assert clumps.review.deal().position == clumps.scores.argmax()
