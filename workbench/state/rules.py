"""Kinds of anomaly and the rules that describe them."""

from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.rules import (
    NORMAL,
    AnomalyChances,
    AutomaticLabels,
    Kinds,
    Rule,
    RuleSet,
    Sampler,
    automatic_labels,
    learn_as_published,
    learn_from_chances,
)
from workbench.rules.learning import Learnt
from workbench.state.label_records import label_kind
from workbench.state.labels import Labels
from workbench.state.rule_list import RuleList, kind_name, rule_id
from workbench.state.snapshot import Snapshot
from workbench.state.store import Content

METHODS = ("default", "narrow", "adoa")
MOST_KINDS = 20
"""For k-means. Kinds named in labels have no limit."""


class Rules(RuleList):
    """Groups the labelled anomalies into kinds, and learns rules for each kind and for normal rows.

    The kinds follow the labels by themselves; the rules change only when asked to.
    """

    @Content
    def kinds(self, now: Snapshot) -> pd.Series:
        """The kind of each labelled anomaly: the one in its label, or else its k-means group."""
        kinds = now.kinds
        index = now.table.frame.index[kinds.positions]
        return pd.Series(pd.array(kinds.names, dtype="str").take(kinds.members), index, name="kind")

    @Content
    def colours(self, now: Snapshot) -> dict[str, str]:
        """The colour of each kind that has a labelled row or a rule."""
        names = [*now.kinds.names, *(rule.kind for rule in now.rules if rule.kind != NORMAL)]
        return {name: now.kinds_remembered.colours[name] for name in names}

    @Content
    def kind_count(self, now: Snapshot) -> int | None:
        """How many kinds the user asked for; None while the number is suggested."""
        return now.kind_memory.count

    @Content
    def stale(self, now: Snapshot) -> bool:
        """Whether the labels or the scored columns have changed since the rules were learnt."""
        return bool(now.learnt_from) and now.learnt_from != now.labels_digest

    def learn(self, method: str = "default", *, max_conditions: int | None = None) -> "Rules":
        """Replace the learnt rules. Those that are pinned, written or disabled stay.

        Parameters
        ----------
        method
            "default" fits short rules to what the labels taught about every row. "narrow" does too,
            but covers only rows that are more likely anomalies than not. "adoa" is the paper's
            method: a weighted tree on automatic labels.
        max_conditions
            The most conditions that the learnt rules may have.
        """
        if method not in METHODS:
            raise WorkbenchError(f"The method is 'default', 'narrow' or 'adoa', not {method!r}.")
        if max_conditions is not None:
            _check_whole(max_conditions, "max_conditions", 3, 100)
        source = self.store.now
        learnt = _learnt(source, method, max_conditions)
        self._labels.history.commit(
            "generating rules", lambda now: _with_learnt(now, learnt, source.labels_digest)
        )
        return self

    def grouping(self) -> Kinds:
        """Return the kinds as arrays."""
        return self.store.now.kinds

    def set_kind_count(self, count: int | None) -> None:
        """Group the labelled anomalies into this many kinds, or with None, a suggested number."""
        if count is not None:
            count = _check_whole(count, "The number of kinds", 1, MOST_KINDS)

        def change(now: Snapshot) -> Snapshot:
            memory = replace(now.kinds_remembered, count=count, labels_digest="")
            return now if count == now.kind_memory.count else now.evolve(kind_memory=memory)

        self._labels.history.commit("regrouping the kinds", change)

    def rename_kind(self, old: str, new: str, labels: Labels | None = None) -> None:
        """Rename a kind in its rules and its rows' labels, as one undo step.

        Parameters
        ----------
        old, new
            The names. A new name that is in use merges the two kinds.
        labels
            The `labels` of the person whose undo takes it back; by default your own.
        """
        new = label_kind(kind_name(new))

        def change(now: Snapshot) -> Snapshot:
            kinds, memory = now.kinds, now.kinds_remembered
            if old not in memory.colours:
                raise UnknownNameError(f"There is no kind called {old!r}.")
            if memory.count and old != new and {old, new} <= set(kinds.names):
                memory = replace(memory, count=len(kinds.names) - 1)
            memory = replace(memory, colours={new: memory.colours[old], **memory.colours})
            rules = RuleSet(tuple(replace(r, kind=new) if r.kind == old else r for r in now.rules))
            rows = kinds.positions[np.isin(kinds.names, [old, new])[kinds.members]]
            named = now.present[np.isin(now.present.position, rows)].of_kind(new)
            return now.relabelled(named.key, named, rules=rules, kind_memory=memory)

        (self._labels if labels is None else labels).history.commit("renaming a kind", change)

    @property
    def isolation(self) -> pd.Series:
        """How easily each row is set apart from the others: 0.5 is ordinary, 1 is alone."""
        now = self.store.now
        return pd.Series(now.isolation.scores, now.table.frame.index, name="isolation", copy=True)

    @property
    def similarity(self) -> pd.DataFrame:
        """Rows by kinds: 1 at a kind's centre, about 0.2 for a typical row and its nearest kind."""
        now = self.store.now
        scores = now.kinds.centres.similarity(now.fit.space.values)
        return pd.DataFrame(scores, now.table.frame.index, list(now.kinds.centres.names))

    @property
    def automatic_labels(self) -> pd.DataFrame:
        """ADOA's guesses for unlabelled rows: kind or "normal", and weight. Never stored."""
        now = self.store.now
        kinds, labels = _need_an_anomaly(now.kinds), _automatic(now)
        rows = np.setdiff1d(np.flatnonzero(labels.weights), now.judgements.positions)
        nearest = kinds.centres.nearest(now.fit.space.values[rows])
        kind = np.where(labels.anomalous[rows], nearest, -1)
        names = pd.array([*kinds.names, NORMAL], dtype="str").take(kind)
        columns = {"kind": names, "weight": labels.weights[rows]}
        return pd.DataFrame(columns, now.table.frame.index[rows])


