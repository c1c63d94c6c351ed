"""Every step of the job, through every interface, on tables of many shapes.

python -m benchmarks.interfaces [python] [command] [app] [notebook] [standalone] [TABLE ...]

The table "5M x 10" is measured only when it is named.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

import pandas as pd
from pyod.models.iforest import IForest

import workbench as wb
from benchmarks import gestures, stopwatch
from benchmarks.brushing import ours
from benchmarks.common import duration, print_table, seconds
from benchmarks.shapes import TABLES, flights
from tests import jupyterlab
from workbench.model import write_table

# The usual script: one detector on the numeric columns, with no reasons, rules or stored table.
PEER_SCRIPT = """
import sys, pandas
from pyod.models.iforest import IForest
frame = pandas.read_csv(sys.argv[1])
forest = IForest(n_jobs=-1).fit(frame.select_dtypes("number").fillna(0))
frame.assign(score=forest.decision_scores_).to_csv(sys.argv[2])
"""


def in_python(path):
    times = {}

    def step(name, job):
        start = time.perf_counter()
        result = job()
        times[name] = time.perf_counter() - start
        return result

    def review():
        for turn, row in enumerate(bench.suggest(5)):
            bench.labels.mark(row, "anomaly" if turn % 2 else "normal")

    table = step("Read", lambda: wb.read_table(path))
    frame = step("*Peer: `pandas.read_csv`*", lambda: pd.read_csv(path))
    bench = step("Fit 12 components", lambda: wb.Workbench(table, progress=False))
    numbers = frame.select_dtypes("number").fillna(0)
    step("*Peer: PyOD's isolation forest alone*", lambda: IForest(n_jobs=-1).fit(numbers))
    step("Map", bench.ensemble.map)
    step("First label, with scores", lambda: (bench.labels.mark(0, "normal"), bench.scores))
    times["Five labels and the queue"] = seconds(review, 7)
    step("Explain a row, just after labels", lambda: bench.explain(1))
    step("Pin a weight, with scores", lambda: (bench.weights.pin("lof-1", 0.2), bench.scores))
    step("Refit one component", lambda: bench.ensemble.update("knn-1", n_neighbors=10))
    step("Learn rules", bench.rules.learn)
    project = step("Save", lambda: bench.save(path.with_suffix(".workbench"), overwrite=True))
    step("Load", lambda: wb.load(project).scores)
    step("Score the file", lambda: bench.score(path))
    step("Score one row", lambda: bench.score(table.frame.iloc[:1]))
    step("Export", lambda: bench.export(path.with_suffix(".html")))
    return times


def on_the_command_line(path):
    project, out = path.with_name("saved.workbench"), path.with_name("out.csv")
    project.unlink(missing_ok=True)
    command = ["-m", "workbench"]
    runs = {
        "`--help`": [*command, "--help"],
        "`inspect`": [*command, "inspect", path],
        "`detect --save`": [*command, "detect", path, "-o", out, "--save", project],
        "*Peer: a pandas and PyOD script*": ["-c", PEER_SCRIPT, path, out],
        "`score`": [*command, "score", project, path, "-o", out],
        "`export`": [*command, "export", project, "-o", out.with_suffix(".html")],
    }

    def run(arguments):
        subprocess.run(
            [sys.executable, *map(os.fspath, arguments)], check=True, capture_output=True
        )

    return {name: seconds(lambda each=each: run(each), 1) for name, each in runs.items()}


def in_the_app(path):
    times = {}
    with stopwatch.browser() as browser:
        start = time.perf_counter()
        with ours(path, path.parent) as url:
            screen = browser.open(url)
            times["Start to a sign of life"] = time.perf_counter() - start
            screen.page.locator(".header, [role=status]").first.wait_for()
            times["Start to progress bar or page"] = time.perf_counter() - start
            stopwatch.wait_for_picture(screen)
            times["Start to first picture"] = time.perf_counter() - start
            if not screen.page.locator(".label-counts").count():  # that was a preview
                screen.page.locator(".label-counts").wait_for(timeout=600_000)
                stopwatch.wait_for_picture(screen)
            times["The same, of every row"] = time.perf_counter() - start
            used = gestures.in_the_app(screen, path, quiet=_quiet(times))
            browser.close_tabs()
        start = time.perf_counter()
        with ours(path, path.parent) as url:
            stopwatch.wait_for_picture(browser.open(url))
            times["The same, resuming saved work"] = time.perf_counter() - start
            browser.close_tabs()
    return times | used


def in_a_notebook(path):
    code = f"import workbench as wb\nwb.Workbench({str(path)!r})"
    notebook = jupyterlab.one_cell(Path(tempfile.mkdtemp(dir=path.parent)), code)
    with jupyterlab.serving(notebook, subprocess.DEVNULL) as url, stopwatch.browser() as browser:
        screen = jupyterlab.open_notebook(browser, url)
        start = time.perf_counter()
        jupyterlab.run(screen, "import")
        stopwatch.wait_for_picture(screen)
        times = {"First cell to first picture": time.perf_counter() - start}
        return times | gestures.in_the_app(screen, path, quiet=_quiet(times))


def in_the_standalone_file(path):
    with redirect_stderr(StringIO()):
        wb.Workbench(path, progress=False).export(page := path.with_suffix(".html"))
    with stopwatch.browser() as browser:
        start = time.perf_counter()
        screen = browser.open(page.as_uri())
        stopwatch.wait_for_picture(screen)
        return {"Open": time.perf_counter() - start} | gestures.in_the_standalone_file(screen)


def _quiet(times):
    """How long a page must be still to count as done. Slow tables pause between repaints."""
    return 0.4 + max(times.values()) / 20


INTERFACES = {
    "python": in_python,
    "command": on_the_command_line,
    "app": in_the_app,
    "notebook": in_a_notebook,
    "standalone": in_the_standalone_file,
}


def main(words):
    warnings.simplefilter("ignore")
    names = [word for word in words if word in TABLES] or list(TABLES)[:-1]
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.csv") for name in names}
        for name, path in paths.items():
            write_table(TABLES[name](), path)
        flights(3_000).to_csv(warm := Path(folder, "warm.csv"), index=False)
        in_python(warm)
        for interface in [word for word in words if word in INTERFACES] or INTERFACES:
            columns = [INTERFACES[interface](path) for path in paths.values()]
            rows = ([step, *(duration(each[step]) for each in columns)] for step in columns[0])
            print_table([interface.capitalize(), *names], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
