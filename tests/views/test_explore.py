"""Real mouse drags on Explore, checked against values worked out from the table itself."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.views import link


@pytest.fixture
def bench():
    """Two clouds, so that each brush has an answer that is known without the app."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(0, 10, (600, 3)), columns=["width", "height", "depth"])
    frame.loc[:99, ["width", "height"]] += 20
    frame["shop"] = np.resize(["north", "north", "south"], 600)
    frame.loc[595:, "depth"] = np.nan
    return wb.Workbench(frame.set_axis(frame.index + 1000), progress=False)


def listed_rows(screen):
    cells = screen.page.locator(".row-table tbody td:first-child").all_inner_texts()
    return [int(cell) for cell in cells]


def brushed_axes(screen):
    return [round(x) for x in screen.source("parallel-coordinates-brushes")["left"]]


def by_score(bench, rows):
    return bench.scores[rows].sort_values(ascending=False, kind="stable").index.tolist()


def expect_selected(screen, bench, rows):
    """Every pane shows these rows: the state, the header, the table, the map and the axes."""
    frame, best = bench.table.frame, by_score(bench, rows)

    def check():
        assert bench.selection.rows.tolist() == sorted(rows)
        assert screen.text(".selection") == f"{len(rows)} of 600 rows"
        assert listed_rows(screen) == best[:25]
        lines = np.array(screen.source("parallel-coordinates-top")["y"], float)
        lines = lines.reshape(-1, len(bench.table.scored_columns) + 2)  # the score, and a break
        widths = frame["width"]
        expected = 0.09 + 0.9 * (widths[best[:10]] - widths.min()) / np.ptp(widths)
        assert np.allclose(lines[:, 1], expected, atol=1e-3)
        assert screen.source("scatter-top")["row"] == [str(row) for row in best[:20]]

    screen.eventually(check, 30)


def test_brushes_intersect_and_reach_every_pane(browser, bench):
    screen = browser.show(bench, wait_for="scatter")
    frame, (x, y) = bench.table.frame, bench.ensemble.map()[1].T

    overflow = "name => viewOf(name).layout.bbox.height - viewOf(name).el.offsetHeight"
    for figure in ("scatter", "glyph-matrix", "parallel-coordinates"):
        assert abs(screen.page.evaluate(overflow, figure)) <= 1

    # A box round the far cloud.
    pad = 0.02 * max(np.ptp(x), np.ptp(y))
    left, right, bottom, top = x[:100].min(), x[:100].max(), y[:100].min(), y[:100].max()
    screen.drag("scatter", (left - pad, bottom - pad), (right + pad, top + pad))
    far = frame.iloc[:100]
    expect_selected(screen, bench, far.index.tolist())
    lit = np.count_nonzero(screen.source("scatter-selected")["image"])
    assert 0 < lit < np.count_nonzero(screen.source("scatter-all")["image"]) / 2

    # The rarer shop is the upper of the two on its axis.
    screen.drag("parallel-coordinates", (3.9, 0.9), (4.1, 0.6))
    south = far[far["shop"] == "south"]
    expect_selected(screen, bench, south.index.tolist())

    # A straight drag down the lower half of `depth`.
    screen.drag("parallel-coordinates", (3, 0.54), (3, 0.07))
    screen.until(lambda: len(bench.selection.conditions) == 2)
    column, operator, limit = bench.selection.conditions[1]
    assert (column, operator) == ("depth", "<=") and limit == pytest.approx(5, abs=0.2)
    expect_selected(screen, bench, south.index[south["depth"] <= limit].tolist())
    assert brushed_axes(screen) == [3, 4]

    screen.tap("parallel-coordinates", 3, 0.9)
    expect_selected(screen, bench, south.index.tolist())

    screen.click("Clear")
    screen.until(lambda: screen.text(".selection") == "600 rows")
    screen.until(lambda: brushed_axes(screen) == [])
    assert not np.any(screen.source("scatter-selected")["image"])

    # The very same box as before.
    screen.drag("scatter", (left - pad, bottom - pad), (right + pad, top + pad))
    expect_selected(screen, bench, far.index.tolist())
    screen.click("Clear")
    screen.until(lambda: screen.text(".selection") == "600 rows")

    screen.drag("parallel-coordinates", (2.9, 0.06), (3.1, -0.02))
    expect_selected(screen, bench, frame.index[frame["depth"].isna()].tolist())


def test_labelling_a_selection_moves_the_ranking_and_survives_a_reload(browser, bench):
    screen = browser.show(bench, wait_for="scatter")
    before, weights = bench.scores, bench.weights.values
    calm = before.nsmallest(30).index
    bench.selection.select(calm)
    expect_selected(screen, bench, calm.tolist())

    screen.field("Kind of all").fill("=quiet")
    screen.click("All anomalies")
    screen.until(lambda: screen.text(".label-counts") == "30 anomalies, 0 normal")
    assert set(bench.labels.frame["source"]) == {"brush"}
    assert bench.scores.rank()[calm].mean() > before.rank()[calm].mean() + 100
    assert not np.allclose(bench.weights.values, weights)
    expect_selected(screen, bench, calm.tolist())

    def download(what):
        with screen.page.expect_download() as started:
            screen.choose_command("Download", what)
        return started.value.path()

    assert np.allclose(pd.read_csv(download("scores"))["score"], bench.scores)
    again = wb.Workbench(bench.table, progress=False)
    assert again.labels.load(download("labels")) == 30
    assert again.labels.frame["kind"].to_dict() == dict.fromkeys(calm, "=quiet")

    screen.page.reload()
    screen.wait_for("scatter")
    assert len(screen.source("scatter-labels")["x"]) == 30
    screen.click("Undo")
    screen.until(lambda: screen.source("scatter-labels")["x"] == [])
    pd.testing.assert_series_equal(bench.scores, before)