def _learnt(now: Snapshot, method: str, max_conditions: int | None) -> Learnt:
    fit, judgements, kinds = now.fit, now.judgements, _need_an_anomaly(now.kinds)
    kept = [rule for rule in now.rules_in_force if rule.kept]
    if method == "adoa":
        labels = _automatic(now)
        suspicion = labels.anomalous * labels.weights
        sampler = Sampler(fit.table, fit.space.values, judgements, kinds, suspicion, fit.seed)
        return learn_as_published(sampler, labels, kept, max_conditions)
    ranking = now.ranking
    assert ranking.calibration is not None
    chances = AnomalyChances.of(ranking.relevance, ranking.calibration, judgements)
    if method == "narrow":
        chances = replace(chances, cutoff=0.5)
    sampler = Sampler(fit.table, fit.space.values, judgements, kinds, chances.levels, fit.seed)
    return learn_from_chances(sampler, chances, kept, max_conditions)


def _with_learnt(now: Snapshot, learnt: Learnt, learnt_from: str) -> Snapshot:
    """A rule that is learnt again keeps its id, and stays disabled if it was."""
    rules, last_id = [rule for rule in now.rules if rule.kept], now.last_rule_id
    known = {(rule.kind, frozenset(rule.conditions)): rule for rule in now.rules}
    for kind, conditions in learnt:
        if (rule := known.get((kind, frozenset(conditions)))) is None:
            rule = Rule(rule_id(last_id := last_id + 1), kind, conditions)
        if rule not in rules:
            rules.append(rule)
    rules += [rule for rule in now.rules if not rule.enabled and rule not in rules]
    if (rules, learnt_from) == (list(now.rules), now.learnt_from):
        return now
    return now.evolve(rules=RuleSet(tuple(rules)), last_rule_id=last_id, learnt_from=learnt_from)


def _automatic(now: Snapshot) -> AutomaticLabels:
    similarity = now.kinds.centres.similarity(now.fit.space.values).max(axis=1)
    return automatic_labels(now.isolation.scores, similarity, now.judgements)


def _need_an_anomaly(kinds: Kinds) -> Kinds:
    if not kinds.names:
        raise WorkbenchError("Label at least one row as an anomaly first: rules describe those.")
    return kinds


def _check_whole(number: object, name: str, low: int, high: int) -> int:
    if not isinstance(number, Integral) or not low <= int(number) <= high:
        raise WorkbenchError(f"{name} is a whole number from {low} to {high}, not {number!r}.")
    return int(number)
