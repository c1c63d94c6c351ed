"""The picture of Explore: `python -m docs.pictures.explore`."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

import workbench as wb
from benchmarks import stopwatch

bench = wb.Workbench("transactions")
kinds = bench.table.truth_kinds
for row in (row for _ in range(4) for row in bench.suggest(5)):
    normal = kinds[row] == "normal"
    bench.labels.mark(row, "normal" if normal else "anomaly", None if normal else kinds[row])

with stopwatch.browser() as browser:
    screen = browser.show(bench, wait_for="scatter")
    x, y = bench.ensemble.map()[1].T
    screen.drag("scatter", (x.min() - 0.3, y.max()), (np.quantile(x, 0.2), y.min()))
    screen.until(lambda: bench.selection.active)
    stopwatch.settle(screen, 2)
    picture = Image.open(BytesIO(screen.page.screenshot()))
picture.save(Path(__file__).parents[1] / "images" / "explore.webp", quality=88)
