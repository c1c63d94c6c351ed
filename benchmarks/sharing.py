"""The standalone file's size and brush, and a shared server's memory and brush."""

import os
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil

import workbench as wb
from benchmarks import stopwatch
from benchmarks.common import duration, labelled, print_table
from tests.server import client

ROWS, COLUMNS, TABS, VISITS = 50_000, 12, 5, 50
APP = Path(__file__).parents[1] / "apps" / "explore.py"
# Panel waits 15 s before it ends a closed tab's session. That would only slow the measurement.
SOON = ("--unused-session-lifetime", 4_000, "--check-unused-sessions", 500)


def table():
    """Forest cover, with two more columns of full-precision noise, which compress worst."""
    values = labelled("cover", ROWS)[0]
    noise = np.random.default_rng(0).normal(size=(ROWS, COLUMNS - values.shape[1]))
    return pd.DataFrame(np.hstack([values, noise])).add_prefix("column ")


def shown(browser, url):
    screen = browser.open(url)
    stopwatch.wait_for_picture(screen)
    stopwatch.settle(screen)
    return screen


def all_at_once(screens, turn):
    """Each tab's brush, when all are released in the same moment."""
    for screen in screens:
        left, top, width, height = screen.page.evaluate("frameOf", "scatter")
        screen.page.mouse.move(left + 0.3 * width, top + 0.3 * height)
        screen.page.mouse.down()
        screen.page.mouse.move(left + (0.5 + 0.02 * turn) * width, top + 0.55 * height, steps=2)
    for screen in screens:
        screen.page.mouse.up()
    return [stopwatch.timed(screen, lambda: None) for screen in screens]


def megabytes_after_visits(url, server, count):
    """A visit builds and fetches the whole page, as a browser's does, and closes it."""
    for _ in range(count):
        port, path = urlsplit(url).port, urlsplit(url).path
        assert "glyph-matrix" in client.pull(port, client.page(port, {}, path)[1], {}, path=path)
    time.sleep(12)  # for the last session to end, and Panel to collect its garbage
    return server.memory_info().rss / 1e6


def measurements(folder):
    project, page = folder / "cover.workbench", folder / "cover.html"
    bench = wb.Workbench(table(), progress=False)
    bench.save(project)
    size = bench.export(page).size / 1e6
    yield (
        f"Standalone file, {ROWS:,} x {COLUMNS}",
        f"{size:.1f} MB",
        "",
        "",
        verdict("under 15 MB", size < 15),
    )

    command = ("serve", APP, "--address", "127.0.0.1", *SOON)
    environment = os.environ | {"WORKBENCH_HOME": str(folder)}
    with stopwatch.server("panel", *command, last=("--args", project), env=environment) as address:
        (server,) = psutil.Process().children()
        url = f"{address}explore"
        with stopwatch.browser() as browser:
            alone = shown(browser, page.as_uri())
            standalone = stopwatch.brush_seconds(alone, "scatter", served=False)
            alone.page.close()
            screens = [shown(browser, url)]
            served = stopwatch.brush_seconds(screens[0], "scatter")
            yield compared(
                "Brush in the file",
                standalone,
                "served",
                served,
                verdict("no slower", standalone <= served),
            )

            screens += [shown(browser, url) for _ in range(TABS - 1)]
            in_turn = stopwatch.brush_seconds(screens[0], "scatter")
            yield compared(f"Brush, {TABS} tabs open", in_turn, "1 tab", served)
            at_once = statistics.median(np.ravel([all_at_once(screens, turn) for turn in range(3)]))
            yield compared(f"{TABS} tabs brushing at once", at_once, "1 tab", served)

        before = megabytes_after_visits(url, server, 5)
        after = megabytes_after_visits(url, server, VISITS)
        what = f"Server's memory after {VISITS} more opens and closes"
        yield what, f"{after:.0f} MB", f"before: {before:.0f} MB", f"{after / before:.2f}x", ""


def verdict(target, met):
    return f"{target}, {'met' if met else '**missed**'}"


def compared(what, ours, name, other, target=""):
    return what, duration(ours), f"{name}: {duration(other)}", f"{ours / other:.2f}x", target


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(("What", "Ours", "Against", "Ratio", "Target"), measurements(Path(folder)))
