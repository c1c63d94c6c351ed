"""Ensembles unlike the default: many components, few, sampled rows and awkward names."""

import re

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.views.compare.reading import each, segments, taus
from workbench.views.compare.comparison import Comparison
from workbench.views.compare.interactive import Interactive
from workbench.views.compare.page import ComparePage
from workbench.views.compare.subspaces import SubspaceView
from workbench.views.glyph_matrix.pane import GlyphMatrix
from workbench.views.link import Link

MARKUP = "<img src=x onerror=alert(1)>$$x$$"


def test_on_explore_the_matrix_follows_the_selected_rows(bench, browser):
    screen = browser.show(bench, "Explore", wait_for="glyph-matrix")
    scores, pairs = bench.ensemble.scores, np.tril_indices(len(bench.ensemble.components), -1)

    def shows(rows, within):
        expected = taus(scores.loc[rows]).fillna(0).to_numpy()[pairs]
        drawn = lambda: screen.source("glyph-matrix-discs")["tau"]  # noqa: E731
        screen.until(lambda: np.allclose(drawn(), expected, rtol=0, atol=within))

    assert len(segments(screen, "glyph-matrix-falling"))
    screen.page.get_by_text("a sample of 2,000 of 5,000 rows").wait_for()
    shows(scores.index, 0.06)
    screen.click("Exact")
    shows(scores.index, 1e-6)
    bench.selection.select(scores.index[:300])
    shows(scores.index[:300], 1e-6)

    screen.tap("glyph-matrix", 1, -4)
    screen.until(lambda: bench.selection.components == list(scores.columns[[1, 4]]))
    screen.until(lambda: len(screen.source("glyph-matrix-chosen")["x"]) == 3)
    shows(scores.index[:300], 1e-6)  # its own clause does not narrow it
    screen.click("Rankings ›")
    screen.until(
        lambda: each(screen, ".rankings h3", "e.textContent") == bench.selection.components
    )


def test_many_components_show_as_discs_until_zoomed_and_names_stay_text(browser):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 3)), columns=[MARKUP, "b", "c"])
    frame.index = [f"{MARKUP}{at}" for at in range(150)]
    given = [(frame["b"] + rng.normal(size=150)).rename(f"s{at}") for at in range(34)]
    flat = pd.Series(1.0, frame.index, name=MARKUP)
    bench = wb.Workbench(frame, components=[*given, flat, "knn"], progress=False)
    screen = browser.show(bench, "Compare", wait_for="inspection", size=(1366, 768))
    assert len(screen.source("inspection-discs")["x"]) == 36 * 35 // 2
    screen.until(lambda: not screen.source("inspection-falling")["x"])

    screen.page.locator(".rankings .bars").first.hover()
    assert MARKUP in screen.text(".rankings .tip table")
    assert "Degenerate" in screen.text(".hints .error")
    assert not screen.page.locator("img[onerror]").count()

    screen.hover("inspection", 5, -25)
    screen.page.mouse.wheel(0, -400)
    screen.until(lambda: bool(screen.source("inspection-falling")["x"]))
    span = "(({start, end}) => [start, end])(modelOf('inspection').x_range)"
    start, end = screen.page.evaluate(span)
    assert end - start < 20
    screen.page.locator(".bk-tool-icon-pan").click()
    screen.drag("inspection", (6, -25), (5, -25))
    screen.until(lambda: screen.page.evaluate(span)[0] > start + 0.5)
    assert {"s25", "s5"} <= set(screen.source("inspection-edges")["text"])

    screen.page.get_by_label("Compare components or detectors").select_option(label="Detector")
    screen.until(lambda: not screen.source("inspection-edges")["x"])
    screen.until(lambda: screen.page.evaluate(span)[0] < 0 < screen.page.evaluate(span)[1] < 4)


def test_glyphs_outlast_the_flat_frame_of_a_loading_page_but_not_a_small_one(bench):
    plot = GlyphMatrix(Link(bench)).figure.render()
    for height, drawn in [(56, True), (150, False), (300, True)]:
        plot.set_from_json("inner_height", height)
        assert bool(len(plot.select_one({"name": "glyph-matrix-falling"}).data["x"])) == drawn


def text_of(page):
    return "".join(getattr(part, "content", "") for part in page.layout.select())


def test_one_component_has_no_pair_until_another_is_added():
    bench = wb.Workbench(np.random.default_rng(0).normal(size=(30, 1)), components=["knn"])
    page = ComparePage(Link(bench))
    assert "There is only one component" in text_of(page)
    bench.ensemble.add("lof")
    assert "Top 30 rows" in text_of(page)
    bench.ensemble.remove("knn-1")
    assert "There is only one component" in text_of(page)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_tiny_selection_is_listed_and_needs_two_rows_to_be_compared(bench, count):
    page = ComparePage(Link(bench))
    bench.selection.select(bench.table.frame.index[:count])
    assert f"Top {count} selected rows" in text_of(page)
    assert ("τ on 2 selected rows" if count == 2 else "of 5,000 rows") in text_of(page)


def test_columns_past_those_drawn_stay_in_an_edited_subspace():
    values = np.random.default_rng(0).normal(size=(40, 210))
    bench = wb.Workbench(values, components=["knn", "lof"], bagging="all")
    view = SubspaceView(Comparison(Link(bench)))
    assert "First 200 of 210 columns" in text_of(view)
    polygons = view.layout.select(Interactive)[0]
    polygons._handle_msg({"click": re.search(r'data-click="(\d+)"', polygons.content)[1]})
    bench.ensemble.refits.newest.wait()
    assert list(bench.ensemble.components["knn-1"].columns) == bench.table.scored_columns[1:]
