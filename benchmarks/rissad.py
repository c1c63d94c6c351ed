"""RISSAD's simulation (section 5.1): AUC on held-out rows as a simulated user labels.

python -m benchmarks.rissad
"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from benchmarks.common import labelled, print_table
from benchmarks.rules import split
from workbench.detectors import IsolationForest

TABLES = ("breastw", "letter", "annthyroid", "mnist")
LABELS = (5, 10, 20, 40, 60)
SPLITS = 3
ROWS = 2500
TREE = DecisionTreeClassifier(random_state=0), {"max_leaf_nodes": [4, 8, 16]}
SVM = SVC(), {"C": [0.1, 1, 10]}


def label_next(bench, truth):
    """The most isolated unlabelled row and the one most like a kind, in turn."""
    by_similarity = len(bench.labels) % 2 and len(bench.rules.kinds)
    scores = bench.rules.similarity.max(axis=1) if by_similarity else bench.rules.isolation
    row = scores.drop(bench.labels.frame.index).idxmax()
    bench.labels.mark(row, "anomaly" if truth[row] else "normal")


def classifier_scores(learner, values, classes, weights, unseen):
    """Tuned by three-fold cross-validation, once each class has three rows."""
    model, grid = learner
    rarest = np.bincount(classes, minlength=2).min()
    if not rarest:
        return np.zeros(len(unseen))
    if rarest >= 3:
        model = GridSearchCV(model, grid, scoring="roc_auc", cv=StratifiedKFold(3))
    model.fit(values, classes, sample_weight=weights)
    if hasattr(model, "decision_function"):
        return model.decision_function(unseen)
    return model.predict_proba(unseen)[:, 1]


def method_scores(bench, unseen):
    """Each method's scores for the unseen rows, from the labels so far."""
    fit, given = bench.ensemble.fit, bench.labels.frame["label"] == "anomaly"
    values, new = fit.space.values, fit.model.space(bench.table.reading.read(unseen).frame).values
    labels, caught = pd.DataFrame({"anomalous": given, "weight": 1.0}), np.zeros(len(new))
    if given.any():
        automatic = bench.rules.automatic_labels
        labels = pd.concat([labels, automatic.assign(anomalous=automatic["kind"] != "normal")])
        caught = bench.rules.learn().predict(unseen) != "normal"
    adoa = values[labels.index], labels["anomalous"], labels["weight"], new
    return {
        "IF": IsolationForest().fit(values).decision_function(new),
        "Naive_Tree": classifier_scores(TREE, values[given.index], given, np.ones(len(given)), new),
        "ADOA_Tree": classifier_scores(TREE, *adoa),
        "ADOA_SVM": classifier_scores(SVM, *adoa),
        "Our rules": caught,
        "Our scores": bench.score(unseen)["score"],
    }


def simulate():
    """Mean AUC over the splits, by table and number of labels; a column for each method."""
    records = []
    for name in TABLES:
        for seed in range(SPLITS):
            (frame, truth), (unseen, answers) = split(*labelled(name, ROWS), seed)
            bench = wb.Workbench(frame, progress=False)
            for count in LABELS:
                while len(bench.labels) < count:
                    label_next(bench, truth)
                scores = method_scores(bench, unseen)
                aucs = {method: roc_auc_score(answers, each) for method, each in scores.items()}
                records.append({"table": name, "labels": count, **aucs})
    return pd.DataFrame(records).groupby(["table", "labels"], sort=False).mean()


def report(aucs):
    rows = ((*key, *(f"{auc:.2f}" for auc in row)) for key, row in aucs.iterrows())
    print_table(("Table", "Labels", *aucs.columns), rows)


if __name__ == "__main__":
    report(simulate())
