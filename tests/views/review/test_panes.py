import pytest


def test_reviewing_on_explore(clumps, browser, tmp_path):
    screen = browser.show(clumps, size=(1366, 768))
    page, labels = screen.page, clumps.labels

    def shown_row():
        def caught_up():
            return screen.text(".review-card h3") == f"Row {clumps.review.focus}"

        screen.until(caught_up)
        page.locator(".answers [aria-disabled=false]").first.wait_for()
        return clumps.review.focus

    first = shown_row()
    assert first == clumps.scores.idxmax()
    assert screen.text(".evidence td") == clumps.explain(first).index[0]
    assert "fraud" not in screen.text(".evidence")

    page.keyboard.press("k")
    page.keyboard.type("<b>ring</b>")
    page.locator(".review-card [name=note]").press_sequentially("an aside")  # a, n and s are text
    screen.click("Anomaly")
    screen.until(lambda: len(labels) == 1)
    assert labels.frame.loc[first, ["kind", "note"]].tolist() == ["<b>ring</b>", "an aside"]
    second = shown_row()
    assert "<b>ring</b>" in screen.text(".evidence thead")
    assert page.locator(".review-card [name=kind]").input_value() == ""

    page.keyboard.press("n")
    screen.until(lambda: len(labels) == 2)
    third = shown_row()
    assert screen.text(".hit-rate .hint") == "1 of last 2 were anomalies"
    page.keyboard.press("s")
    screen.until(lambda: clumps.review.skipped.tolist() == [third] and shown_row() != third)
    for row in (third, second):
        page.keyboard.press("u")
        screen.until(lambda row=row: shown_row() == row)
    assert labels.frame.index.tolist() == [first]

    clumps.selection.select(range(500, 600))
    screen.click("In selection")
    screen.until(lambda: 500 <= shown_row() < 600)

    screen.enter("lof-1", 40)
    screen.until(lambda: clumps.weights.values["lof-1"] == pytest.approx(0.4))
    screen.click("Reset")
    screen.until(lambda: not clumps.weights.pins)
    screen.click("History")
    screen.until(lambda: page.locator(".history polygon").count() == 6)

    screen.click("Flags")
    page.locator(".waiting").wait_for()
    screen.enter("Budget", 33)
    screen.until(lambda: "33 rows flagged" in screen.text(".flagged"))
    screen.click("Audit 30 random rows")
    screen.until(lambda: screen.text(".badge") == "Random audit")
    screen.click("Normal")
    screen.until(lambda: "The audit found 0 in 1 row" in screen.text(".missed"))

    screen.click("Import")
    (tmp_path / "labels.csv").write_text("row,label\n44,anomaly\n")
    page.locator("input[type=file]").set_input_files(tmp_path / "labels.csv")
    screen.until(lambda: 44 in labels.frame.index)
    page.get_by_label("Column", exact=True).select_option(label="fraud")
    screen.click("Import column")
    screen.click("Import, replace ours")
    screen.until(lambda: len(labels) == 1200)
    screen.until(lambda: "is left to review" in screen.text(".review-card .centred"))
