"""Derived columns in the app: the Data page's Context pane, and the panes that show them."""

import numpy as np
import pandas as pd
import pytest

from tests.context.tables import fitted, orders, purchases
from workbench.views.axes import axis_for
from workbench.views.describe.condition_line import ConditionLine
from workbench.views.link import Link
from workbench.views.review.evidence import evidence
from workbench.views.table import RowTable

HOSTILE = "<img src=x onerror='throw 1'>"
AGAINST = "spent for its buyer_id"


def test_the_context_is_changed_on_the_data_page_and_the_labels_stay(browser):
    bench = fitted(purchases(600), components=["knn"])
    bench.labels.mark([7], "anomaly")
    screen = browser.show(bench, "Data", size=(1366, 768))
    page = screen.page

    def press(title):
        page.get_by_title(title, exact=True).dblclick()

    page.get_by_text("spent, as a multiple of the usual for its buyer_id").wait_for()
    assert "automatic (when)" in screen.field("Time").inner_text()
    assert not page.get_by_text("(usual)").count()
    press(f"Switch off: {AGAINST}")
    screen.until(lambda: AGAINST not in bench.context)
    press(f"Switch on: {AGAINST}")
    page.get_by_title(f"Switch off: {AGAINST}").wait_for()
    assert AGAINST in bench.context

    screen.field("Name of the new column").fill(HOSTILE)
    screen.enter("Formula", "spemt * 2")
    page.get_by_text("Did you mean 'spent'?").wait_for()
    screen.field("Formula").fill("spent * 2")
    screen.click("Add column")
    page.get_by_role("cell", name="Your formula").wait_for()
    assert bench.context[HOSTILE].equals(2 * bench.table.frame["spent"])
    press(f"Remove: {HOSTILE}")
    page.get_by_role("cell", name="Your formula").wait_for(state="detached")

    screen.click("shop_id ×")
    page.get_by_role("button", name="shop_id ×").wait_for(state="detached")
    assert not any("shop_id" in name for name in bench.context)
    screen.choose("Entity to add", "shop_id")
    page.get_by_role("button", name="shop_id ×").wait_for()
    assert any("shop_id" in name for name in bench.context)

    screen.choose("Time", "no time")
    screen.until(lambda: not any("since" in name for name in bench.context))
    assert bench.labels.frame["label"].to_dict() == {7: "anomaly"}


def test_the_card_and_rows_show_an_unreadable_cell_as_it_was_typed_and_no_details():
    frame = orders().astype({"fee": str})
    frame.loc[5, "fee"], frame.loc[6, "fee"] = "l2.5O", ""
    bench = fitted(frame)
    link = Link(bench)
    card, blank = (evidence(link.ranking, bench.labels.judgements, row) for row in (5, 6))
    rows = RowTable(link)._grid(np.array([5, 6]))
    assert "which is no number" in card
    assert ">l2.5O</td>" in card
    assert ">l2.5O</td>" in rows
    assert ">missing</i>" in blank
    assert "odd cell" in rows
    assert "(detail)" not in card + rows


def test_the_rule_editor_offers_entities_and_derived_columns_but_no_details():
    bench = fitted(purchases(600), components=["knn"])
    line = ConditionLine(Link(bench), None, print, print)
    assert set(line.layout[0].options) == {*purchases(), *bench.context}


@pytest.mark.parametrize("gap", [1.0, np.nan])
def test_an_axis_of_counts_has_whole_ticks(gap):
    counts = pd.Series([1.0] * 95 + [2.0] * 4 + [10.0, gap])
    assert [text for _, text in axis_for("rows", counts).ticks()] == ["1", "2", "10"]
