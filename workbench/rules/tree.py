"""The paper's learner: a weighted decision tree, whose leaves become rules."""

from collections.abc import Iterator

import numpy as np

from workbench.conditions.condition import Condition
from workbench.conditions.simplify import simplified
from workbench.rules.cover import Conditions, Cover, Draft
from workbench.rules.examples import Examples
from workbench.rules.grid import BinnedColumn

LEAVES_PER_CLASS, MOST_LEAVES = 4, 40
LEAST_GAIN = 0.25
"""A condition must put right this much weight: a quarter of a person's label."""


def tree_drafts(examples: Examples, kinds: int, seed: int) -> tuple[Cover, list[Draft]]:
    """Return the measure to prune by, and a draft rule for each leaf of an anomalous kind."""
    from sklearn.tree import DecisionTreeClassifier

    classes = np.where(examples.chances > 0.5, examples.kinds, kinds)
    gains = examples.weights * np.where(classes == np.arange(kinds)[:, None], 1, -1)
    cover = Cover(examples, gains, LEAST_GAIN)
    splits = [split for axis in examples.grid.axes for split in _splits(axis)]
    if not splits:
        return cover, []
    most = min(LEAVES_PER_CLASS * (kinds + 1), MOST_LEAVES)
    model = DecisionTreeClassifier(max_leaf_nodes=most, random_state=seed)
    model.fit(np.column_stack([column for column, *_ in splits]), classes, examples.weights)
    tree = model.tree_

    def leaves(node: int, path: Conditions) -> Iterator[Draft]:
        if tree.children_left[node] >= 0:
            _, axis, sides = splits[tree.feature[node]]
            if sides is None:
                cut = float(axis.cuts[int(tree.threshold[node])])
                sides = axis.condition("<=", cut), axis.condition(">", cut)
            yield from leaves(tree.children_left[node], (*path, sides[0]))
            yield from leaves(tree.children_right[node], (*path, sides[1]))
        elif path and (kind := int(model.classes_[tree.value[node].argmax()])) < kinds:
            # On the way here, a gap stood in for a typical value.
            gaps = {each.column for each in path if each.test == "is missing"}
            kept = [c for c in path if c.column not in gaps or c.test == "is missing"]
            yield Draft(kind, tuple(simplified(kept)))

    return cover, list(leaves(0, ()))


def _splits(
    axis: BinnedColumn,
) -> Iterator[tuple[np.ndarray, BinnedColumn, tuple[Condition, Condition] | None]]:
    """Yield the tree's input columns. A binary one comes with the conditions for 0 and for 1."""
    gaps = np.isnan(axis.values)
    if gaps.any():
        yield gaps, axis, (axis.gap_condition(missing=False), axis.gap_condition(missing=True))
    for level in range(len(axis.levels)):
        yield axis.bins == level, axis, (axis.among("not in", [level]), axis.among("in", [level]))
    if len(axis.cuts):
        yield np.where(gaps, int(np.median(axis.bins[~gaps])), axis.bins), axis, None
