"""Fast, doubled and late gestures on the review card label only rows that were seen."""

import threading
from contextlib import contextmanager

import pytest

import workbench as wb


class Reviewer:
    """A browser tab with the review card alone."""

    def __init__(self, browser, project, author):
        self.bench = wb.Workbench(project, author=author)
        self.screen = browser.open(browser.serve(self._pane))
        self.page, self.keys = self.screen.page, self.screen.page.keyboard
        self.kind, self.note = map(self.screen.field, ("Kind of this row", "Note"))

    def _pane(self):
        self.pane = self.bench.pane("review")
        return self.pane

    def row(self, after=None):
        """Wait until a card other than `after` has been up for long enough to answer."""

        def caught_up():
            focus = self.bench.review.focus
            return focus != after and self.screen.text("h3") == f"Row {focus}"

        self.screen.until(caught_up)
        self.page.locator(".answers [aria-disabled=false]").first.wait_for()
        return self.bench.review.focus

    @contextmanager
    def server_busy(self):
        begun, done = threading.Event(), threading.Event()
        self.pane.tab.soon(lambda: (begun.set(), done.wait(60)))
        assert begun.wait(60)
        try:
            yield
        finally:
            done.set()

    def labels(self, field="label"):
        return self.bench.labels.frame[field].fillna("").to_dict()


@pytest.fixture
def ana(browser, clumps):
    return Reviewer(browser, clumps.project, "ana")


def test_one_person_types_on_while_another_answers_their_row(ana, browser, clumps):
    hers = ana.row()
    ben = Reviewer(browser, clumps.project, "ben")
    his = ben.row()
    assert his != hers

    ana.note.press_sequentially("an un")
    ben.keys.press("n")
    ben.row(after=his)
    ben.bench.selection.select([hers])
    ben.screen.until(lambda: ben.row() == hers)
    ben.kind.fill("ring")
    ben.screen.click("Anomaly")
    assert "ben labelled this row anomaly (ring)" in ana.screen.text(".answered")
    ana.keys.type("usual sum")

    assert (ana.row(), ana.note.input_value()) == (hers, "an unusual sum")
    assert ana.labels("author") == {his: "ben", hers: "ben"}
    ana.screen.click("Anomaly")
    ana.row(after=hers)
    assert ana.labels("note") == {his: "", hers: "an unusual sum"}
    assert ana.labels("kind")[hers] == "ring"


def test_typing_straight_after_an_answer_is_text_for_the_next_row(ana):
    first = ana.row()
    ana.kind.fill("old")
    ana.keys.press("Enter")
    with ana.server_busy():
        ana.keys.type("aksun")
    second = ana.row(after=first)
    ana.keys.type(" and sand")
    assert ana.kind.input_value() == "sun and sand"
    ana.keys.press("Enter")
    ana.keys.press("a")
    ana.row(after=second)
    assert ana.labels("kind") == {first: "old", second: "sun and sand"}


def test_repeated_held_and_doubled_answers_count_once_and_say_so(ana):
    first = ana.row()
    with ana.server_busy():
        ana.keys.type("nna")
        assert "Too soon" in ana.screen.text("[role=alert]")
    second = ana.row(after=first)

    ana.keys.down("n")
    third = ana.row(after=second)
    ana.keys.down("n")  # the key is still held, and repeats
    ana.keys.up("n")

    ana.screen.click("Normal")
    fourth = ana.row(after=third)
    ana.screen.click_again()

    # A key in the very moment that the next row appears.
    ana.page.locator(".answers").evaluate(
        """answers => new MutationObserver((_, observer) => {
            observer.disconnect();
            answers.querySelector('[value=anomaly]').click();
        }).observe(answers.getRootNode().querySelector('datalist'), {childList: true})"""
    )
    ana.keys.press("s")
    fifth = ana.row(after=fourth)
    ana.keys.press("s")
    ana.row(after=fifth)
    assert ana.labels() == dict.fromkeys([first, second, third], "normal")
    assert ana.bench.review.skipped.tolist() == [fourth, fifth]


def test_a_late_answer_labels_no_other_row_and_its_note_is_kept(ana):
    first = ana.row()
    ana.note.fill("half a thought")
    ana.page.get_by_label("Anomaly").hover()
    ana.page.mouse.down()
    ana.bench.selection.select([700])
    ana.row(after=first)
    ana.page.mouse.up()
    assert ana.note.input_value() == ""
    with ana.server_busy():
        ana.bench.selection.select([first])
        ana.keys.press("a")
    ana.page.get_by_text("The card changed as you answered").wait_for()
    assert (ana.row(), ana.note.input_value(), ana.labels()) == (first, "half a thought", {})


def test_a_labelled_row_opens_with_its_text_and_a_refused_answer_keeps_what_was_typed(ana):
    first = ana.row()
    ana.bench.labels.mark(700, "anomaly", "ring", note="seen twice")
    ana.bench.selection.select([700])
    ana.row(after=first)
    assert (ana.kind.input_value(), ana.note.input_value()) == ("ring", "seen twice")
    ana.keys.press("a")
    second = ana.row(after=700)
    assert (ana.labels("kind"), ana.labels("note")) == ({700: "ring"}, {700: "seen twice"})

    ana.kind.fill("normal")
    ana.note.fill("mine")
    ana.screen.click("Anomaly")
    ana.page.get_by_text("cannot be called 'normal'").wait_for()
    assert (ana.row(), ana.note.input_value()) == (second, "mine")


def test_two_quick_undos_take_back_the_last_two_answers(ana):
    rows = [ana.row()]
    for key in "asn":
        ana.keys.press(key)
        rows.append(ana.row(after=rows[-1]))
    with ana.server_busy():
        ana.keys.type("uu")
    ana.screen.until(lambda: ana.row() == rows[1])
    assert ana.labels() == {rows[0]: "anomaly"}
    assert not len(ana.bench.review.skipped)


def test_the_badge_follows_a_bulk_label(ana):
    first = ana.row()
    assert ana.screen.text(".badge") == "Highest score left"
    ana.bench.labels.mark([row for row in range(40) if row != first], "normal", source="brush")
    ana.bench.labels.mark(range(40, 60), "anomaly", source="brush")
    assert ana.bench.scores.drop(list(ana.labels())).idxmax() != first
    ana.screen.until(lambda: ana.screen.text(".badge") == "Was highest left")


def test_typing_survives_a_colleague_replacing_the_table(ana, clumps):
    first = ana.row()
    ana.note.press_sequentially("so")
    field = ana.note.element_handle()
    ana.page.clock.set_fixed_time(0)  # however slow the refit, the typist has not paused
    clumps.ensemble.set_table(clumps.table.with_options(ignore=["d"]))
    ana.screen.until(lambda: not field.evaluate("field => field.isConnected"))
    ana.row()
    ana.keys.type("an")
    ana.bench.selection.select([first])
    ana.screen.until(lambda: ana.row() == first and ana.note.input_value() == "so")
    assert ana.labels() == {}
