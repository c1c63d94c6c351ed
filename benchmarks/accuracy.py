"""Ranking with no labels, beside an isolation forest and PyOD's ADEngine."""

import warnings
from dataclasses import replace

import numpy as np
from pyod.utils.ad_engine import ADEngine
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

import workbench as wb
from benchmarks.common import print_table, quality_sets

MARGIN = 0.02
MOST_LOST = 0.005
PEERS = ("Isolation forest", "ADEngine")


def rankings(values):
    bench = wb.Workbench(values, progress=False)
    components = bench.ensemble.components.values()
    unsampled = [replace(component, reference_rows=len(values)) for component in components]
    with warnings.catch_warnings(action="ignore"):
        consensus = ADEngine().investigate(values).consensus["scores"]
    return {
        "Ours": bench.scores,
        "Isolation forest": -IsolationForest(random_state=0).fit(values).score_samples(values),
        "ADEngine": consensus,
        "Paper preset": wb.Workbench(values, preset="paper", progress=False).scores,
        "Ours, full references": wb.Workbench(values, components=unsampled, progress=False).scores,
    }


def pair(figures):
    return "{:.3f} / {:.3f}".format(*figures)


def main():
    sets = {
        name: {
            method: (roc_auc_score(truth, scores), average_precision_score(truth, scores))
            for method, scores in rankings(values).items()
        }
        for name, values, truth in quality_sets()
    }
    methods = list(next(iter(sets.values())))
    means = {m: np.mean([figures[m] for figures in sets.values()], axis=0) for m in methods}
    rows = (sets | {"**Mean**": means}).items()
    header = ("ROC AUC / average precision", *methods)
    print_table(header, ((name, *map(pair, figures.values())) for name, figures in rows))

    leads = means["Ours"] - np.max([means[peer] for peer in PEERS], axis=0)
    lost = means["Ours, full references"][0] - means["Ours"][0]
    checks = [
        ("ROC AUC over the better peer", leads[0], f"+{MARGIN}", leads[0] >= MARGIN),
        ("Average precision over the better peer", leads[1], f"+{MARGIN}", leads[1] >= MARGIN),
        ("ROC AUC lost to reference samples", lost, f"at most {MOST_LOST}", lost <= MOST_LOST),
    ]
    print_table(
        ("What", "Ours", "Target"),
        (
            (what, f"{figure:+.3f}", f"{target}, {'met' if met else '**missed**'}")
            for what, figure, target, met in checks
        ),
    )


if __name__ == "__main__":
    main()
