"""The review loop beside coniferest's AAD and PineForest, answered from the truth.

python -m benchmarks.review [found] [kinds] [timing] [screen]      (default: the first three)
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from coniferest.aadforest import AADForest
from coniferest.label import Label
from coniferest.pineforest import PineForest
from sklearn.metrics import average_precision_score

import workbench as wb
from benchmarks.common import (
    SPEED_HEADER,
    data_file,
    duration,
    labelled,
    print_table,
    quality_sets,
    speed_row,
)

REVIEWS, BATCH = 100, 5
PEERS = {"AAD": AADForest, "PineForest": PineForest}


class Ours:
    def __init__(self, table, explore):
        self.bench, self.explore = wb.Workbench(table, progress=False), explore
        self.tell(np.arange(0), np.zeros(0, bool))

    def tell(self, rows, anomalous):
        self.bench.labels.mark(rows[anomalous], "anomaly")
        self.bench.labels.mark(rows[~anomalous], "normal")
        self.scores = self.bench.scores.to_numpy()
        self.queue = self.bench.suggest(BATCH, explore=self.explore).to_numpy()


class Peer:
    def __init__(self, forest, values):
        self.values, self.forest = values, forest(random_seed=0).fit(values)
        self.rows, self.labels = np.arange(0), np.arange(0)
        self.tell(np.arange(0), np.zeros(0, bool))

    def tell(self, rows, anomalous):
        self.rows = np.append(self.rows, rows)
        self.labels = np.append(self.labels, np.where(anomalous, Label.ANOMALY, Label.REGULAR))
        if len(self.rows):
            self.forest.fit_known(self.values, self.values[self.rows], self.labels)
        self.scores = -self.forest.score_samples(self.values)
        order = np.argsort(-self.scores, kind="stable")[: len(self.rows) + BATCH]
        self.queue = order[~np.isin(order, self.rows)][:BATCH]


def review(learner, truth):
    """The rows reviewed, and the median time from five answers to new scores and a new queue."""
    reviewed, times = [], []
    for _ in range(REVIEWS // BATCH):
        rows, start = learner.queue, time.perf_counter()
        learner.tell(rows, truth[rows])
        times.append(time.perf_counter() - start)
        reviewed.extend(rows)
    return np.array(reviewed), statistics.median(times)


def found_and_precision(learner, truth):
    rows, _ = review(learner, truth)
    scores = learner.scores.copy()
    scores[rows] = np.where(truth[rows], scores.max() + 1, scores.min() - 1)
    return truth[rows].sum() / min(REVIEWS, truth.sum()), average_precision_score(truth, scores)


def verdict(text, met):
    return f"{text}, {'met' if met else '**missed**'}"


def found():
    def rows():
        results = []
        for name, values, truth in quality_sets(min_rows=1000):
            learners = [Ours(values, 0), *(Peer(forest, values) for forest in PEERS.values())]
            results.append([found_and_precision(learner, truth) for learner in learners])
            yield name, *(f"{a:.3f} / {b:.3f}" for a, b in results[-1])
        means = np.mean(results, axis=0)
        yield "**Mean**", *(f"**{a:.3f} / {b:.3f}**" for a, b in means)
        lead = means[0] - means[1]
        target = verdict("+0.03 on both", lead.min() >= 0.03)
        yield "Lead over AAD", f"{lead[0]:+.3f} / {lead[1]:+.3f}", target, ""

    print_table(("100 reviews: share found / average precision", "Ours", *PEERS), rows())


def attack_draws(draws=5):
    """NSL-KDD: 5,000 normal rows, 300 of `satan`, and up to 10 of each other attack."""
    frame = pd.read_csv(data_file("as-published/nsl_kdd_20_percent_training_set.csv"), header=None)
    for seed in range(draws):
        random = np.random.default_rng(seed)
        rows = [
            random.permutation(group)[: {"normal": 5000, "satan": 300}.get(kind, 10)]
            for kind, group in frame.groupby(41).indices.items()
        ]
        drawn = frame.iloc[random.permutation(np.concatenate(rows))].reset_index(drop=True)
        yield drawn.iloc[:, :41], drawn[41].to_numpy(str)


def kinds():
    def rows():
        results = []
        for draw, (frame, kind) in enumerate(attack_draws()):
            truth, values = kind != "normal", pd.get_dummies(frame).to_numpy(float, copy=True)
            values = np.ascontiguousarray(values[:, np.ptp(values, axis=0) > 0])
            learners = [Ours(frame, 0.2), *(Peer(forest, values) for forest in PEERS.values())]
            met = [kind[review(learner, truth)[0]] for learner in learners]
            results.append([(len(set(each) - {"normal"}), sum(each != "normal")) for each in met])
            yield f"Draw {draw + 1}", *(f"{a} / {b}" for a, b in results[-1])
        means = np.mean(results, axis=0)
        yield "**Mean**", *(f"**{a:.1f} / {b:.1f}**" for a, b in means)
        ratio = means[0] / means[1]
        target = verdict("2x / 75%", ratio[0] >= 2 and ratio[1] >= 0.75)
        yield "Against AAD", f"{ratio[0]:.1f}x / {ratio[1]:.0%}", target, ""

    print_table(("NSL-KDD, 100 reviews: kinds / anomalies", "Ours", *PEERS), rows())


def timing():
    def rows():
        for name in ("cover", "campaign", "mnist", "http"):
            values, truth = labelled(name, 5000)
            ours = review(Ours(values, 0.2), truth)[1]
            what = f"Five labels, new scores and queue, `{name}`, 5,000 rows"
            for peer, forest in PEERS.items():
                yield speed_row(what, ours, peer, review(Peer(forest, values), truth)[1], 2)

    print_table(SPEED_HEADER, rows())


def screen(rows=1_000_000):
    from benchmarks import brushing, stopwatch
    from benchmarks.stock_linking import COLUMNS, correlated_rows

    def label(tab, key):
        """Seconds from the key to the next card, and to the last repaint with the new ranking."""
        title = tab.page.locator(".review-card h3")
        title.evaluate(
            """title => new MutationObserver((_, observer) => {
                observer.disconnect();
                requestAnimationFrame(() => { probe.card = performance.now() });
            }).observe(title.closest('.content'), {childList: true})"""
        )
        settled = stopwatch.timed(tab, lambda: tab.page.keyboard.press(key), quiet=2)
        return tab.page.evaluate("probe.card - probe.start") / 1000, settled

    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "rows.parquet")
        correlated_rows(rows)[COLUMNS].to_parquet(table)
        with brushing.ours(table, folder) as url, stopwatch.browser() as browser:
            tab = brushing.shown(browser, url, quiet=3)
            brush = stopwatch.brush_seconds(tab, "scatter")
            stopwatch.timed(tab, lambda: tab.click("Clear"))
            card, settled = np.median([label(tab, key) for key in "ananan"][1:], axis=0)
    ranked = ("The same, until every pane shows the new ranking", duration(settled), *[""] * 4)
    shown = speed_row(f"One label to the next card, {rows:,} rows", card, "our brush", brush, 1)
    print_table(SPEED_HEADER, [shown, ranked])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (found, kinds, timing, screen)}
    chosen = sys.argv[1:] or ["found", "kinds", "timing"]
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    for name in chosen:
        parts[name]()
