"""Doubled, late and refused gestures on Compare, and its pins."""

import threading
from contextlib import contextmanager

import numpy as np
import pytest

import workbench as wb
from tests.views.compare.reading import each, inside, listed
from workbench.ensembles import Fit
from workbench.errors import WorkbenchError
from workbench.views.compare.combined import CombinedRanking
from workbench.views.compare.comparison import Comparison
from workbench.views.link import Link


def small_bench():
    values = np.random.default_rng(0).normal(size=(120, 4))
    return wb.Workbench(values, components=["knn", "lof", "rcov"], bagging="all", progress=False)


@pytest.fixture(scope="module")
def compared_fit():
    return small_bench().ensemble.fit


@pytest.fixture
def lens(opened):
    bench, screen = opened
    bench.selection.clear()
    bench.labels.remove(bench.labels.frame.index)
    bench.weights.reset()
    screen.click("Components")
    shows_the_components(screen, bench)
    return bench


def shows_the_components(screen, bench):
    if job := bench.ensemble.refits.newest:
        screen.until(lambda: job.done)
    ids = list(bench.ensemble.components)
    screen.until(lambda: each(screen, ".components [data-component]", "e.dataset.component") == ids)


def catch_up(screen, bench):
    """Wait until the server has dealt with every gesture so far, and its refits have ended."""
    screen.page.locator(".rankings .name").first.click()
    screen.until(lambda: "pick" in bench.selection.clauses)
    bench.selection.clear()
    screen.until(lambda: not bench.ensemble.refits.running)


def edit(screen, id):
    screen.page.locator(f".components [data-component={id}] b").click()
    screen.field(f"Parameters of {id}").wait_for()


@contextmanager
def pressing(screen, locator):
    """The body runs between the press and the release of a click."""
    screen.page.mouse.move(*inside(locator))
    screen.page.mouse.down()
    yield
    screen.page.mouse.up()


def test_a_doubled_or_impatient_add_adds_one_and_a_doubled_remove_removes_one(lens, screen):
    before, release = list(lens.ensemble.components), threading.Event()
    lens.ensemble.refits.submit("Waiting", "test", lambda _: release.wait())
    screen.choose("The detector to add", "k-th neighbour")
    screen.click("Add")
    screen.click("Add")
    screen.page.locator(".rankings .name").first.click()
    screen.until(lambda: lens.selection.active)
    lens.selection.clear()
    release.set()
    shows_the_components(screen, lens)
    screen.page.get_by_role("button", name="Add", exact=True).hover()
    screen.click_again()
    catch_up(screen, lens)
    assert list(lens.ensemble.components) == [*before, "knn-2"]

    screen.click("Remove knn-1")
    screen.until(lambda: "knn-1" not in lens.ensemble.components)
    shows_the_components(screen, lens)
    screen.click_again()  # on the next component's button
    catch_up(screen, lens)
    assert list(lens.ensemble.components) == ["lof-1", "rcov-1", "knn-2"]


def test_a_late_remove_spares_a_component_that_took_the_same_id(lens, screen):
    with pressing(screen, screen.page.get_by_label("Remove lof-1")):
        lens.ensemble.update("lof-1", n_neighbors=7)
    screen.until(lambda: "lof-1 has just been changed" in screen.text(".notice"))
    assert "lof-1" in lens.ensemble.components


def test_a_late_and_doubled_restore_brings_back_the_one_that_was_shown(lens, screen):
    wanted, menu = lens.ensemble.components["lof-1"], screen.field("Earlier components")

    def offers(text):
        screen.until(lambda: text in menu.evaluate("e => e.selectedOptions[0].text"))

    lens.ensemble.update("lof-1", n_neighbors=31)
    offers(f"lof-1: n_neighbors={wanted.params['n_neighbors']},")
    with pressing(screen, screen.page.get_by_role("button", name="Restore")):
        lens.ensemble.update("rcov-1", support_fraction=0.7)
        offers("rcov-1")
    screen.until(lambda: lens.ensemble.components["lof-1"] == wanted)
    offers("n_neighbors=31")
    screen.click_again()
    catch_up(screen, lens)
    assert lens.ensemble.components["lof-1"] == wanted
    assert lens.ensemble.components["rcov-1"].params["support_fraction"] == 0.7


