"""The three case studies of EnsembleLens (Xu et al., section 6), with the truth as the analyst.

python -m benchmarks.case_studies

Each study fits the paper's twelve components with its bagging method, and reviews 100 rows. Every
figure is a mean over the seeds 0 to 9, which draw the subspaces and, in the third, the anomalies.
"""

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.common import data_file, print_table
from workbench.feedback import curves
from workbench.state.simulation import ENSEMBLE, simulate

SEEDS = range(10)


def biodegradation(seed):
    """All 699 molecules that are not readily biodegradable, and 71 of those that are."""
    frame = pd.read_csv(data_file("papers/qsar_biodegradation.csv"))
    ready = frame["class"] == "RB"
    kept = pd.concat([frame[~ready], frame[ready].sample(71, random_state=seed)]).sort_index()
    return wb.read_table(kept, truth="class", anomalies=["RB"])


# The table, the bagging method, and the weights that the paper's analyst ended with.
STUDIES = {
    "Breast cancer": (lambda _: "breast-cancer", "random", (7, 20, 43, 4, 35, 1)),
    "Glass": (lambda _: "glass", "rotated", None),
    "Biodegradation": (biodegradation, "non-redundant", (8, 12, 12, 11, 12, 45)),
}
PAPERS_ORDER = ("ocsvm", "rcov", "iforest", "lof", "knn", "abod")


def run(table, bagging, seed):
    bench = wb.Workbench(table, preset="paper", bagging=bagging, seed=seed, progress=False)
    result, truth = simulate(bench, explore=0), bench.table.truth
    for label, anomalous in (("anomaly", True), ("normal", False)):
        bench.labels.mark(result.reviewed.index[result.reviewed["anomaly"] == anomalous], label)
    reweighted = curves(bench.ranker.current().base, truth).roc_auc
    detectors = pd.Series({id: each.detector for id, each in bench.ensemble.components.items()})
    figures = pd.DataFrame(
        {
            "auc": areas(bench.ensemble.detector_scores, truth),
            "best": areas(bench.ensemble.scores, truth).groupby(detectors).max(),
            "tau": bench.ensemble.average_tau().groupby(detectors).mean(),
            "weight": bench.weights.by_detector,
        }
    )
    return figures, (result.before[ENSEMBLE].roc_auc, reweighted, result.after.roc_auc)


def areas(scores, truth):
    return scores.apply(lambda column: curves(column.to_numpy(), truth).roc_auc)


def comparison(name, table, bagging, papers_weights):
    runs = [run(table(seed), bagging, seed) for seed in SEEDS]
    figures = pd.concat([each for each, _ in runs]).groupby(level=0)
    mean, low, high = figures.mean(), figures.min(), figures.max()

    def rows():
        for at, detector in enumerate(PAPERS_ORDER):
            own = mean.loc[detector]
            yield (
                detector,
                f"{own.auc:.2f} ({low.auc[detector]:.2f} to {high.auc[detector]:.2f})",
                f"{high.best[detector]:.2f}",
                f"{own.tau:.2f}",
                f"{own.weight:.0%}",
                f"{papers_weights[at] / sum(papers_weights):.0%}"
                if papers_weights
                else "not given",
            )
        titles = ("ensemble", "reweighted by 100 reviews", "with all that they taught")
        for title, area in zip(titles, np.mean([each for _, each in runs], axis=0), strict=True):
            yield title, f"{area:.2f}", "", "", "", ""

    header = ("ROC AUC (range)", "Best component", "Average tau", "Weight", "Paper's weight")
    print_table((f"{name}, {bagging} bagging", *header), rows())


if __name__ == "__main__":
    for name, recipe in STUDIES.items():
        comparison(name, *recipe)
