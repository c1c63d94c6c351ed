"""Reads the page as drawn, and works out what it should show by other means."""

import numpy as np
from scipy.stats import kendalltau


def ranks(scores):
    """From 1, the highest score first."""
    return scores.rank(ascending=False, method="first").astype(int)


def taus(scores):
    return scores.corr(lambda a, b: kendalltau(a, b).statistic)


def average_taus(scores):
    return (taus(scores).sum() - 1) / (scores.shape[1] - 1)


def each(screen, selector, expression):
    """A JavaScript expression in `e`, for each element."""
    return screen.page.locator(selector).evaluate_all(f"all => all.map(e => ({expression}))")


def listed(screen, where):
    return [int(row) for row in each(screen, f"{where} .row", "e.dataset.link")]


def segments(screen, source):
    """The start and end of each segment in a broken line, as complex numbers."""
    data = screen.source(source)
    points = np.array(data["x"], float) + 1j * np.array(data["y"], float)
    return points.reshape(-1, 3)[:, :2]


def polygon(points):
    return np.array([complex(*map(float, point.split(","))) for point in points.split()])


def open_pair(screen, bench, left, right):
    """Tap a glyph, and wait for its lists. Returns the pair's scores."""
    scores = bench.ensemble.scores.iloc[:, [left, right]]
    screen.tap("inspection", left, -right)
    screen.until(lambda: bench.selection.components == list(scores))
    screen.until(lambda: each(screen, ".rankings h3", "e.textContent") == list(scores))
    return scores


def drag(screen, start, end):
    mouse = screen.page.mouse
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=3)
    mouse.up()


def inside(locator, x=0.5, y=0.5):
    """A point on the page, as shares of an element's box."""
    box = locator.evaluate("e => e.getBoundingClientRect().toJSON()")
    return box["x"] + x * box["width"], box["y"] + y * box["height"]
