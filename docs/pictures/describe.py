"""The pictures of docs/rules.md: `python -m docs.pictures.describe`."""

from io import BytesIO
from pathlib import Path

import pandas as pd
from PIL import Image

import workbench as wb
from benchmarks import stopwatch
from benchmarks.common import data_file


def transactions():
    bench = wb.Workbench("transactions")
    kinds = bench.table.truth_kinds
    for row in (row for _ in range(12) for row in bench.suggest(5)):
        normal = kinds[row] == "normal"
        bench.labels.mark(row, "normal" if normal else "anomaly", None if normal else kinds[row])
    return bench


def wines():
    best = pd.read_csv(data_file("papers/wine_quality.csv")).query("quality >= 8")
    bench = wb.Workbench(best.drop(columns="quality").drop_duplicates(ignore_index=True))
    bench.labels.mark(bench.rules.isolation.nlargest(3).index, "anomaly")
    bench.rules.set_kind_count(2)
    similarity = bench.rules.similarity.max(axis=1).drop(bench.labels.frame.index)
    bench.labels.mark(similarity.nlargest(3).index, "anomaly")
    return bench


with stopwatch.browser() as browser:
    for scenario in (transactions, wines):
        bench = scenario()
        print(bench.rules.learn().frame.to_string(), bench.rules.isolation.max())
        screen = browser.show(bench, "Describe", wait_for="describe-scatter")
        screen.click("Highlight")
        screen.hover("describe-scatter", *bench.ensemble.map()[1][bench.rules.rows(0)[0]])
        stopwatch.settle(screen, 2)
        path = Path(__file__).parents[1] / "images" / f"describe-{scenario.__name__}.webp"
        Image.open(BytesIO(screen.page.screenshot())).save(path, quality=88)
