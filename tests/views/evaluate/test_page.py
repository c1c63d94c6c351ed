"""The Evaluate page."""

import threading

import holoviews as hv
import numpy as np
from sklearn.metrics import roc_auc_score

import workbench as wb
from workbench.views.evaluate import reviews
from workbench.views.evaluate.chart import LineChart, Stroke
from workbench.views.link import Link


def test_each_detector_and_the_simulation_are_drawn(clumps, browser):
    screen = browser.show(clumps, "Evaluate", wait_for="roc")
    screen.until(lambda: len(screen.source("roc-lines")["xs"]) == 7)
    area = roc_auc_score(clumps.table.truth, clumps.scores)
    screen.until(lambda: f"Ensemble\t{area:.3f}" in screen.text(".areas .content"))
    assert "100 reviews found 40 of the 40 anomalies" in screen.text(".headline")
    screen.until(lambda: screen.text(".simulation tbody").split()[-1] == "40")
    screen.until(lambda: screen.source("found-lines")["xs"])
    lines = screen.source("found-lines")
    assert lines["ys"][lines["title"].index("queue")][-1] == 40

    clumps.labels.mark(45, "anomaly")
    screen.until(lambda: "With labels" in screen.source("precision-recall-lines")["title"])
    screen.until(lambda: "your reviews" in screen.source("found-lines")["title"])
    screen.choose("Reviews", "50 reviews")
    screen.click("Run")
    screen.until(lambda: screen.text(".headline").startswith("50 reviews"))
    screen.until(lambda: screen.page.evaluate("modelOf('found').x_range.end") < 51)


def test_a_simulation_can_be_stopped(clumps, browser, monkeypatch):
    ended = threading.Event()

    def endless(*arguments):
        try:
            while not ended.wait(0.2):
                arguments[-1](0.5, "")
        finally:
            ended.set()

    monkeypatch.setattr(reviews, "simulate", endless)
    screen = browser.show(clumps, "Evaluate", wait_for="roc")
    screen.click("Stop")
    screen.until(ended.is_set)
    screen.until(lambda: "Stop" not in screen.text(".simulation .content"))


def test_without_a_truth_column_it_says_what_it_needs(clumps, browser):
    bench = wb.Workbench(clumps.table.frame[["a", "b"]], components=["knn"], progress=False)
    screen = browser.show(bench, "Evaluate")
    screen.until(lambda: "has no truth column" in screen.text(".simulation .content"))
    screen.click("Choose the truth on the Data page")
    screen.page.locator(".bk-active", has_text="Data").wait_for()


def test_a_chart_is_a_dynamic_map_that_follows_its_lines(clumps):
    chart = LineChart(Link(clumps), "chart", "x", "y")
    figure = chart.figure.render()
    assert isinstance(chart.figure.plot, hv.DynamicMap)
    for heights in ([0, 1, 4], [0, 2, 9]):
        chart.show({"line": (np.arange(3), np.array(heights))}, {"line": Stroke("#123456")})
        assert figure.select_one({"name": "chart-lines"}).data["ys"][0].tolist() == heights
        assert heights[-1] < figure.y_range.end < 1.1 * heights[-1]
