"""A project's rules as a list that people edit, apply and export."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.rules import NORMAL, Condition, Rule, RuleSet, checked, in_words
from workbench.rules.export import to_pandas, to_query, to_sql
from workbench.state.label_records import ANOMALY
from workbench.state.labels import Labels
from workbench.state.selection import Clause
from workbench.state.snapshot import Snapshot
from workbench.state.store import Content, State

Conditions = str | Iterable[Sequence[Any]]
RuleName = Rule | str | int
COUNTS = ("rows", "hits", "misses", "bulk", "unreviewed")


class RuleList(State[Snapshot]):
    """The rules, in order. Methods that take a `rule` take a Rule, its id or its position."""

    follows = ("rules", "labels", "table", "kind_memory.count", "learnt_from")

    def __init__(self, labels: Labels) -> None:
        super().__init__(labels.store)
        self._labels = labels

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.ruleset)

    def __len__(self) -> int:
        return len(self.ruleset)

    def __getitem__(self, rule: RuleName) -> Rule:
        return _find(self.ruleset.rules, rule)

    def __repr__(self) -> str:
        return self.ruleset.to_text() or "<No rules yet>"

    @Content
    def ruleset(self, now: Snapshot) -> RuleSet:
        """The rules, in order."""
        return now.rules

    @Content
    def frame(self, now: Snapshot) -> pd.DataFrame:
        """A row for each rule, by id: its kind, its wording, its `counts` and its state."""
        states = ("pinned", "written", "enabled")
        rows = [
            (r.kind, in_words(r.conditions), *_counts(now, r).values(), *map(vars(r).get, states))
            for r in now.rules
        ]
        index = pd.Index([rule.id for rule in now.rules], name="id")
        return pd.DataFrame(rows, index, ["kind", "rule", *COUNTS, *states])

    def add(self, conditions: Conditions, kind: str) -> Rule:
        """Write a rule, which goes before the learnt ones and stays when they are learnt again.

        Parameters
        ----------
        conditions
            Text such as "amount > 220 and channel in ('web')", or (column, operator, value)
            triples such as `selection.conditions`.
        kind
            The kind that it gives its rows, or "normal".
        """
        rule = Rule("", kind_name(kind), checked(conditions, self.store.now.table), written=True)

        def change(now: Snapshot) -> Snapshot:
            nonlocal rule
            rules, rule = list(now.rules), replace(rule, id=rule_id(now.last_rule_id + 1))
            rules.insert(next((at for at, r in enumerate(rules) if not r.kept), len(rules)), rule)
            return now.evolve(rules=RuleSet(tuple(rules)), last_rule_id=now.last_rule_id + 1)

        self._labels.history.commit("writing a rule", change)
        return rule

    def edit(
        self,
        rule: RuleName,
        conditions: Conditions | None = None,
        kind: str | None = None,
        *,
        as_seen: Rule | None = None,
    ) -> Rule:
        """Change a rule, which from then on counts as written.

        Parameters
        ----------
        conditions, kind
            As in `add`. None keeps what the rule has. A condition of its own may stay even if it
            no longer fits the table.
        as_seen
            The rule as it was when the editing began. If it has changed since, this is refused.
        """
        changes: dict[str, Any] = {"written": True}
        if conditions is not None:
            changes["conditions"] = _revised(self.store.now, self[rule], conditions)
        if kind is not None:
            changes["kind"] = kind_name(kind)

        def edited(found: Rule) -> Rule:
            if as_seen and (found.kind, found.conditions) != (as_seen.kind, as_seen.conditions):
                raise WorkbenchError(
                    f"The rule has been changed since you opened it, to “{found}”."
                )
            return replace(found, **changes)

        return self._change("editing a rule", rule, edited)

    def pin(self, rule: RuleName, pinned: bool = True) -> Rule:
        """Keep a rule when the others are learnt again, or with False let it go."""
        return self._change("pinning a rule", rule, lambda r: replace(r, pinned=bool(pinned)))

    def enable(self, rule: RuleName, enabled: bool = True) -> Rule:
        return self._change("switching a rule", rule, lambda r: replace(r, enabled=bool(enabled)))

    def disable(self, rule: RuleName) -> Rule:
        """Keep a rule in the list, but out of predictions and exported code."""
        return self.enable(rule, False)

    def move(self, rule: RuleName, position: int) -> None:
        """Put a rule at a place in the order, from 0. The first rule that matches a row wins."""
        self._rearrange(
            "moving a rule", rule, lambda rules, at: rules.insert(position, rules.pop(at))
        )

    def move_before(self, rule: RuleName, other: RuleName) -> None:
        """Put a rule just before another. Doing so twice changes nothing more."""

        def move(rules: list[Rule], at: int) -> None:
            place = rules.index(_find(rules, other))
            rules.insert(place - (at < place), rules.pop(at))

        self._rearrange("moving a rule", rule, move)

    def delete(self, rule: RuleName) -> None:
        self._rearrange("deleting a rule", rule, list.pop)

    def problem(self, rule: Rule) -> str:
        """Return why a rule no longer fits the table, say after its column was ignored, or ""."""
        return self.store.now.problem_with(rule)

    def in_force(self) -> RuleSet:
        """Return the rules, with those that no longer fit the table disabled."""
        return self.store.now.rules_in_force

    def mask(self, rule: RuleName) -> np.ndarray:
        """Return a mask of a rule's rows: those that meet it and that no other rule takes first."""
        now = self.store.now
        return _rows_of(now, _find(now.rules.rules, rule))

    def clause(self, rule: RuleName) -> Clause:
        """Return a rule's rows as a clause for the selection."""
        return Clause(self.mask(rule), tuple(self[rule].conditions), shape=self[rule].id)

    def rows(self, rule: RuleName, *, unreviewed: bool = False) -> pd.Index:
        """Return a rule's rows, or with `unreviewed` only those of them that have no label."""
        now = self.store.now
        return now.table.frame.index[self._unreviewed(rule) if unreviewed else self.mask(rule)]

    def label(self, rule: RuleName) -> int:
        """Label a rule's unreviewed rows with its kind, as one bulk step. Returns how many."""
        kind = self[rule].kind
        verdict = (NORMAL, None) if kind == NORMAL else (ANOMALY, kind)
        return self._labels.mark_at(self._unreviewed(rule), *verdict, source="rule")

    def counts(self, rule: RuleName) -> dict[str, int]:
        """Count a rule's rows, and split them into hits, misses, bulk-labelled and unreviewed.

        Only rows judged one by one or imported are hits or misses: labels given by a brush or a
        rule are no evidence. An anomaly labelled with another kind's name is a miss.
        """
        now = self.store.now
        return _counts(now, _find(now.rules.rules, rule))

    def taken(self, rule: RuleName) -> int:
        """Return how many more rows meet a rule's conditions, but go to another rule first."""
        now = self.store.now
        found = _find(now.rules.rules, rule)
        return int(np.count_nonzero(now.rule_mask(found) & ~_rows_of(now, found)))

    def predict(self, source: Any = None) -> pd.Series:
        """Return a kind or "normal" for each row of the table, or of a frame or file like it."""
        now = self.store.now
        frame = now.table.frame if source is None else now.table.frame_like(source)
        return now.rules_in_force.predict(frame)

    def to_text(self) -> str:
        return self.in_force().to_text()

    def to_json(self) -> str:
        return self.in_force().to_json()

    def to_sql(self, *, typed: bool = False) -> str:
        """Return a CASE expression that gives what `predict` gives, on the table as it was saved.

        With `typed`, it is shorter, for a table whose columns are already clean and typed.
        """
        return to_sql(self.in_force(), self.store.now.table, typed=typed)

    def to_query(self, dialect: str = "sqlite", *, typed: bool = False) -> str:
        """Return a SELECT statement for "sqlite" or "duckdb" that adds a column of kinds.

        It selects from a table with the fitted file's name, less its ending; DuckDB reads a CSV
        file itself. `typed` is as in `to_sql`.
        """
        return to_query(self.in_force(), self.store.now.table, dialect, typed=typed)

    def to_pandas(self) -> str:
        """Return an expression in `pd` and a frame `df` that gives what `predict` gives."""
        return to_pandas(self.in_force(), self.store.now.table)

    def _unreviewed(self, rule: RuleName) -> np.ndarray:
        mask = self.mask(rule)
        mask[self._labels.records.position] = False
        return np.flatnonzero(mask)

    def _change(self, title: str, rule: RuleName, edited: Callable[[Rule], Rule]) -> Rule:
        def put(rules: list[Rule], at: int) -> None:
            rules[at] = edited(rules[at])

        self._rearrange(title, found := self[rule], put)
        return self[found]

    def _rearrange(
        self, title: str, rule: RuleName, alter: Callable[[list[Rule], int], object]
    ) -> None:
        """Have `alter` change a list of the rules, given the place of `rule` in it."""

        def change(now: Snapshot) -> Snapshot:
            rules = list(now.rules)
            alter(rules, rules.index(_find(rules, rule)))
            return now if rules == list(now.rules) else now.evolve(rules=RuleSet(tuple(rules)))

        self._labels.history.commit(title, change)