def test_a_double_click_on_a_barcode_stays_with_its_row_when_the_list_moves(lens, screen):
    row = listed(screen, ".combined")[0]
    screen.page.locator(".combined .bars").first.click()
    screen.until(lambda: len(lens.labels))
    screen.field("From rank").evaluate(
        "e => { e.value = 20; e.dispatchEvent(new Event('change', {bubbles: true})) }"
    )
    screen.until(lambda: row not in listed(screen, ".combined"))
    screen.click_again()
    screen.until(lambda: lens.labels.frame["label"].to_dict() == {row: "normal"})


def test_a_late_click_on_a_barcode_gives_the_label_after_the_one_that_it_showed(lens, screen):
    row = listed(screen, ".rankings .left")[1]
    with pressing(screen, screen.page.locator(".rankings .left .bars").nth(1)):
        wb.Workbench(lens.project, author="colleague").labels.mark(row, "anomaly", "fraud")
        screen.page.locator(f".rankings [data-link='{row}'][data-mark=anomaly]").first.wait_for()
    catch_up(screen, lens)
    assert lens.labels.frame[["label", "kind"]].to_numpy().tolist() == [["anomaly", "fraud"]]


def test_a_doubled_or_late_click_on_a_column_drops_it_once(lens, screen):
    screen.click("Subspaces")
    dots = screen.page.locator(".subspaces [data-component=lof-1] .rim")
    names = tuple(lens.table.scored_columns)
    dots.first.dblclick()
    catch_up(screen, lens)
    assert lens.ensemble.components["lof-1"].columns == names[1:]
    with pressing(screen, dots.nth(1)):
        lens.ensemble.update("lof-1", columns=names[2:])
    catch_up(screen, lens)
    assert lens.ensemble.components["lof-1"].columns == names[2:]


def test_what_a_refit_refuses_does_not_stay_on_screen(lens, screen, monkeypatch):
    def refuse(*_):
        raise WorkbenchError("It cannot be fitted.")

    for method in ("with_bagging", "with_component"):
        monkeypatch.setattr(Fit, method, refuse)
    before = screen.field("knn n_neighbors").input_value()
    screen.enter("knn n_neighbors", 77)
    screen.until(lambda: "Refitting k-th neighbour failed" in screen.text(".notice"))
    screen.until(lambda: screen.field("knn n_neighbors").input_value() == before)

    screen.click("Subspaces")
    screen.choose_command("Bagging", "rotated")
    screen.until(lambda: "Drawing subspaces failed" in screen.text(".notice"))
    assert not screen.page.get_by_text("rotated").locator("visible=true").count()
    monkeypatch.undo()
    screen.choose_command("Bagging", "rotated")  # the same choice can be made again
    screen.until(lambda: lens.ensemble.components["lof-1"].bagging == "rotated")


def test_pins_are_set_shown_refused_and_taken_off(lens, screen):
    label = "Pinned weight of lof-1"
    edit(screen, "lof-1")
    screen.enter(label, 60)
    screen.until(lambda: lens.weights.pins == {"lof-1": 0.6})
    screen.until(lambda: "pinned" in screen.text(".components [data-component=lof-1]"))
    assert screen.page.locator(".components .badge").count() == 1
    weight = "e.textContent && e.previousSibling.textContent"
    screen.until(lambda: [*filter(None, each(screen, ".detectors .pin", weight))] == ["60%"])

    screen.enter(label, 140)
    screen.until(lambda: "between 0 and 100%" in screen.text(".notice"))
    screen.until(lambda: screen.field(label).input_value() == "60%")
    lens.weights.pin("lof-1", 0.25)
    screen.until(lambda: screen.field(label).input_value() == "25%")
    screen.enter(label, "")
    screen.until(lambda: not lens.weights.pins)


def test_what_was_typed_for_one_component_never_lands_on_the_next(lens, screen):
    edit(screen, "lof-1")
    screen.field("Pinned weight of lof-1").fill("30")
    edit(screen, "rcov-1")
    screen.until(lambda: lens.weights.pins == {"lof-1": 0.3})
    assert screen.field("Pinned weight of rcov-1").input_value() == ""


def test_a_refit_cannot_settle_a_ranking_that_has_too_few_labels():
    bench = small_bench()
    verdict = CombinedRanking(Comparison(Link(bench))).layout[0][0]
    bench.ensemble.tune("knn", 21)
    assert "Too early to tell" in verdict.content
    bench.labels.mark(range(10), "normal")
    bench.ensemble.tune("knn", 22)
    assert "Settled: </b>the last refit changed" in verdict.content
