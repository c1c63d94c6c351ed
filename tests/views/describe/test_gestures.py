"""Doubled, late and crossing gestures change only the rule or kind that their author saw."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.rules import Condition
from workbench.views.parallel import OWNER as AXES


@pytest.fixture
def rules(planted):
    planted.labels.mark(range(3), "anomaly", kind="hot")
    planted.labels.mark(range(20, 23), "anomaly", kind="leak")
    planted.rules.add("heat > 100", "hot")
    planted.rules.add("flow > 0.4 and noise > -9", "leak")
    planted.rules.add("heat > 70", "warm")
    return planted.rules


@pytest.fixture
def screen(browser, planted, rules):
    return browser.show(planted, "Describe", wait_for="violins")


@pytest.fixture
def colleague(planted):
    return wb.Workbench(planted.project, author="colleague")


def control(screen, kind, text, pane=".rules"):
    entry = screen.page.locator(f"{pane} .entry", has=screen.page.locator(f"h3:text-is('{kind}')"))
    return entry.get_by_role("button", name=text, exact=True)


def listed(screen, pane=".rules"):
    return screen.page.locator(f"{pane} h3").all_inner_texts()


def told(screen, text):
    screen.page.get_by_text(text).first.wait_for()


@contextmanager
def pressed(screen, button):
    """The click begins before the block, and ends after it."""
    button.hover()
    screen.page.mouse.down()
    yield
    screen.page.mouse.up()


def test_a_double_click_acts_once_even_across_a_repaint(screen, planted, rules):
    steps = len(planted.history.steps)
    for kind, text, done in [
        ("warm", "↑", lambda: listed(screen) == ["hot", "warm", "leak"]),
        (
            "hot",
            "Pin",
            lambda: control(screen, "hot", "Pin").get_attribute("aria-pressed") == "true",
        ),
        ("warm", "Off", lambda: screen.page.locator(".entry.off").count()),
        ("leak", "Label all", lambda: control(screen, "leak", "Label all").is_disabled()),
        ("hot", "✕", lambda: listed(screen) == ["warm", "leak"]),
    ]:
        control(screen, kind, text).click()
        screen.until(done)
        screen.click_again()
    control(screen, "leak", "Edit").click()
    screen.page.get_by_role("button", name="Save rule").dblclick()
    screen.field("Kind").wait_for(state="hidden")
    assert [(rule.kind, rule.enabled) for rule in rules] == [("warm", False), ("leak", True)]
    assert len(planted.history.steps) == steps + 5


def test_a_late_click_meets_the_rule_that_was_seen(screen, planted, rules, colleague):
    hot, leak, warm = rules
    with pressed(screen, control(screen, "hot", "✕")):
        colleague.rules.delete(hot)
    told(screen, "has been deleted")
    with pressed(screen, control(screen, "leak", "Label all")):
        colleague.rules.edit(leak, "noise > 0")
    told(screen, "has been changed to")
    with pressed(screen, control(screen, "warm", "Label all")):
        colleague.rules.disable(leak)
    told(screen, "so none was labelled")
    with pressed(screen, control(screen, "warm", "Off")):
        colleague.rules.disable(warm)
    control(screen, "warm", "Pin").click()
    screen.until(lambda: rules[warm].pinned)
    assert ([rule.enabled for rule in rules], len(planted.labels)) == ([False, False], 6)

    planted.selection.select([100, 101])
    with pressed(screen, screen.page.get_by_role("button", name="Label the 2 selected")):
        planted.selection.select(range(200, 300))
    told(screen, "The selection changed")
    screen.click("Label the 100 selected")
    screen.until(lambda: len(planted.labels) == 106)


def test_an_open_form_undoes_nobody_elses_work(screen, rules, colleague):
    control(screen, "hot", "Edit").click()
    screen.field("Value").fill("120")
    colleague.rules.edit(0, "heat > 110")
    screen.click("Save rule")
    told(screen, "has been changed to “hot: heat > 110”")
    assert (str(rules[0]), screen.field("Value").input_value()) == ("hot: heat > 110", "120")

    screen.click("Write a rule")
    screen.until(lambda: screen.field("Value").input_value() == "")
    screen.field("Value").fill("130")
    control(screen, "hot", "Rename or merge", ".kinds").click()
    screen.field("New name").fill("mine")
    colleague.rules.rename_kind("hot", "burning")
    screen.click("Save rule")
    told(screen, "save again to bring it back")
    screen.click("Save kind")
    screen.field("New name").wait_for(state="hidden")
    assert (set(rules.colours), len(rules)) == ({"burning", "leak", "warm"}, 3)
    screen.choose("Kind, from those in use", "leak")
    screen.until(lambda: screen.field("Kind").input_value() == "leak")
    screen.click("Save rule")
    screen.until(lambda: str(rules[-1]) == "leak: heat < 130")


def test_undo_takes_a_merge_or_a_new_name_back_from_labels_and_rules(screen, planted, rules):
    before = list(rules), planted.labels.frame["kind"].to_dict()
    control(screen, "hot", "Rename or merge", ".kinds").click()
    screen.choose("New name, from those in use", "leak")
    screen.click("Save kind")
    screen.until(lambda: listed(screen) == ["leak", "leak", "warm"])
    control(screen, "leak", "Rename or merge", ".kinds").click()
    screen.enter("New name", "fault")
    screen.until(lambda: listed(screen, ".kinds") == ["fault"])
    for kinds in (["leak", "leak", "warm"], ["hot", "leak", "warm"]):
        screen.click("Undo")
        screen.until(lambda kinds=kinds: listed(screen) == kinds)
    assert (list(rules), planted.labels.frame["kind"].to_dict()) == before


def test_the_page_says_which_rows_a_rule_gets_and_what_a_brush_loses(screen, planted, rules):
    heat = planted.table.frame["heat"]
    told(screen, f"{heat.between(70, 100).sum()} rows: 0 hits")
    told(screen, "It also fits 20 rows that earlier rules take.")

    planted.selection.where(AXES, [Condition("heat", ">", 65.0)])
    screen.drag("violins", (-0.2, 0.55), (0.2, 1))
    screen.until(lambda: planted.selection.undescribed)
    screen.click("Save brush as rule")
    told(
        screen,
        f"You selected {len(planted.selection.rows)} rows. A rule cannot keep the brush on Scores. "
        f"These conditions match {(heat > 65).sum()} rows.",
    )
    screen.enter("Value", 100)
    told(screen, "These conditions match 20 rows.")
    assert len(rules) == 3


def test_editing_keeps_a_condition_on_an_ignored_column(browser, planted, rules):
    planted.ensemble.set_table(planted.table.with_options(ignore=["flow"]))
    screen = browser.show(planted, "Describe", wait_for="violins")
    control(screen, "leak", "Edit").click()
    screen.field("Value").fill("0")
    screen.click("Save rule")
    screen.until(lambda: set(rules[1].conditions) == {("flow", ">", 0.4), ("noise", ">", 0)})


def test_a_list_of_numbers_is_typed_one_by_one(screen, rules):
    control(screen, "hot", "Edit").click()
    screen.choose("Test", "is none of")
    screen.page.get_by_placeholder("add, then Enter").wait_for()
    for value in ("1", "2", "3"):
        screen.enter("Value", value)
        screen.page.get_by_title(f"Leave out {value}").wait_for()
        screen.until(lambda: screen.field("Value").input_value() == "")
    screen.click("2 ×")
    screen.click("Save rule")
    screen.until(lambda: str(rules[0]) == "hot: heat is none of (1, 3)")


def test_times_of_day_are_edited_as_times(browser):
    clock = [f"{row % 24:02}:{row % 60:02}" for row in range(90)]
    frame = pd.DataFrame({"opened": clock, "size": np.random.default_rng(0).normal(size=90)})
    bench = wb.Workbench(frame, components=["knn", "lof"], progress=False)
    ends = [(">=", "1970-01-01 00:00:00"), ("<", "1970-01-01 08:30:00")]
    bench.selection.where(AXES, [Condition("opened", *end) for end in ends])
    screen = browser.show(bench, "Describe", wait_for="violins")
    screen.click("Save brush as rule")
    values = screen.page.get_by_label("Value", exact=True)
    screen.until(lambda: [each.input_value() for each in values.all()] == ["00:00", "08:30"])
    assert "weekday" not in screen.field("Test").inner_text()
    values.last.fill("6:15")
    screen.click("Save rule")
    screen.until(lambda: len(bench.rules))
    assert str(bench.rules[0]) == "anomaly: opened >= 00:00 and opened < 06:15"
    assert list(bench.rules.rows(0)) == [row for row in range(90) if clock[row] < "06:15"]