def test_lasso_zoom_and_the_table(browser, bench):
    screen = browser.show(bench, wait_for="scatter")
    frame, (x, y) = bench.table.frame, bench.ensemble.map()[1].T

    screen.page.locator(".row-table th", has_text="height").click()
    screen.until(lambda: listed_rows(screen) == frame["height"].nlargest(25).index.tolist())
    screen.page.get_by_label("Search the rows").fill("SOUTH")
    screen.page.keyboard.press("Enter")
    tallest = frame.loc[frame["shop"] == "south", "height"].nlargest(25).index.tolist()
    screen.until(lambda: listed_rows(screen) == tallest)
    assert screen.text(".selection") == "200 of 600 rows"
    screen.page.locator(".row-table tbody tr").nth(1).click()
    screen.until(lambda: screen.source("scatter-top")["row"] == [str(tallest[1])])
    assert listed_rows(screen) == tallest

    screen.click("Clear")
    screen.until(lambda: screen.field("Search the rows").input_value() == "")

    # A triangle: the half of the map's bounding box under its diagonal.
    screen.page.locator('[title="Lasso Select"]').first.click()
    corners = [(x.min(), y.min()), (x.max(), y.min()), (x.max(), y.max()), (x.min(), y.min())]
    screen.drag("scatter", *corners)
    across, up = (x - x.min()) / np.ptp(x), (y - y.min()) / np.ptp(y)
    screen.until(lambda: len(bench.selection.rows) > 1)
    chosen = frame.index.isin(bench.selection.rows)
    assert chosen[(up < across - 0.04) & (up > 0.04) & (across < 0.96)].all()
    assert not chosen[up > across + 0.04].any()

    width = screen.source("scatter-all")["dw"][0]
    screen.hover("scatter", np.median(x), np.median(y))
    screen.page.mouse.wheel(0, -600)
    screen.until(lambda: screen.source("scatter-all")["dw"][0] < 0.8 * width)

    # A repaint keeps the zoom, at one scale in x and y.
    screen.wait_for("scatter")
    origin, corner = (screen.pixel("scatter", at, at) for at in (0, 1))
    assert corner[0] - origin[0] == pytest.approx(origin[1] - corner[1], rel=0.02)
    bench.labels.mark(frame.index[:1], "anomaly")
    screen.until(lambda: len(screen.source("scatter-labels")["x"]) == 1)
    assert screen.pixel("scatter", 1, 1) == pytest.approx(corner, abs=2)


def test_a_wide_table_turns_its_axes_and_keeps_their_brushes(browser):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(80, 25))).add_prefix("c")
    bench = wb.Workbench(frame, components=["knn"], progress=False)
    screen = browser.open(
        browser.serve(lambda: bench.pane("parallel-coordinates")), "parallel-coordinates"
    )
    titles = "[...modelOf('parallel-coordinates').above[0].major_label_overrides.values()].slice(1)"
    screen.click("›")
    screen.until(lambda: screen.page.evaluate(titles) == list(frame)[11:22])
    screen.drag("parallel-coordinates", (5, 0.54), (5, 0.07))
    screen.until(lambda: brushed_axes(screen) == [5])
    assert [each.column for each in bench.selection.conditions] == ["c15"]
    screen.choose("Go to a column", "25. c24")
    screen.until(lambda: screen.page.evaluate(titles) == list(frame)[14:])
    screen.until(lambda: brushed_axes(screen) == [2])


def test_the_timeline_changes_column_and_lets_go_of_its_brush(browser):
    days = pd.date_range("2024-01-01", periods=80)
    frame = pd.DataFrame(
        {"x": np.arange(80.0) ** 2, "made": days, "due": days + pd.DateOffset(years=5)}
    )
    bench = wb.Workbench(frame, components=["knn"], progress=False)
    screen = browser.open(browser.serve(lambda: bench.pane("timeline")), "timeline")

    def drag(column):
        noons = frame[column].iloc[[10, 19]] + pd.Timedelta(hours=12)
        screen.drag("timeline", *((noon.timestamp() * 1000, 0.5) for noon in noons))
        screen.until(lambda: bench.selection.rows.tolist() == list(range(10, 20)))

    drag("made")
    screen.choose("Time column", "due")
    screen.until(lambda: screen.source("timeline-all")["start"][0] == "2029-01-01")
    assert not bench.selection.active
    screen.wait_for("timeline")
    drag("due")


def test_every_pane_of_a_large_table_catches_up_with_quick_brushes(browser, bench, monkeypatch):
    monkeypatch.setattr(link, "INLINE_RANKING_ROWS", 0)  # so its figures are sent one by one
    screen = browser.show(bench, wait_for="scatter")
    for last in range(1100, 1110):
        bench.selection.select(range(1000, last))
    expect_selected(screen, bench, list(range(1000, 1109)))
    bench.labels.mark([1300], "anomaly")
    bench.selection.select(range(1200, 1250))
    expect_selected(screen, bench, list(range(1200, 1250)))