def _find(rules: Sequence[Rule], rule: RuleName) -> Rule:
    if isinstance(rule, int):
        return rules[rule]
    wanted = rule.id if isinstance(rule, Rule) else rule
    for each in rules:
        if each.id == wanted:
            return each
    raise UnknownNameError(f"There is no rule called {wanted!r}.")


def _revised(now: Snapshot, rule: Rule, conditions: Conditions) -> list[Condition]:
    """Return checked conditions, then those of the rule that stay although they no longer fit."""
    if isinstance(conditions, str):
        return checked(conditions, now.table)
    wanted = list(conditions)
    unfit = [x for x in rule.conditions if now.problem_with(replace(rule, conditions=[x]))]
    staying, rest = [x for x in unfit if x in wanted], [x for x in wanted if x not in unfit]
    return (checked(rest, now.table) if rest or not staying else []) + staying


def _rows_of(now: Snapshot, rule: Rule) -> np.ndarray:
    mask = now.rule_mask(rule).copy()
    for other in now.rules:
        if other is rule and rule.kind != NORMAL:  # a normal rule gives way to later ones too
            break
        if other.decides:
            mask &= ~now.rule_mask(other)
    return mask


def _counts(now: Snapshot, rule: Rule) -> dict[str, int]:
    mask, labels = _rows_of(now, rule), now.judgements
    covered = mask[labels.positions]
    judged = labels.take(covered & labels.single)
    agrees = judged.anomalous & ((judged.kinds == "") | (judged.kinds == rule.kind))
    hits = np.count_nonzero(~judged.anomalous if rule.kind == NORMAL else agrees)
    rows, labelled = np.count_nonzero(mask), np.count_nonzero(covered)
    counts = rows, hits, len(judged) - hits, labelled - len(judged), rows - labelled
    return dict(zip(COUNTS, map(int, counts), strict=True))


def rule_id(number: int) -> str:
    return f"rule-{number}"


def kind_name(kind: str) -> str:
    if not isinstance(kind, str) or not (name := kind.strip()):
        raise WorkbenchError("Give the kind a name.")
    return NORMAL if name.casefold() == NORMAL else name
