"""How well learnt rules catch unseen anomalies, and how long they take to learn.

python -m benchmarks.rules [quality | speed]
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from benchmarks.common import SPEED_HEADER, labelled, print_table, quality_sets, seconds, speed_row

REVIEWS = 60
SPLITS = 3
MARGIN = 0.10


def split(values, truth, seed=0):
    """70% of the rows to label and learn on, and 30% to test on: (frame, truth) of each."""
    order = np.random.default_rng(seed).permutation(len(values))
    frame = pd.DataFrame(values).add_prefix("x")
    parts = np.split(order, [round(0.7 * len(order))])
    return [(frame.iloc[rows].reset_index(drop=True), truth[rows]) for rows in parts]


def reviewed(frame, truth, explore):
    """A workbench whose queue has been answered from the truth, five rows at a time."""
    bench = wb.Workbench(frame, progress=False)
    for _ in range(REVIEWS // 5):
        rows = bench.suggest(5, explore)
        bench.labels.mark(rows[truth[rows]], "anomaly")
        bench.labels.mark(rows[~truth[rows]], "normal")
    return bench


def small_tree():
    return DecisionTreeClassifier(max_leaf_nodes=8, random_state=0)


def measure(values, truth, seed, explore):
    """F1 of the rules, of ADOA's and of two trees, then the rules' conditions in all classes."""
    (frame, known), (unseen, answers) = split(values, truth, seed)
    bench = reviewed(frame, known, explore)
    rows = bench.labels.frame.index
    guesses = [np.zeros(len(unseen), bool)] * 2
    if known[rows].any():
        guesses = [bench.rules.learn(m).predict(unseen) != "normal" for m in ("adoa", "default")]
    guesses.reverse()
    guesses += [
        small_tree().fit(frame.loc[r], known[r]).predict(unseen) for r in (rows, frame.index)
    ]
    conditions = sum(len(rule.conditions) for rule in bench.rules)
    return [*(f1_score(answers, guess, zero_division=0) for guess in guesses), conditions]


def quality():
    trees = "8-leaf tree, same labels", "8-leaf tree, all the truth"
    for explore in (0, 0.2):
        runs = {
            name: [measure(values, truth, seed, explore) for seed in range(SPLITS)]
            for name, values, truth in quality_sets(min_anomalies=30)
        }
        means = {name: np.mean(figures, axis=0)[:4] for name, figures in runs.items()}
        ours, _, tree, _ = means["**mean**"] = np.mean(list(means.values()), axis=0)
        print_table(
            (f"F1 after {REVIEWS} reviews, explore={explore}", "Ours", "ADOA tree", *trees),
            ((name, *(f"{f1:.3f}" for f1 in f1s)) for name, f1s in means.items()),
        )
        longest = int(np.array(list(runs.values()))[..., 4].max())
        verdict = "met" if ours >= tree + MARGIN and longest <= 12 else "**missed**"
        print(f"\n{ours - tree:+.3f} over the tree, in at most {longest} conditions.", end=" ")
        print(f"Target: +{MARGIN:.2f} in at most 12, {verdict}.")


def speed():
    values, truth = labelled("cover")
    bench = wb.Workbench(values, progress=False)
    for label, rows in (("anomaly", truth), ("normal", ~truth)):
        bench.labels.mark(bench.scores[rows].nlargest(REVIEWS // 2).index, label)
    bench.rules.learn()
    ours = seconds(lambda: bench.rules.learn().frame)
    what = f"Learn rules and count their rows, {len(values):,} rows"
    peers = {"8-leaf tree": small_tree(), "full tree": DecisionTreeClassifier(random_state=0)}
    rows = (
        speed_row(
            what, ours, f"scikit-learn's {name}", seconds(lambda t=tree: t.fit(values, truth)), 1
        )
        for name, tree in peers.items()
    )
    print_table(SPEED_HEADER, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["quality", "speed"])
    chosen = parser.parse_args().part
    for part in (quality, speed):
        if chosen in (None, part.__name__):
            part()
