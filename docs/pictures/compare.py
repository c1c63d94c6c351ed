"""Draws the pictures of docs/compare.md, and prints its figures: python -m docs.pictures.compare"""

import io
from pathlib import Path

import pandas as pd
from PIL import Image
from sklearn.metrics import roc_auc_score

import workbench as wb
from benchmarks.stopwatch import browser, settle

IMAGES = Path(__file__).parents[1] / "images"
LABELLED_FROM_EACH = 10


def save(screen, name, box=None):
    """Save the page, or the part (left, top, right, bottom) of it."""
    settle(screen, quiet=2)
    picture = Image.open(io.BytesIO(screen.page.screenshot())).crop(box).convert("RGB")
    picture.save(IMAGES / f"compare-{name}.webp", quality=92)  # a palette would tint the cells


def report(bench):
    truth, weights = bench.table.truth, bench.weights.values
    scores = bench.ensemble.detector_scores.assign(combined=bench.ensemble.scores @ weights)
    figures = {
        "weight": bench.weights.by_detector,
        "AUC": scores.apply(lambda column: roc_auc_score(truth, column)),
        "malignant in top 100": scores.apply(
            lambda column: truth[column.nlargest(100).index].sum()
        ),
    }
    print(f"\n{len(bench.labels)} labels\n{pd.DataFrame(figures).round(3)}")


def label_the_top(screen, bench):
    """Click the first rows of both lists, once if they are malignant and twice if not."""
    for hand in ("left", "right"):
        for at in range(LABELLED_FROM_EACH):
            row = screen.page.locator(f".rankings .{hand} .row").nth(at)
            position = int(row.get_attribute("data-link"))
            if position not in bench.labels.judgements.positions:
                for label in ("anomaly", "normal")[: 1 if bench.table.truth[position] else 2]:
                    row.locator(".bars").click()
                    row.and_(screen.page.locator(f"[data-mark={label}]")).wait_for()


bench = wb.Workbench("breast-cancer", preset="paper", progress=False)
print(bench.ensemble.average_tau().round(2).to_dict())
report(bench)
with browser() as opened:
    screen = opened.show(bench, "Compare", wait_for="inspection")
    screen.page.locator(".sensitivity").nth(5).wait_for()
    screen.click("Open the pair that agrees least")
    save(screen, "page")
    print(screen.text(".hints .line"), screen.text(".heads .gutter"))

    label_the_top(screen, bench)
    screen.page.mouse.move(0, 0)
    save(screen, "labelled", (0, 57, 1600, 700))
    print(bench.labels.frame["label"].value_counts().to_dict(), screen.text(".verdict p"))
    report(bench)

    screen.click("Rank against rank")
    screen.page.get_by_role("button", name=" only (").nth(1).click()
    screen.until(lambda: not bench.selection.components)
    save(screen, "ranks", (1000, 55, 1600, 1000))
    only = bench.selection.positions
    print(f"\n{len(only)} rows only in the second; {bench.table.truth[only].sum()} malignant")

    bench.selection.clear()
    screen.hover("inspection", 4.5, -7.5)
    screen.page.mouse.wheel(0, -420)
    screen.page.mouse.move(0, 0)
    save(screen, "glyphs", (322, 55, 1000, 700))
