"""The header's buttons act once, on what was on screen."""

import pytest


@pytest.fixture
def screen(browser, clumps):
    clumps.selection.select(range(100))
    return browser.show(clumps, wait_for="scatter")


def test_a_selection_is_labelled_once_and_undone_once(screen, clumps):
    clumps.weights.pin("lof-1", 0.3)
    screen.click("All normal")
    screen.until(lambda: screen.text(".label-counts") == "0 anomalies, 100 normal")
    screen.click_again()
    undo = screen.page.locator(".header button", has_text="Undo")
    undo.click()
    screen.until(lambda: screen.text(".label-counts") == "0 anomalies, 0 normal")
    screen.click_again()

    screen.field("Kind of all").fill("ring")
    screen.page.get_by_text("All anomalies").evaluate("all => { all.click(); all.click() }")
    screen.until(lambda: screen.text(".label-counts") == "100 anomalies, 0 normal")
    assert [step.title for step in clumps.history.steps] == ["pinning a weight", "labelling"]
    undo.click()
    screen.until(lambda: undo.get_attribute("title") == "Take back pinning a weight")
    clumps.weights.pin("lof-1", 0.5)  # another step of the same name
    screen.until(lambda: screen.field("lof-1").input_value() == "50")
    undo.click()
    screen.until(lambda: clumps.weights.pins == {"lof-1": 0.3})


def test_a_late_click_labels_no_other_selection_and_undoes_no_other_step(screen, clumps):
    def click_across(text, change):
        screen.page.locator(".header button:enabled", has_text=text).hover()
        screen.page.mouse.down()
        change()
        screen.page.mouse.up()

    click_across("All normal", lambda: clumps.selection.select(range(700)))
    screen.page.get_by_text("The selection changed").wait_for()
    assert not len(clumps.labels)

    clumps.labels.mark(1, "normal")
    click_across("Undo", lambda: clumps.labels.mark(2, "normal"))
    screen.page.get_by_text("nothing was taken back").wait_for()
    assert len(clumps.labels) == 2


def test_menus_leave_the_keys_to_the_review_card(screen, clumps):
    downloads = []
    screen.page.on("download", lambda download: downloads.append(download.suggested_filename))
    screen.choose_command("Download", "Labels")
    screen.until(lambda: downloads)
    screen.page.keyboard.press("s")
    screen.until(lambda: len(clumps.review.skipped))
    assert len(downloads) == 1

    screen.field("Combination").click()
    screen.page.keyboard.press("ArrowDown")
    screen.page.keyboard.press("Enter")
    screen.until(lambda: clumps.ranker.settings.combination == "mean")
    screen.page.keyboard.press("u")
    screen.until(lambda: not len(clumps.review.skipped))
