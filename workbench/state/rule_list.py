"""A project's rules as a list that people edit, apply and export."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.rules import NORMAL, Condition, Rule, RuleSet, checked, in_words
from workbench.rules.export import to_pandas, to_query, to_sql
from workbench.serialised import Serialised
from workbench.state.label_log import LabelLog
from workbench.state.part import Part, Writer
from workbench.tables import Table

Triples = Iterable[Sequence[Any]]
RuleName = Rule | str | int
COUNTS = ("rows", "hits", "misses", "bulk", "unreviewed")


class RuleList(Part):
    """The rules, in order. Methods that take a `rule` take a Rule, its id or its position."""

    def __init__(self, labels: LabelLog, writer: Writer) -> None:
        super().__init__()
        self._labels, self._writer = labels, writer
        self._rules = RuleSet()
        self._last_id = 0
        self._masks: tuple[Table, dict[tuple[Condition, ...], np.ndarray]] = (labels.table, {})

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, rule: RuleName) -> Rule:
        if isinstance(rule, int):
            return self._rules[rule]
        wanted = rule.id if isinstance(rule, Rule) else rule
        for each in self._rules:
            if each.id == wanted:
                return each
        raise UnknownNameError(f"There is no rule called {wanted!r}.")

    def __repr__(self) -> str:
        return self._rules.to_text() or "<No rules yet>"

    __str__ = __repr__

    def add(self, conditions: Triples, kind: str) -> Rule:
        """Write a rule from (column, operator, value) triples, such as `selection.conditions`.

        It goes before the learnt rules, and stays when they are learnt again.
        """
        with self._writer.lock:
            conditions = checked(conditions, self._labels.table)
            rule = Rule(self._new_id(), kind_name(kind), conditions, written=True)
            at = next((at for at, each in enumerate(self) if not each.kept), len(self))
            self._commit([*self._rules.rules[:at], rule, *self._rules.rules[at:]])
        self.announce()
        return rule

    def edit(
        self, rule: RuleName, conditions: Triples | None = None, kind: str | None = None
    ) -> Rule:
        """Change a rule's conditions or kind. From then on it counts as written."""
        changes: dict[str, Any] = {"written": True}
        if conditions is not None:
            changes["conditions"] = checked(conditions, self._labels.table)
        if kind is not None:
            changes["kind"] = kind_name(kind)
        return self._change(rule, **changes)

    def pin(self, rule: RuleName, pinned: bool = True) -> Rule:
        """Keep a rule when the others are learnt again."""
        return self._change(rule, pinned=bool(pinned))

    def enable(self, rule: RuleName, enabled: bool = True) -> Rule:
        return self._change(rule, enabled=bool(enabled))

    def disable(self, rule: RuleName) -> Rule:
        """Keep a rule in the list, but out of predictions and exported code."""
        return self.enable(rule, False)

    def move(self, rule: RuleName, position: int) -> None:
        """Put a rule at a place in the order, from 0. The first rule that matches a row wins."""
        with self._writer.lock:
            self.put_back(self[rule], position)

    def delete(self, rule: RuleName) -> None:
        with self._writer.lock:
            deleted = self[rule]
            self._commit([each for each in self if each is not deleted])
        self.announce()

    def put_back(self, rule: Rule, position: int) -> None:
        """Undo the deletion of a rule."""
        with self._writer.lock:
            rules = [each for each in self if each.id != rule.id]
            rules.insert(position, rule)
            self._commit(rules)
        self.announce()

    def problem(self, rule: Rule) -> str:
        """Why a rule no longer fits the table, say after its column was ignored; else ""."""
        try:
            checked(rule.conditions, self._labels.table)
        except WorkbenchError as error:
            return str(error)
        return ""

    def in_force(self) -> RuleSet:
        """The rules, with those that no longer fit the table disabled."""
        return RuleSet(tuple(replace(r, enabled=False) if self.problem(r) else r for r in self))

    def mask(self, rule: RuleName) -> np.ndarray:
        """Which rows of the table meet a rule's conditions. Read-only."""
        rule, table = self[rule], self._labels.table
        masks = self._masks[1] if self._masks[0] is table else {}
        if (mask := masks.get(tuple(rule.conditions))) is None:
            mask = (
                np.zeros(len(table.frame), bool) if self.problem(rule) else rule.mask(table.frame)
            )
            mask.flags.writeable = False
            in_use = {tuple(each.conditions) for each in self}
            kept = {key: masks[key] for key in in_use.intersection(masks)}
            self._masks = table, kept | {tuple(rule.conditions): mask}
        return mask

    def rows(self, rule: RuleName, *, unreviewed: bool = False) -> pd.Index:
        """The rows that a rule covers, or only those of them that have no label."""
        mask = self.mask(rule).copy()
        if unreviewed:
            mask[self._labels.judgements.positions] = False
        return self._labels.table.frame.index[mask]

    def counts(self, rule: RuleName) -> dict[str, int]:
        """The rows covered, split into hits, misses, bulk-labelled and unreviewed.

        Only rows judged one by one or imported are hits or misses: labels given by a brush or a
        rule are no evidence. An anomaly labelled with another kind's name is a miss.
        """
        rule, mask, labels = self[rule], self.mask(rule), self._labels.judgements
        covered = mask[labels.positions]
        judged = labels.take(covered & labels.single)
        agrees = judged.anomalous & ((judged.kinds == "") | (judged.kinds == rule.kind))
        hits = np.count_nonzero(~judged.anomalous if rule.kind == NORMAL else agrees)
        rows, labelled = np.count_nonzero(mask), np.count_nonzero(covered)
        counts = rows, hits, len(judged) - hits, labelled - len(judged), rows - labelled
        return dict(zip(COUNTS, map(int, counts), strict=True))

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each rule, by id: its kind, its wording, its `counts` and its state."""
        rules, states = self._rules, ("pinned", "written", "enabled")
        rows = [
            (r.kind, in_words(r.conditions), *self.counts(r).values(), *map(vars(r).get, states))
            for r in rules
        ]
        index = pd.Index([rule.id for rule in rules], name="id")
        return pd.DataFrame(rows, index, ["kind", "rule", *COUNTS, *states])

    def predict(self, source: Any = None) -> pd.Series:
        """A kind or "normal" for each row of a frame or file, read as the fitted table was."""
        table = self._labels.table
        frame = table.frame if source is None else table.reading.read(source).frame
        return self.in_force().predict(frame)

    def to_text(self) -> str:
        return self.in_force().to_text()

    def to_json(self) -> str:
        return self.in_force().to_json()

    def to_sql(self, *, typed: bool = False) -> str:
        """One CASE expression that gives what `predict` gives, on the table as it was saved.

        With `typed`, it is shorter, for a table whose columns are already clean and typed.
        """
        return to_sql(self.in_force(), self._labels.table, typed=typed)

    def to_query(self, dialect: str = "sqlite", *, typed: bool = False) -> str:
        """A SELECT statement for "sqlite" or "duckdb" that adds a column of kinds to the table.

        It selects from a table with the fitted file's name, less its ending; DuckDB reads a CSV
        file itself. `typed` is as in `to_sql`.
        """
        return to_query(self.in_force(), self._labels.table, dialect, typed=typed)

    def to_pandas(self) -> str:
        """An expression in `pd` and a frame `df` that gives what `predict` gives."""
        return to_pandas(self.in_force(), self._labels.table)

    def serialise(self) -> Serialised:
        return {**self._rules.serialise(), "last_id": self._last_id}

    def restore(self, serialised: Serialised) -> None:
        self._rules, self._last_id = RuleSet.deserialise(serialised), serialised["last_id"]
        self.announce()

    def _new_id(self) -> str:
        self._last_id += 1
        return f"rule-{self._last_id}"

    def _change(self, rule: RuleName, **changes: Any) -> Rule:
        with self._writer.lock:
            changed = replace(self[rule], **changes)
            self._commit([changed if each.id == changed.id else each for each in self])
        self.announce()
        return changed

    def _commit(self, rules: Iterable[Rule], **also: Serialised) -> None:
        """Call under the writer's lock, and announce after."""
        ruleset = RuleSet(tuple(rules))
        self._writer.record("rules", lambda: self.serialise() | ruleset.serialise() | also)
        self._rules = ruleset


def kind_name(kind: str) -> str:
    if not isinstance(kind, str) or not (name := kind.strip()):
        raise WorkbenchError("Give the kind a name.")
    return NORMAL if name.casefold() == NORMAL else name
