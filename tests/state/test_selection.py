import gc
import weakref

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.feedback import highest
from workbench.rules import Condition
from workbench.state.rows import positions_of
from workbench.state.selection import COMPONENTS, PICK


def test_clauses_intersect_and_each_owner_can_leave_its_own_out(bench):
    frame, selection = bench.table.frame, bench.selection
    assert selection.rows.empty and selection.mask() is None
    selection.brush("scatter", np.arange(len(frame)) < 1000)
    selection.where("axes", [Condition("amount", ">", 100.0)])
    assert selection.rows.equals(frame.iloc[:1000].query("amount > 100").index)
    assert selection.mask("scatter").tolist() == (frame["amount"] > 100).tolist()
    selection.clear("axes")
    assert len(selection.rows) == 1000


def test_components_select_their_top_rows_among_the_brushed(bench):
    scores, chosen = bench.ensemble.scores, list(bench.ensemble.scores.columns[[0, 5]])
    bench.selection.select(range(2000, 3000))
    bench.selection.select_components(chosen)
    tops = {row for id in chosen for row in scores[id].iloc[2000:3000].nlargest(20).index}
    assert set(bench.selection.rows) == tops
    assert bench.selection.mask(COMPONENTS).sum() == 1000


def test_a_picked_row_gives_way_to_the_next_brush(bench):
    bench.selection.select([1, 2, 3])
    bench.selection.pick([2])
    assert bench.selection.rows.tolist() == [2] and bench.selection.mask(PICK).sum() == 3
    bench.selection.brush("scatter", np.arange(5000) != 2)
    assert bench.selection.rows.tolist() == [1, 3]


def test_a_selection_is_personal_and_leaves_the_model_alone(bench):
    other, scores = wb.Workbench(bench.project), bench.scores
    bench.selection.select([1, 2])
    assert other.selection.rows.empty
    pd.testing.assert_series_equal(bench.scores, scores)


def test_the_project_does_not_keep_a_dropped_handle_alive(bench):
    other = wb.Workbench(bench.project)
    parts = [weakref.ref(other.selection), weakref.ref(other.labels)]
    del other
    gc.collect()
    assert [part() for part in parts] == [None, None]
    bench.labels.mark(0, "normal")


@pytest.mark.parametrize("seed", range(5))
def test_highest_agrees_with_a_stable_sort(seed):
    random = np.random.default_rng(seed)
    scores = random.normal(size=30_000).round(seed)  # coarse rounding makes ties
    mask = random.random(len(scores)) < 0.3
    for count in (0, 1, 20, 40_000):
        expected = pd.Series(scores)[mask].sort_values(ascending=False, kind="stable").index[:count]
        assert highest(scores, count, mask).tolist() == expected.tolist()


def test_rows_are_named_as_in_loc():
    index = pd.Index(["b", "a", "c"])
    assert positions_of(index, "a").tolist() == [1]
    assert positions_of(index, iter(["c", "b", "c"])).tolist() == [2, 0]
    assert positions_of(index, pd.Series([True, False, False], ["c", "b", "a"])).tolist() == [2]
    assert positions_of(index, []).tolist() == []
    pairs = pd.MultiIndex.from_tuples([("x", 1), ("x", 2)])
    assert positions_of(pairs, ("x", 2)).tolist() == [1]
    with pytest.raises(KeyError, match="Row 0 is not in this table"):
        positions_of(index, 0)
