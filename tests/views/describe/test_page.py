import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import workbench as wb

MAP = "describe-scatter"


def wordings(screen):
    return screen.page.locator(".wording").all_inner_texts()


def test_the_wine_scenario(browser, shared):
    wines = pd.read_csv(shared / "data/papers/wine_quality.csv").query("quality >= 8")
    bench = wb.Workbench(wines.reset_index(drop=True), ignore=["quality"], progress=False)
    rules, places = bench.rules, bench.ensemble.map()[1]
    screen = browser.show(bench, "Describe", wait_for=MAP)

    def label(row):
        screen.tap(MAP, *places[row])
        screen.until(lambda: row in bench.labels.frame.index)

    def generate():
        before = rules.version
        screen.click("Generate rules")
        screen.until(
            lambda: rules.version > before and wordings(screen) == list(rules.frame["rule"])
        )
        return rules.frame

    assert len(screen.source("violins-shapes")["xs"]) == 1
    isolation = rules.isolation[~bench.table.frame.duplicated()]
    assert 0.58 < isolation.max() < 0.72
    first = isolation.idxmax()
    screen.hover(MAP, *places[first])
    screen.until(lambda: screen.source("violins-hovered")["y0"] == pytest.approx([isolation.max()]))
    screen.until(lambda: screen.text("tr.on-top td") == str(first))
    screen.until(lambda: len(screen.source("barcode-hovered")["y0"]) == 10)
    for row in isolation.nlargest(3).index:
        label(row)

    screen.choose("How many", "2")
    screen.until(lambda: len(screen.source("violins-shapes")["xs"]) == 3)
    assert screen.source("violins-shapes")["color"][1:] == list(rules.colours.values())
    first_kinds, colours = rules.kinds, rules.colours
    similarity = rules.similarity.max(axis=1)[isolation.index]
    for row in similarity.drop(first_kinds.index, errors="ignore").nlargest(2).index:
        label(row)
    assert rules.kinds[first_kinds.index].equals(first_kinds)
    screen.until(lambda: set(screen.source(f"{MAP}-labels")["colour"]) == set(colours.values()))
    before = generate()
    assert set(before["kind"]) == {"kind 1", "kind 2", "normal"}

    rule = rules[0]
    screen.click("Highlight")
    outlined = places[rules.rows(rule), 0].tolist()
    screen.until(lambda: screen.source(f"{MAP}-outlined")["x"] == pytest.approx(outlined))
    assert screen.source("barcode-highlighted")["y0"]
    screen.hover("barcode", 0.85, 0.5)
    for text in (bench.table.scored_columns[0], "percentile"):
        screen.page.locator(".bk-tooltip-row-value", has_text=text).wait_for()

    missed = isolation.index[rules.predict()[isolation.index] == "normal"]
    more = rules.similarity.loc[missed, rule.kind].nlargest(3).index
    screen.choose("A click labels as", rule.kind)
    for row in more:
        label(row)
    screen.page.get_by_text("or the table have changed").wait_for()
    assert list(generate()["rule"]) != list(before["rule"])
    assert set(rules.predict()[more]) == {rule.kind}
    assert rules.colours == colours

    screen.drag("violins", (-0.2, 0.55), (0.2, 0.9))
    screen.until(lambda: first in bench.selection.rows)
    assert rules.isolation[bench.selection.rows].min() > 0.53


def test_a_brush_becomes_a_rule_that_is_edited_exported_and_reviewed(browser, planted):
    rules, name = planted.rules, "<b>hot</b> & 'dry'"
    screen = browser.show(planted, "Describe", wait_for="barcode")
    screen.click("Generate rules")
    screen.page.get_by_text("Label at least one row as an anomaly").wait_for()

    screen.drag("barcode", (0.8, 0.8), (0.9, 1.02))
    screen.click("Save brush as rule")
    screen.page.get_by_label("Kind", exact=True).fill(name)
    screen.page.get_by_label("Value", exact=True).fill("100")
    screen.click("and…")
    screen.until(lambda: screen.page.get_by_label("Column", exact=True).count() == 2)
    screen.page.get_by_label("Column", exact=True).last.select_option(label="valve")
    screen.choose("Value to add", "a")
    screen.page.get_by_title("Leave out a").wait_for()
    screen.click("Save rule")
    screen.until(lambda: wordings(screen) == ["heat >= 100 and valve is a"])
    assert screen.text(".entry h3") == name

    screen.click("Pin")
    screen.click("Label all")
    screen.until(lambda: rules[0].pinned and len(planted.labels) == len(rules.rows(rules[0])))
    screen.click("Rename or merge")
    screen.enter("New name", "overheating")
    screen.until(lambda: screen.text(".rules h3") == "overheating")

    screen.choose("Export", "export: SQLite")
    with screen.page.expect_download() as download:
        screen.page.locator(".rules").get_by_role("button", name="Download").click()
    query = download.value.path().read_text(encoding="utf-8")
    with closing(sqlite3.connect(":memory:")) as database:
        planted.table.cells.astype("str").to_sql(planted.table.name, database)
        assert pd.read_sql(query, database)["kind"].tolist() == rules.predict().tolist()

    screen.click("‹ Rules")
    written = rules[0]
    screen.click("✕")
    screen.until(lambda: not len(rules) and not wordings(screen))
    screen.click("Undo")
    screen.until(lambda: list(rules) == [written])
    rules.edit(rules[0], [("heat", ">", 100)])
    screen.until(lambda: wordings(screen) == ["heat > 100"])
    screen.click("Review")
    waiting = rules.rows(rules[0], unreviewed=True)
    screen.until(
        lambda: planted.review.focus in waiting and np.isin(planted.suggest(5), waiting).all()
    )
