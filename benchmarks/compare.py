"""How fast the Compare page answers with 36 components, 60 columns and 286,000 rows."""

import statistics
import time

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.common import duration, print_table
from benchmarks.stopwatch import browser, settle, timed

ROWS, COLUMNS = 286_000, 60
# The page's cost does not depend on the detectors, so most are the two that fit fastest.
COMPONENTS = ["ocsvm", "lof", "knn", "abod", *["iforest", "rcov"] * 16]


def large_bench():
    rng = np.random.default_rng(0)
    values = rng.standard_t(5, (ROWS, 8)) @ rng.normal(size=(8, COLUMNS))
    frame = pd.DataFrame(values + rng.standard_t(5, values.shape)).add_prefix("sensor ")
    return wb.Workbench(frame, components=COMPONENTS, bagging="random", progress=False)


def measure(opened, bench):
    start = time.perf_counter()
    screen = opened.show(bench, "Compare")
    screen.page.locator(".rankings .row").first.wait_for()
    yield "Open the page, up to the first rankings", time.perf_counter() - start
    screen.page.locator(".sensitivity").nth(5).wait_for()
    settle(screen)

    def median(gesture):
        return statistics.median(timed(screen, lambda at=at: gesture(at)) for at in range(3))

    yield "Tap a glyph", median(lambda at: screen.tap("inspection", at, -20))
    barcodes = screen.page.locator(".rankings .bars")
    yield "Label a row", median(lambda at: barcodes.nth(at).click())
    screen.click("Rank against rank")
    screen.wait_for("rank-scatter")
    settle(screen)
    yield (
        "Brush rank against rank",
        median(lambda at: screen.drag("rank-scatter", (-5, -5), (-1 - at, -1))),
    )
    screen.hover("inspection", 5, -25)
    yield "Zoom in on the glyphs", timed(screen, lambda: screen.page.mouse.wheel(0, -400))


def main():
    bench = large_bench()
    with browser() as opened:
        rows = ((what, duration(seconds)) for what, seconds in measure(opened, bench))
        print_table(("Compare page, 286,000 x 60, 36 components", "Time"), rows)


if __name__ == "__main__":
    main()
