"""Brush to repaint on the whole Explore page, and start to first picture, beside stock HoloViews.

python -m benchmarks.brushing [ROWS ...]
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import stopwatch
from benchmarks.common import SPEED_HEADER, duration, print_table, speed_row
from benchmarks.stock_linking import COLUMNS, correlated_rows

PEER = Path(__file__).with_name("stock_linking.py")
TARGETS = {10_000: 3, 286_000: 3, 1_000_000: 15}
# Where each drag starts and ends, as shares of the figure's frame.
DRAGS = {
    "scatter": ((0.30, 0.30), (0.52, 0.55)),
    "parallel-coordinates": ((0.21, 0.20), (0.22, 0.45)),
    "glyph-matrix": ((0.24, 0.50), (0.32, 0.62)),
}


def ours(source, folder, **environment):
    env = os.environ | {"WORKBENCH_HOME": tempfile.mkdtemp(dir=folder)} | environment
    return stopwatch.server("workbench", "serve", source, "--no-browser", env=env)


def peer(rows):
    options = ("--address", "127.0.0.1")
    return stopwatch.server("panel", "serve", PEER, *options, last=("--args", rows))


def shown(browser, url, quiet, ready="body"):
    screen = browser.open(url)
    screen.page.locator(ready).wait_for(timeout=600_000)
    stopwatch.wait_for_picture(screen)
    stopwatch.settle(screen, quiet)
    return screen


def brushes(rows, folder):
    quiet = 1.5 + rows / 300_000  # the peer pauses between its repaints
    with peer(rows) as url, stopwatch.browser() as browser:
        stock = stopwatch.brush_seconds(shown(browser, url, quiet), "", quiet=quiet)
    table = Path(folder, f"{rows}.parquet")
    correlated_rows(rows)[COLUMNS].to_parquet(table)
    with ours(table, folder) as url, stopwatch.browser() as browser:
        screen = shown(browser, url, quiet, ready=".label-counts")  # not the preview
        for figure, drag in DRAGS.items():
            seconds = stopwatch.brush_seconds(screen, figure, *drag)
            what = f"Brush on `{figure}`, {rows:,} rows"
            yield speed_row(what, seconds, "`link_selections`", stock, TARGETS.get(rows, 3))
            stopwatch.timed(screen, lambda: screen.click("Clear"))


def first_picture(start_server, repeats=3):
    def once():
        with stopwatch.browser() as browser:
            start = time.perf_counter()
            with start_server() as url:
                stopwatch.wait_for_picture(browser.open(url))
                seconds = time.perf_counter() - start
                browser.close_tabs()
        return seconds

    return statistics.median(once() for _ in range(repeats))


def first_pictures(folder):
    stock = first_picture(lambda: peer(5_000))
    empty_cache = tempfile.mkdtemp(dir=folder)
    runs = {
        "Start to first picture, demo": first_picture(lambda: ours("transactions", folder)),
        "The same with no kernel compiled yet": first_picture(
            lambda: ours("transactions", folder, NUMBA_CACHE_DIR=empty_cache), repeats=1
        ),
    }
    for what, seconds in runs.items():
        yield what, duration(seconds), duration(stock), f"{seconds / stock:.2f}x"


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            SPEED_HEADER, (row for rows in sizes or TARGETS for row in brushes(rows, folder))
        )
        if not sizes:
            header = ("What", "Ours", "`link_selections` app", "Ours / peer (target: at most 1.5x)")
            print_table(header, first_pictures(folder))


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]])
