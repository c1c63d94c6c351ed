"""The exported page, opened from disk and checked against Python."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import workbench as wb
from tests.browser import Browser
from workbench.ensembles import agreement, combine
from workbench.feedback import highest
from workbench.state.project import Project
from workbench.state.snapshot import Snapshot
from workbench.views.axes import axis_for
from workbench.views.glyph_matrix import geometry


@pytest.fixture(scope="module")
def exported(demo_fit, tmp_path_factory):
    bench = wb.Workbench(Project(Snapshot(demo_fit)), author="tester")
    top = bench.suggest(6, explore=0)
    bench.labels.mark(top[:4], "anomaly", kind="odd")
    bench.labels.mark(top[4:], "normal")
    bench.rules.add([("amount", ">", 400), ("channel", "in", ("online",))], "big spender")
    path = tmp_path_factory.mktemp("export") / "app.html"
    bench.export(path)
    return bench, path


@pytest.fixture(scope="module")
def opened(chromium, exported):
    with Browser(chromium) as browser:
        screen, asked = browser.open("about:blank"), []
        screen.page.on("request", lambda request: asked.append(request.url))
        screen.page.goto(exported[1].as_uri())
        screen.page.wait_for_selector("#rows td")
        yield screen
        assert set(asked) == {exported[1].as_uri()}


@pytest.fixture
def screen(opened):
    yield opened
    opened.page.keyboard.press("Escape")


@pytest.fixture
def bench(exported):
    return exported[0]


def state(screen, expression):
    return screen.page.evaluate(f"import('state.js').then(state => Array.from({expression}))")


def selected(screen):
    return np.flatnonzero(state(screen, "state.selected() ?? []"))


def picture(screen, name):
    total = "name => modelOf(name).get_column('image')[0]?.reduce((sum, pixel) => sum + pixel)"
    return screen.page.evaluate(total, name)


def first_rows(screen):
    return [int(text) for text in screen.page.locator("#rows td:first-child").all_inner_texts()]


def brush_axis(screen, bench, name, low, high):
    """Returns the rows that must be inside, and those that may be, a pixel or two further."""
    at = 1 + bench.table.scored_columns.index(name)
    screen.drag("parallel-coordinates", (at - 0.2, low), (at + 0.2, high))
    column = bench.table.frame[name]
    heights = axis_for(name, column).heights(column)
    return [(heights > low + slack) & (heights < high - slack) for slack in (0.015, -0.015)]


def test_brushes_intersect_and_the_other_panes_follow(screen, bench):
    x, y = bench.ensemble.map()[1].T
    (x0, x1), (y0, y1) = np.quantile([x, y], [0.1, 0.8], axis=1).T
    lines = picture(screen, "parallel-coordinates-selected")
    screen.drag("scatter", (x0, y0), (x1, y1))
    slack = 0.01 * max(np.ptp(x), np.ptp(y))
    boxes = [(x > x0 + s) & (x < x1 - s) & (y > y0 + s) & (y < y1 - s) for s in (slack, -slack)]
    screen.until(lambda: boxes[0].sum() <= len(selected(screen)) <= boxes[1].sum())
    assert picture(screen, "parallel-coordinates-selected") != lines

    points = picture(screen, "scatter-selected")
    ranges = brush_axis(screen, bench, "account_age_days", 0.2, 0.4)
    screen.until(lambda: picture(screen, "scatter-selected") != points)
    rows = selected(screen)
    surely, maybe = (set(np.flatnonzero(a & b)) for a, b in zip(boxes, ranges, strict=True))
    assert len(surely) > 50
    assert surely <= set(rows) <= maybe
    assert screen.text("#selection") == f"{len(rows):,} of 5,000 rows"
    assert first_rows(screen) == bench.scores[rows].nlargest(25).index.tolist()


def test_the_matrix_agrees_with_python_on_a_rules_rows(screen, bench):
    screen.page.get_by_role("button", name="big spender").click()
    rows, scores = selected(screen), bench.ensemble.fit.scores
    assert rows.tolist() == bench.rules.rows(bench.rules[0]).tolist()

    left, right = geometry.pairs(scores.shape[1])
    found = agreement(scores, rows)
    discs = screen.source("glyph-matrix-discs")
    np.testing.assert_allclose(discs["tau"], found.tau[left, right], atol=1e-6)
    np.testing.assert_allclose(discs["shared"], found.overlap[left, right] * geometry.TOP)
    for sort, line in geometry.strokes(found.top_ranks, len(rows), left, right)._asdict().items():
        drawn = screen.source(f"glyph-matrix-{sort}")
        np.testing.assert_allclose(np.array([drawn["x"], drawn["y"]], float), line, atol=1e-5)


def test_tau_counts_ties_as_scipy_does(screen):
    a, b = np.random.default_rng(0).integers(0, 6, (2, 300))
    b = (a + b) // 3
    tau = screen.page.evaluate(
        """async ([a, b]) => {
            const { kendallTau, levelsOf } = await import('agreement.js');
            const levels = v => levelsOf(v, [...v.keys()].sort((i, j) => v[j] - v[i]));
            return kendallTau(levels(a), levels(b));
        }""",
        [a.tolist(), b.tolist()],
    )
    assert tau == pytest.approx(kendalltau(a, b).statistic)


def test_a_glyph_selects_its_pairs_top_rows_and_opens_their_rankings(screen, bench):
    screen.tap("glyph-matrix", 2, -5)
    tops = [highest(bench.ensemble.fit.scores[:, at], 20).tolist() for at in (2, 5)]
    screen.until(lambda: set(selected(screen)) == {*tops[0], *tops[1]})
    listed = screen.page.locator("#rankings td:nth-child(2)").all_inner_texts()
    assert list(map(int, listed)) == tops[0] + tops[1]


def test_a_slider_ranks_again_and_keeps_what_was_learnt(screen, bench):
    now = bench.ranker.current()
    assert np.abs(now.scores - now.base).max() > 0.01
    np.testing.assert_allclose(state(screen, "state.ranking().scores"), now.scores, atol=1e-9)

    screen.page.get_by_role("slider", name=now.fit.ids[3]).fill("0.8")
    weights = now.weights * 0.2 / (1 - now.weights[3])
    weights[3] = 0.8
    expected = now.scores + combine(now.fit.scores, weights) - now.base
    np.testing.assert_allclose(state(screen, "state.ranking().scores"), expected, atol=1e-5)
    assert first_rows(screen) == highest(expected, 25).tolist() != highest(now.scores, 25).tolist()
    screen.click("Reset")
    assert first_rows(screen) == highest(now.scores, 25).tolist()


def test_the_table_sorts_and_searches(screen, bench):
    frame = bench.table.frame
    screen.page.get_by_role("columnheader", name="amount", exact=True).click()
    assert first_rows(screen) == frame["amount"].nlargest(25).index.tolist()
    screen.page.fill("#search", frame["transaction_id"][123])
    assert first_rows(screen) == [123]
    screen.page.fill("#search", "")
    screen.page.get_by_role("columnheader", name="score").click()


def test_labels_outlive_a_reload_and_import_into_this_table_only(screen, bench, demo_fit, tmp_path):
    page, first = screen.page, bench.scores.drop(bench.labels.frame.index).idxmax()
    page.fill("#author", "Ana")
    page.fill("#kind", "=1+1")
    page.fill("#note", 'said "no", twice')
    page.click("#anomaly")
    page.keyboard.press("n")
    screen.click("Undo")
    page.get_by_role("button", name="big spender").click()
    screen.click("All normal")
    page.reload()
    with page.expect_download() as download:
        screen.click("Download labels")
    path = tmp_path / download.value.suggested_filename
    download.value.save_as(path)
    assert path.name == "transactions-labels.csv"
    assert '"=1+1' not in path.read_text()

    fresh = wb.Workbench(Project(Snapshot(demo_fit)))
    fresh.labels.load(path)
    labels = fresh.labels.frame
    columns = ["label", "kind", "note", "author"]
    assert labels.loc[first, columns].tolist() == ["anomaly", "=1+1", 'said "no", twice', "Ana"]
    bulk = bench.rules.rows(bench.rules[0]).difference([first, *bench.labels.frame.index])
    assert labels.drop(first)["source"].to_dict() == dict.fromkeys(bulk, "brush")
    other = wb.Workbench("glass", components=["knn"], progress=False)
    with pytest.raises(wb.WorkbenchError, match="made for another table"):
        other.labels.load(path)


def test_a_wide_table_shows_its_columns_a_page_at_a_time(browser, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 45))).add_prefix("c")
    wb.Workbench(frame, components=["knn", "lof"]).export(tmp_path / "wide.html")
    page = browser.open((tmp_path / "wide.html").as_uri()).page
    page.wait_for_selector("#rows td")
    assert page.locator("#rows th").all_inner_texts()[3:] == list(frame)[:40]
    page.get_by_label("The table's columns on show").select_option(label="columns 41–45")
    assert page.locator("#rows th").all_inner_texts()[3:] == list(frame)[40:]
    name, _, _, *cells = page.locator("#rows tbody tr").first.locator("td").all_inner_texts()
    np.testing.assert_allclose(np.array(cells, float), frame.iloc[int(name), 40:], rtol=1e-5)
