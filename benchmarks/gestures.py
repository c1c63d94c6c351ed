"""Seconds for each gesture, on an app that is open in a browser."""

import statistics
from functools import partial

from benchmarks import stopwatch
from benchmarks.brushing import DRAGS

RANKINGS_DRAWN = """() => Bokeh.documents.flatMap(document => [...document.all_models])
  .some(model => model.content?.includes?.('class="sides"'))
  && (performance.now() - probe.start) / 1000"""


def in_the_app(screen, second_file, quiet):
    page, timed = screen.page, partial(stopwatch.timed, screen, quiet=quiet)

    def enter(label, text):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")

    def download(choice):
        with page.expect_download(timeout=600_000):
            screen.choose_command("Download", choice)

    def drop(path):
        page.locator("input[type=file]").last.set_input_files(path)
        page.locator(".outcome").wait_for(timeout=600_000)

    times = _on_explore(screen, quiet, served=True)
    times["Pin a weight"] = timed(partial(enter, "lof-1", "20"))
    screen.click("Compare")
    times["Open Compare"] = page.wait_for_function(RANKINGS_DRAWN, timeout=600_000).json_value()
    times["The same, with every sensitivity curve"] = timed(lambda: None)
    times["Refit a detector"] = timed(partial(enter, "knn n_neighbors", "12"))
    times["Open Describe"] = timed(partial(screen.click, "Describe"))
    times["Hover over a row, in four panes"] = timed(partial(_point_at_a_label, screen))
    times["Learn rules"] = timed(partial(screen.click, "Generate rules"))
    times["Open Evaluate"] = timed(partial(screen.click, "Evaluate"))
    times["Open Data"] = timed(partial(screen.click, "Data"))
    times["Upload and score the file"] = timed(partial(drop, second_file))
    timed(partial(screen.click, "Explore"))  # it catches up with the refit
    times["Back to an open page"] = timed(partial(screen.click, "Describe"))
    times["Export"] = timed(partial(download, "app"))
    return times


def in_the_standalone_file(screen):
    times = _on_explore(screen, 0.5, served=False)
    slider = screen.page.get_by_label("lof-1")
    move = partial(slider.press, "ArrowRight")
    return times | {"Move a weight": stopwatch.timed(screen, move, 0.5, served=False)}


def _on_explore(screen, quiet, served):
    timed, times = partial(stopwatch.timed, screen, quiet=quiet, served=served), {}

    def point_at(figure, across, down):
        left, top, width, height = screen.page.evaluate("frameOf", figure)
        screen.page.mouse.move(left + across * width, top + down * height)

    def zoom():
        point_at("scatter", 0.5, 0.5)
        screen.page.mouse.wheel(0, -200)

    stopwatch.settle(screen, 2 * quiet)
    for figure, drag in DRAGS.items():
        times[f"Brush `{figure}`"] = stopwatch.brush_seconds(
            screen, figure, *drag, drags=3, quiet=quiet, served=served
        )
        timed(partial(screen.click, "Clear"))
    times["Zoom"] = timed(zoom)
    times["Hover over a glyph"] = timed(partial(screen.hover, "glyph-matrix", 2, -7), served=False)
    answers = [screen.page.locator(f"button.{label}").last for label in ["anomaly", "normal"] * 2]
    times["Label, until the new ranking is drawn"] = statistics.median(
        [timed(button.click) for button in answers][1:]
    )
    return times


def _point_at_a_label(screen):
    labelled = screen.source("describe-scatter-labels")
    screen.hover("describe-scatter", labelled["x"][-1], labelled["y"][-1])
