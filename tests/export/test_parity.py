"""What the standalone file works out in JavaScript, against the app's own figures in Python."""

import numpy as np
import pandas as pd
import pytest
from holoviews.streams import BoundsXY, PlotSize, RangeXY

import workbench as wb
from tests.browser import Browser
from workbench.views.link import Link
from workbench.views.parallel import ParallelCoordinates
from workbench.views.scatter import Scatter

AXES = "parallel-coordinates"
BOX = """([name, [x0, y0, x1, y1]]) => dispatchEvent(new CustomEvent(name,
    {detail: {final: true, geometry: {type: 'rect', x0, y0, x1, y1}}}))"""


@pytest.fixture(scope="module")
def bench():
    """One column of each sort, with gaps and far-out values."""
    random, rows = np.random.default_rng(0), 400
    minutes = random.integers(0, 1440, rows)
    frame = pd.DataFrame(
        {
            "$$a long name$$ of amounts": np.append(random.normal(50, 9, rows - 2), [-900, 7e3]),
            "count": random.poisson(4, rows),
            "large": np.where(random.random(rows) < 0.1, np.nan, random.normal(0, 1e5, rows)),
            "shop": random.choice(["north", "south", "east", None], rows, p=[0.5, 0.3, 0.15, 0.05]),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 9e6, rows), "s"),
            "clock": [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes],
        }
    )
    return wb.Workbench(frame, components=["knn", "lof", "iforest"], progress=False)


@pytest.fixture(scope="module")
def opened(chromium, bench, tmp_path_factory):
    bench.export(path := tmp_path_factory.mktemp("parity") / "app.html")
    with Browser(chromium) as browser:
        yield browser.open(path.as_uri(), AXES)


@pytest.fixture
def screen(opened, bench):
    yield opened
    opened.page.keyboard.press("Escape")
    bench.selection.clear()


class Twin:
    """A pane in Python, at the size that its figure has in the page."""

    def __init__(self, screen, pane):
        self.screen, self.pane, self.name = screen, pane, pane.figure.name
        self.figure = pane.figure.render()
        size = "name => ({width: modelOf(name).inner_width, height: modelOf(name).inner_height})"
        self.send(PlotSize, **screen.page.evaluate(size, self.name))

    def send(self, kind, **values):
        next(x for x in self.pane.figure.plot.streams if isinstance(x, kind)).event(**values)

    def box(self, *bounds):
        self.send(BoundsXY, bounds=bounds)
        self.screen.page.evaluate(BOX, [self.name, bounds])

    def both(self, layer, column):
        name = f"{self.name}-{layer}"
        return self.screen.source(name)[column], self.figure.select_one({"name": name}).data[column]

    def assert_close(self, layer, *columns):
        for column in columns:
            np.testing.assert_allclose(*np.array(self.both(layer, column), float), atol=1e-5)

    def images(self, layer):
        [there], [here] = self.both(layer, "image")
        return np.reshape(there, here.shape).astype(int), here.astype(int)


def selected(screen):
    script = "import('state.js').then(state => Array.from(state.selected()))"
    return np.flatnonzero(screen.page.evaluate(script)).tolist()


def test_the_axes_have_the_same_titles_ticks_and_lines(screen, bench):
    axes = Twin(screen, ParallelCoordinates(Link(bench)))
    assert len(axes.pane.axes[0].knots[0]) > 2, "the score's axis should bend"
    titles = screen.page.evaluate(f"[...modelOf('{AXES}').above[0].major_label_overrides.values()]")
    assert titles == list(axes.figure.xaxis.major_label_overrides.values())
    there, here = axes.both("ticks", "text")
    assert there == list(here)
    axes.assert_close("ticks", "x", "y")
    axes.assert_close("top", "y")
    there, here = axes.images("all")
    assert np.corrcoef(there.ravel(), here.ravel())[0, 1] > 0.9  # a line may be a pixel off


@pytest.mark.parametrize("axis", range(7))
def test_a_brush_on_an_axis_keeps_the_same_rows_in_the_same_words(screen, bench, axis):
    axes = Twin(screen, ParallelCoordinates(Link(bench)))
    spans = np.sort(np.random.default_rng(axis).uniform(0, 1, (6, 2))).tolist()
    for low, high in [*spans, (-0.03, 0.06), (-0.03, 0.5), (0.5, 1.05), (0, 1), (0.995, 1.05)]:
        axes.box(axis - 0.1, low, axis + 0.1, high)
        assert selected(screen) == bench.selection.positions.tolist(), (low, high)
        assert screen.text("#parallel-hint") == axes.pane.caption()
        axes.assert_close("brushes", "left", "bottom", "top")


def test_a_brush_on_the_score_says_when_weights_have_moved_its_rows(screen, bench):
    screen.page.evaluate(BOX, [AXES, (-0.1, 0.3, 0.1, 1)])
    caption, rows = screen.text("#parallel-hint"), selected(screen)
    screen.page.get_by_role("slider").last.fill("1")
    assert screen.text("#parallel-hint") == f"{caption} before the scores changed"
    assert selected(screen) == rows
    screen.click("Reset")
    assert screen.text("#parallel-hint") == caption


def test_the_map_has_the_same_pixels_and_marks(screen, bench):
    scatter = Twin(screen, Scatter(Link(bench)))
    ranges = """() => Object.fromEntries(['x_range', 'y_range'].map(
        axis => [axis, [modelOf('scatter')[axis].start, modelOf('scatter')[axis].end]]))"""
    scatter.send(RangeXY, **{x: tuple(ends) for x, ends in screen.page.evaluate(ranges).items()})
    scatter.box(0, -99, 99, 99)
    assert selected(screen) == bench.selection.positions.tolist()
    scatter.assert_close("top", "x", "y", "score")
    for layer in ("all", "selected"):
        there, here = scatter.images(layer)
        assert np.count_nonzero(there != here) < 0.02 * np.count_nonzero(here)
