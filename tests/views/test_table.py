"""Rows lists what is selected, and finds labels again."""

import pytest

import workbench as wb


def listed(screen):
    cells = screen.page.locator(".row-table tbody td:first-child").all_inner_texts()
    return [int(cell) for cell in cells]


@pytest.fixture
def labelled(clumps):
    ben = wb.Workbench(clumps.project, author="ben")
    ben.labels.mark(500, "anomaly", "skim", note="called the shop")
    clumps.labels.mark([501, 900], "anomaly", "ring")
    clumps.labels.mark(502, "normal", note="a shop's test")
    return clumps


def test_all_anomalies_labels_the_rows_that_a_search_leaves(browser, labelled):
    labelled.labels.mark(range(600, 625), "normal", note="Late", source="brush")
    labelled.labels.mark(1100, "normal", note="late", source="brush")
    labelled.selection.select(range(733))
    screen = browser.show(labelled, wait_for="scatter")
    screen.enter("Search the rows", "late")
    screen.until(lambda: screen.text(".row-table .hint").startswith("25 selected rows"))
    assert screen.text(".selection") == "25 of 1,200 rows"
    screen.click("All anomalies")
    screen.until(lambda: screen.text(".label-counts") == "28 anomalies, 2 normal")


def test_labels_are_sorted_filtered_and_removed(browser, labelled):
    screen = browser.open(browser.serve(lambda: labelled.pane("table")))
    page = screen.page
    page.locator("th", has_text="kind").click()
    screen.until(lambda: listed(screen)[:3] == [501, 900, 500])
    page.locator("th", has_text="kind").click()
    screen.until(lambda: listed(screen)[:3] == [500, 501, 900])
    screen.choose("Filter by label", "Author: ben")
    screen.until(lambda: listed(screen) == [500])
    screen.choose("Filter by label", "Anomalies")
    screen.until(lambda: listed(screen) == [500, 501, 900])

    remove = page.get_by_title("Remove this label")
    remove.first.click()
    screen.until(lambda: listed(screen) == [501, 900, 500])
    screen.click_again()
    assert screen.field("Filter by label").input_value() == "Earlier: Anomalies"

    remove.first.hover()
    page.mouse.down()
    wb.Workbench(labelled.project, author="ben").labels.mark(501, "normal")
    page.mouse.up()
    page.get_by_text("That label changed").wait_for()
    assert sorted(labelled.labels.frame.index) == [501, 502, 900]
