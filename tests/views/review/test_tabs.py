"""The tabs under the review card."""

import pytest


@pytest.fixture
def screen(browser, clumps):
    return browser.open(browser.serve(lambda: clumps.pane("weights")))


def test_a_weight_being_typed_outlasts_new_labels_and_a_refused_one_goes(screen, clumps):
    field = screen.field("lof-1")
    learnt = field.get_attribute("placeholder")
    field.press_sequentially("4")
    clumps.labels.mark(range(40, 60), "anomaly")
    screen.until(lambda: field.get_attribute("placeholder") != learnt)
    screen.page.keyboard.type("0\n")
    screen.until(lambda: clumps.weights.pins == {"lof-1": 0.4})
    screen.page.mouse.move(*[field.bounding_box()[side] + 5 for side in "xy"])
    screen.page.mouse.wheel(0, 100)

    screen.enter("knn-1", 70)
    screen.page.get_by_text("Unpin another first").wait_for()
    screen.until(lambda: screen.field("knn-1").input_value() == "")
    assert clumps.weights.pins == {"lof-1": 0.4}

    screen.enter("knn-1", 10)
    screen.field("Unpin knn-1").wait_for()
    screen.click("Unpin lof-1")
    screen.until(lambda: field.input_value() == "")
    screen.click_again()  # the other pin has moved under the pointer
    screen.choose("Combination", "Maximum")
    screen.until(lambda: clumps.ranker.settings.combination == "maximum")
    assert clumps.weights.pins == {"knn-1": 0.1}


def test_a_double_click_on_audit_does_not_stop_it(screen, clumps):
    screen.click("Flags")
    screen.click("Audit 30 random rows")
    screen.page.get_by_text("Stop the audit").hover()
    screen.click_again()
    screen.enter("Budget", 2.5)
    screen.page.get_by_text("a whole number of rows").wait_for()
    assert len(clumps.review.auditing) == 30
    screen.until(lambda: screen.field("Budget").input_value() == "")


def test_an_import_shows_conflicts_and_unknown_rows_first(screen, clumps, tmp_path):
    clumps.labels.mark([1, 2], "anomaly", "<q>ring")
    (file := tmp_path / "labels.csv").write_text("row,label\n1,normal\n3,normal\n9999,normal\n")
    screen.click("Import")

    def answer(choice):
        screen.page.get_by_text("Drop a file").wait_for()
        screen.page.locator("input[type=file]").set_input_files(file)
        assert "1\tanomaly, <q>ring\tnormal" in screen.text(".conflicts")
        assert "1 for rows that this table lacks" in screen.text(".import-facts")
        screen.page.get_by_role("button", name=choice).dblclick()
        screen.page.get_by_text("Drop a file").wait_for()
        return clumps.labels.frame["label"].to_dict()

    assert answer("Cancel") == {1: "anomaly", 2: "anomaly"}
    assert answer("keep ours") == {1: "anomaly", 2: "anomaly", 3: "normal"}
    assert answer("replace ours") == {1: "normal", 2: "anomaly", 3: "normal"}
    assert [step.title for step in clumps.history.steps].count("importing labels") == 2
