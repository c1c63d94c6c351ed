"""Judging the ensemble and the review loop against a truth column."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from workbench.ensembles import detector_info, detector_scores
from workbench.errors import WorkbenchError
from workbench.feedback import Curves, curves, highest
from workbench.progress import Progress, silent
from workbench.state.label_records import ANOMALY, NORMAL
from workbench.state.project import Project
from workbench.state.ranking import Ranking
from workbench.state.snapshot import Snapshot
from workbench.state.workspace import Workspace
from workbench.tables import Table

ENSEMBLE, LEARNT = "Ensemble", "With labels"


@dataclass(frozen=True, eq=False)
class Simulation:
    """A review in which the truth column gave every answer."""

    reviewed: pd.DataFrame  # by row, in the order of review: anomaly, kind
    found: pd.DataFrame  # anomalies so far by number of reviews, for the queue and its yardsticks
    before: dict[str, Curves]  # with no labels
    after: Curves  # of the final ranking, with the reviewed rows where their labels put them
    weights: pd.Series  # by detector, at the end
    anomalies: int
    kinds: int

    @property
    def kinds_met(self) -> int:
        return self.reviewed["kind"][self.reviewed["anomaly"]].nunique()

    @property
    def headline(self) -> str:
        found = f"{self.reviewed['anomaly'].sum():,} of the {self.anomalies:,} anomalies"
        kinds = f", and met {self.kinds_met} of the {self.kinds} kinds" if self.kinds > 1 else ""
        return f"{len(self.reviewed):,} reviews found {found}{kinds}."

    def summary(self) -> pd.DataFrame:
        """ROC AUC and average precision for each ranking, and the detectors' final weights."""
        rankings = self.before | {f"After {len(self.reviewed):,} reviews": self.after}
        areas = [(each.roc_auc, each.average_precision) for each in rankings.values()]
        table = pd.DataFrame(areas, list(rankings), ["ROC AUC", "average precision"])
        return table.assign(**{"final weight": self.weights})

    def to_text(self) -> str:
        marks = np.unique(np.linspace(0, len(self.reviewed), 6).round().astype(int)[1:])
        parts = [
            self.headline,
            self.found.loc[marks].reset_index().to_string(index=False, float_format="%.1f"),
            self.summary().to_string(float_format="%.3f", na_rep=""),
        ]
        return "\n\n".join(parts)


def truth_of(table: Table) -> np.ndarray:
    """Return whether each row is an anomaly, where the table can be evaluated."""
    if table.truth is None:
        raise WorkbenchError(f"{table.name} has no truth column: name the one with the answers.")
    if table.truth.all() or not table.truth.any():
        raise WorkbenchError("The truth column must mark some rows as anomalies, and not all.")
    return table.truth


def detector_curves(now: Ranking) -> dict[str, Curves]:
    """Return each detector's curves, by its title. Labels do not move these."""
    truth = truth_of(now.fit.table)
    names, scores = detector_scores(now.fit)
    return {_title(name): curves(scores[:, at], truth) for at, name in enumerate(names)}


def ensemble_curves(now: Ranking) -> dict[str, Curves]:
    """Return the curves of the weighted ensemble, and of what any labels taught."""
    truth, labelled = truth_of(now.fit.table), now.judgements.positions
    found = {ENSEMBLE: curves(now.base, truth)}
    if now.relevance.scores is not now.base:
        scores = now.relevance.scores.copy()
        scores[labelled] = now.relevance.held_out(labelled)  # no credit for repeating a label
        found[LEARNT] = curves(scores, truth)
    return found


def simulate(
    bench: Workspace,
    reviews: int = 100,
    batch: int = 5,
    explore: float = 0.2,
    progress: Progress = silent,
) -> Simulation:
    """Review `batch` rows at a time through the real queue, answering from the truth column.

    It starts from no labels, on a copy that has the same components, pins and settings.
    """
    for name, count in (("reviews", reviews), ("batch", batch)):
        if not isinstance(count, Integral) or count < 1:
            raise WorkbenchError(f"{name} must be a whole number above 0, not {count!r}.")
    now = bench.project.now
    start = Snapshot(now.fit, pins=now.pins, settings=now.settings, inheritance=now.inheritance)
    trial = Workspace(Project(start), author="simulation")
    table, first = trial.table, trial.ranker.current()
    truth = truth_of(table)
    kinds = pd.Series(table.truth_kinds).to_numpy(object)
    reviews, order = min(reviews, len(truth)), np.arange(0)
    while len(order) < reviews:
        progress(len(order) / reviews, "Reviewing")
        rows = trial.review.suggest(min(batch, reviews - len(order)), explore)
        trial.labels.mark_at(rows[truth[rows]], ANOMALY)
        trial.labels.mark_at(rows[~truth[rows]], NORMAL)
        order = np.append(order, rows)
    scores = trial.ranker.current().scores.copy()
    scores[order] = np.where(truth[order], scores.max() + 1, scores.min() - 1)
    counts = np.arange(reviews + 1)
    found = {
        "queue": np.append(0, truth[order].cumsum()),
        "without learning": np.append(0, truth[highest(first.scores, reviews)].cumsum()),
        "at random": counts * truth.mean(),
        "best possible": np.minimum(counts, truth.sum()),
    }
    return Simulation(
        pd.DataFrame({"anomaly": truth[order], "kind": kinds[order]}, table.frame.index[order]),
        pd.DataFrame(found, pd.Index(counts, name="reviews")),
        detector_curves(first) | ensemble_curves(first),
        curves(scores, truth),
        trial.weights.by_detector.rename(_title),
        int(truth.sum()),
        len(set(kinds[truth])),
    )


def _title(detector: str) -> str:
    return detector_info(detector).title
