"""Kinds of anomaly and the rules that describe them."""

import threading
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from workbench.ensembles import Fit
from workbench.errors import UnknownNameError, WorkbenchError
from workbench.feedback import Judgements
from workbench.rules import (
    NORMAL,
    AnomalyChances,
    AutomaticLabels,
    Describer,
    Isolation,
    Kinds,
    Rule,
    Sampler,
    automatic_labels,
    learn_as_published,
    learn_from_chances,
)
from workbench.rules.learning import Learnt
from workbench.serialised import Serialised
from workbench.state.kinds import KindMemory
from workbench.state.label_log import LabelLog
from workbench.state.labels import Labels
from workbench.state.part import Writer
from workbench.state.ranking import Ranker
from workbench.state.rule_list import RuleList, kind_name

METHODS = ("default", "narrow", "adoa")
MOST_KINDS = 20
"""For k-means. Kinds named in labels have no limit."""


class Rules(RuleList):
    """Groups the labelled anomalies into kinds, and learns rules for each kind and for normal rows.

    The kinds follow the labels by themselves; the rules change only when asked to.
    """

    def __init__(self, ranker: Ranker, labels: LabelLog, writer: Writer) -> None:
        super().__init__(labels, writer)
        self._ranker, self._ensemble = ranker, ranker.ensemble
        self._memory = KindMemory()
        self._grouped: tuple[Fit, Judgements, KindMemory, Kinds] | None = None
        self._isolation: tuple[object, Isolation] | None = None
        self._isolating = threading.Lock()
        self._learnt_from: Judgements | None = None

    def learn(self, method: str = "default", *, max_conditions: int | None = None) -> "Rules":
        """Replace the learnt rules. Those that were pinned or written stay, and come first.

        "default" fits short rules to what the labels taught about every row. "narrow" does too, but
        covers only rows that are more likely anomalies than not. "adoa" is the paper's method: a
        weighted tree on automatic labels.
        """
        if method not in METHODS:
            raise WorkbenchError(f"The method is 'default', 'narrow' or 'adoa', not {method!r}.")
        if max_conditions is not None:
            _check_whole(max_conditions, "max_conditions", 3, 100)
        now = self._ranker.current()
        fit, judgements = now.fit, now.judgements
        kinds = _need_an_anomaly(self._grouping_of(fit, judgements))
        kept = [rule for rule in self.in_force() if rule.kept]
        if method == "adoa":
            labels = self._automatic(fit, judgements, kinds)
            suspicion = labels.anomalous * labels.weights
            sampler = Sampler(fit.table, fit.space.values, judgements, kinds, suspicion, fit.seed)
            learnt = learn_as_published(sampler, labels, kept, max_conditions)
        else:
            assert now.calibration is not None
            chances = AnomalyChances.of(now.relevance, now.calibration, judgements)
            if method == "narrow":
                chances = replace(chances, cutoff=0.5)
            sampler = Sampler(
                fit.table, fit.space.values, judgements, kinds, chances.levels, fit.seed
            )
            learnt = learn_from_chances(sampler, chances, kept, max_conditions)
        self._learnt_from = judgements
        self._adopt(learnt)
        return self

    @property
    def stale(self) -> bool:
        """Whether the labels have changed since `learn` last ran in this process."""
        return self._learnt_from not in (None, self._labels.judgements)

    def grouping(self) -> Kinds:
        """The kinds as arrays; the same object until the labels or the fit change."""
        with self._writer.lock:
            return self._grouping_of(self._ensemble.fit, self._labels.judgements)

    @property
    def kinds(self) -> pd.Series:
        """The kind of each labelled anomaly: the one in its label, or else its k-means group."""
        kinds = self.grouping()
        index = self._labels.table.frame.index[kinds.positions]
        return pd.Series(pd.array(kinds.names, dtype="str").take(kinds.members), index, name="kind")

    @property
    def colours(self) -> dict[str, str]:
        """The colour of each kind that has a labelled row or a rule."""
        with self._writer.lock:
            names = [*self.grouping().names, *self._kinds_in_rules()]
            if set(names) != set(self._memory.colours):
                self._memory = self._memory.coloured(names)
            return {name: self._memory.colours[name] for name in names}

    @property
    def kind_count(self) -> int | None:
        """How many kinds the user asked for; None while the number is suggested."""
        return self._memory.count

    def set_kind_count(self, count: int | None) -> None:
        """Group the labelled anomalies into this many kinds, or with None, a suggested number."""
        if count is not None:
            count = _check_whole(count, "The number of kinds", 1, MOST_KINDS)
        with self._writer.lock:
            self.grouping()
            self._remember(replace(self._memory, count=count, labels_digest=""), list(self))
        self.announce()

    def rename_kind(self, old: str, new: str, labels: Labels | None = None) -> None:
        """Rename a kind in its rules and its rows' labels. A name in use merges the two kinds.

        Pass `bench.labels` to be able to undo the change to the labels.
        """
        if (new := kind_name(new)) == NORMAL:
            raise WorkbenchError("A kind of anomaly cannot be called 'normal'.")
        with self._writer.lock:
            kinds, colours, count = self.grouping(), self.colours, self.kind_count
            if old not in colours:
                raise UnknownNameError(f"There is no kind called {old!r}.")
            if count and old != new and {old, new} <= set(kinds.names):
                count = len(kinds.names) - 1
            chosen = np.isin(kinds.names, [old, new])[kinds.members]
            memory = replace(self._memory, count=count, colours={new: colours[old], **colours})
            self._remember(memory, [replace(r, kind=new) if r.kind == old else r for r in self])
            writing = Labels(self._labels) if labels is None else labels
            writing.set_kind_at(kinds.positions[chosen], new)
        self.announce()

    @property
    def isolation(self) -> pd.Series:
        """How easily each row is set apart from the others: 0.5 is ordinary, 1 is alone."""
        fit = self._ensemble.fit
        scores = self.isolation_of(fit).scores
        return pd.Series(scores, fit.table.frame.index, name="isolation", copy=True)

    def isolation_of(self, fit: Fit) -> Isolation:
        with self._isolating:
            if self._isolation is None or self._isolation[0] is not fit.table:
                self._isolation = fit.table, Isolation(fit.space.values, fit.seed)
            return self._isolation[1]

    @property
    def similarity(self) -> pd.DataFrame:
        """Rows by kinds: 1 at a kind's centre, about 0.2 for a typical row and its nearest kind."""
        with self._writer.lock:
            fit, centres = self._ensemble.fit, self.grouping().centres
        scores = centres.similarity(fit.space.values)
        return pd.DataFrame(scores, fit.table.frame.index, list(centres.names))

    @property
    def automatic_labels(self) -> pd.DataFrame:
        """ADOA's guesses for unlabelled rows: kind or "normal", and weight. Never stored."""
        with self._writer.lock:
            fit, judgements = self._ensemble.fit, self._labels.judgements
            kinds = _need_an_anomaly(self.grouping())
        labels = self._automatic(fit, judgements, kinds)
        rows = np.setdiff1d(np.flatnonzero(labels.weights), judgements.positions)
        kind = np.where(labels.anomalous[rows], kinds.centres.nearest(fit.space.values[rows]), -1)
        names = pd.array([*kinds.names, NORMAL], dtype="str").take(kind)
        columns = {"kind": names, "weight": labels.weights[rows]}
        return pd.DataFrame(columns, fit.table.frame.index[rows])

    def describer(self) -> Describer:
        """The rules and kinds, frozen for a deployed model."""
        with self._writer.lock:
            return Describer(self.in_force(), self.grouping().centres)

    def serialise(self) -> Serialised:
        with self._writer.lock:
            self.grouping()
            return super().serialise() | {"kinds": self._memory.serialise()}

    def restore(self, serialised: Serialised) -> None:
        self._memory = KindMemory.deserialise(serialised["kinds"])
        super().restore(serialised)

    def _kinds_in_rules(self) -> list[str]:
        return [rule.kind for rule in self if rule.kind != NORMAL]

    def _grouping_of(self, fit: Fit, judgements: Judgements) -> Kinds:
        with self._writer.lock:
            inputs, last = (fit, judgements, self._memory), self._grouped
            if last is None or any(new is not old for new, old in zip(inputs, last, strict=False)):
                self._memory, kinds = self._memory.grouped(fit, judgements, self._kinds_in_rules())
                last = self._grouped = fit, judgements, self._memory, kinds
            return last[3]

    def _automatic(self, fit: Fit, judgements: Judgements, kinds: Kinds) -> AutomaticLabels:
        similarity = kinds.centres.similarity(fit.space.values).max(axis=1)
        return automatic_labels(self.isolation_of(fit).scores, similarity, judgements)

    def _remember(self, memory: KindMemory, rules: list[Rule]) -> None:
        self._commit(rules, kinds=memory.serialise())
        self._memory = memory

    def _adopt(self, learnt: Learnt) -> None:
        """A rule that is learnt again keeps its id, and stays disabled if it was."""
        with self._writer.lock:
            rules = [rule for rule in self if rule.kept]
            for kind, conditions in learnt:
                same = (r for r in self if (r.kind, set(r.conditions)) == (kind, set(conditions)))
                rule = next(same, None) or Rule(self._new_id(), kind, conditions)
                if not rule.kept:
                    rules.append(rule)
            self._commit(rules)
        self.announce()


def _need_an_anomaly(kinds: Kinds) -> Kinds:
    if not kinds.names:
        raise WorkbenchError("Label at least one row as an anomaly first: rules describe those.")
    return kinds


def _check_whole(number: object, name: str, low: int, high: int) -> int:
    if not isinstance(number, Integral) or not low <= int(number) <= high:
        raise WorkbenchError(f"{name} is a whole number from {low} to {high}, not {number!r}.")
    return int(number)
