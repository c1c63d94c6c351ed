"""Markup that a user's table, labels or rules hold stays text, on every page and in the export."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.views.app import PAGES

PLACES = ("file", "number", "category", "cell", "index", "kind", "note", "author", "rule", "scores")
# Every element that any of the markup would make, however deep in shadow roots.
INJECTED = """() => {
    const within = root => [...root.querySelectorAll('*')].flatMap(
        each => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
    return within(document).filter(each => each.matches('q, [q]')).map(each => each.outerHTML);
}"""


def markup(place):
    """Short enough to outlast shortening, and it would also break out of an attribute."""
    return f"<q>{place}\"' q><q>$$x$$"


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            markup("number"): np.append(rng.normal(9, 1, 6), rng.normal(size=114)),
            markup("category"): [markup("cell")] * 6 + ["a", "b", "</script><q>"] * 38,
            "plain": rng.normal(size=120),
            "truth": [markup("cell")] * 6 + ["normal"] * 114,
        },
        index=[f"{markup('index')}{row}" for row in range(120)],
    )
    path = tmp_path_factory.mktemp("markup") / f"{markup('file')}.parquet"
    frame.to_parquet(path)
    table = wb.read_table(frame, truth="truth")
    table.name = wb.read_table(path).name
    scores = frame["plain"].rename(markup("scores"))
    bench = wb.Workbench(
        table, components=["knn", "lof", scores], author=markup("author"), progress=False
    )
    bench.labels.mark(frame.index[:5], "anomaly", kind=markup("kind"), note=markup("note"))
    bench.labels.mark(frame.index[-5:], "normal")
    bench.rules.add([(markup("category"), "in", (markup("cell"),))], markup("rule"))
    return bench


def test_the_check_sees_markup_that_gets_through(browser):
    screen = browser.open("about:blank")
    screen.page.evaluate(
        "text => { document.body.attachShadow({mode: 'open'}).innerHTML = text }", markup("x")
    )
    assert screen.page.evaluate(INJECTED)


def test_every_page(marked_up, browser):
    bench = wb.Workbench(marked_up.project, author="someone else")
    bench.selection.select(bench.table.frame.index[:1])
    screen = browser.show(bench, wait_for="glyph-matrix")
    screen.hover("glyph-matrix", 2, -2)
    screen.page.locator(".bk-tooltip-row-value", has_text="<q>scores").wait_for()
    assert screen.page.evaluate(INJECTED) == []
    bench.selection.clear()
    bench.selection.select_components(bench.ensemble.fit.ids[1:])
    shown = {
        "Explore": ("file", "number", "category", "cell", "index", "kind", "author"),
        "Compare": ("scores",),
        "Describe": ("rule", "cell", "category"),
        "Evaluate": ("cell",),
        "Data": ("number", "category", "cell"),
    }
    for page in PAGES:
        screen.click(page)
        screen.page.locator(".header .bk-active", has_text=page).wait_for()
        for place in shown[page]:
            screen.page.get_by_text(f"<q>{place}").locator("visible=true").first.wait_for()
        assert screen.page.evaluate(INJECTED) == [], page


def test_the_export(marked_up, browser, tmp_path):
    marked_up.export(tmp_path / "app.html")
    screen = browser.open((tmp_path / "app.html").as_uri(), "glyph-matrix")
    page = screen.page
    page.locator("#rows td.anomaly").first.click()
    screen.tap("glyph-matrix", 1, -2)
    page.locator("#rankings td").first.wait_for()
    page.locator("#rows td.anomaly").first.click()
    text = page.inner_text("body") + page.input_value("#note")
    assert [place for place in PLACES if f"<q>{place}" not in text] == []
    assert page.title().startswith(markup("file"))
    assert page.evaluate(INJECTED) == []
