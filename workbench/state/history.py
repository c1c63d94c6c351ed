"""One person's actions on a project, each of which can be taken back as a whole."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import param

from workbench.rules import RuleSet
from workbench.state.cards import Card
from workbench.state.label_records import NO_RECORDS, LabelEdit
from workbench.state.ranking import Settings
from workbench.state.snapshot import Snapshot
from workbench.state.store import Store

_UNDOABLE = ("pins", "settings", "rules", "learnt_from", "kind_memory")


@dataclass(frozen=True, eq=False)
class Step:
    """What one action changed. It keeps no snapshot, which would keep old scores in memory."""

    title: str
    labels: LabelEdit | None = None
    changes: Mapping[str, tuple[Any, Any]] | None = None  # before and after, by attribute
    skipped: Card | None = None


class History(param.Parameterized):
    """Commits one person's changes, and undoes them without undoing anyone else's."""

    last = param.String(doc="What `undo` would take back, such as 'labelling'; else empty.")
    version = param.Integer(0, doc="Goes up whenever a step is added or dropped.")

    def __init__(self, store: Store[Snapshot]) -> None:
        super().__init__()
        self.store = store
        self.steps: list[Step] = []
        self._table = store.now.table
        store.listen(self._follow_table)

    def commit(self, title: str, change: Callable[[Snapshot], Snapshot]) -> int:
        """Make a change as one step. Returns how many labels it wrote or removed."""
        step = Step(title)

        def record(before: Snapshot, after: Snapshot) -> None:
            nonlocal step
            pairs = {name: (getattr(before, name), getattr(after, name)) for name in _UNDOABLE}
            changes = {name: pair for name, pair in pairs.items() if pair[0] is not pair[1]}
            if "rules" not in changes and before.kind_memory.count == after.kind_memory.count:
                changes.pop("kind_memory", None)  # it only followed the labels, and will again
            if after is not before:
                self.steps.append(step := Step(title, after.label_edit, changes))

        self._commit(change, record)
        return len(step.labels or ())

    def add(self, step: Step) -> None:
        """Record a step that changed nothing in the project."""
        self._commit(lambda now: now, lambda *_: self.steps.append(step))

    def forget(self, which: Callable[[Step], object]) -> None:
        def drop(*_: Snapshot) -> None:
            self.steps = [step for step in self.steps if not which(step)]

        self._commit(lambda now: now, drop)

    def undo(self, which: Callable[[Step], object] = bool) -> Step | None:
        """Take back the last step that `which` accepts, but for what has been changed again since.

        Returns the step, with the labels that were taken back; or None if there is none.
        """
        step: Step | None = None

        def revert(now: Snapshot) -> Snapshot:
            nonlocal step
            step = next(filter(which, reversed(self.steps)), None)
            return now if step is None else _reverted(now, step)

        def drop(before: Snapshot, after: Snapshot) -> None:
            nonlocal step
            if step is not None:
                self.steps.remove(step)
                step = replace(step, labels=None if after is before else after.label_edit)

        self._commit(revert, drop)
        return step

    def _follow_table(self) -> None:
        """Give the steps the keys that their rows now have, as a new column changes every key."""
        earlier, self._table = self._table, self.store.now.table

        def rekey(*_: Snapshot) -> None:
            keys = [step.labels.keys for step in self.steps if step.labels]
            old = np.unique(np.concatenate([NO_RECORDS.key, *keys]))
            new = self._table.keys_of(earlier, old)
            self.steps = [
                replace(step, labels=step.labels.rekeyed(old, new)) if step.labels else step
                for step in self.steps
            ]

        if self._table is not earlier:
            self._commit(lambda now: now, rekey)

    def _commit(
        self, change: Callable[[Snapshot], Snapshot], then: Callable[[Snapshot, Snapshot], None]
    ) -> None:
        count = len(self.steps)
        try:
            self.store.commit(change, then)
        finally:
            last = self.steps[-1].title if self.steps else ""
            self.param.update(last=last, version=self.version + (len(self.steps) != count))


def _reverted(now: Snapshot, step: Step) -> Snapshot:
    changes: dict[str, Any] = {}
    for name, (before, after) in (step.changes or {}).items():
        current = getattr(now, name)
        if name == "rules":
            changes[name] = _reverted_rules(before, after, current)
        elif name == "settings":
            changes[name] = Settings(**_reverted_items(vars(before), vars(after), vars(current)))
        elif name == "pins":
            pins = _reverted_items(before, after, current)
            if round(sum(pins.values()), 9) <= 1:  # else a later pin has taken the room
                changes[name] = {id: pin for id, pin in pins.items() if id in now.fit.ids}
        elif name == "kind_memory":
            changes[name] = before if current.count == after.count else current
        elif current == after:
            changes[name] = before
    if step.labels is None:
        return now.evolve(**changes) if changes else now
    keys, back = step.labels.reverted(now.labels)
    return now.relabelled(keys, back.placed_in(now.table), **changes)


def _reverted_items(
    before: Mapping[str, Any], after: Mapping[str, Any], current: Mapping[str, Any]
) -> dict[str, Any]:
    """Return `current`, with each item that is still as in `after` put back as in `before`."""
    items = {
        key: before.get(key, ...) if current.get(key, ...) == after.get(key, ...) else value
        for key, value in (dict.fromkeys(before, ...) | dict(current)).items()
    }
    return {key: value for key, value in items.items() if value is not ...}


def _reverted_rules(before: RuleSet, after: RuleSet, current: RuleSet) -> RuleSet:
    was, became, now = ({rule.id: rule for rule in rules} for rules in (before, after, current))
    rules = _reverted_items(was, became, now)
    order = list(was if list(now) == list(became) else now)
    for place, id in enumerate(was):
        if id not in order:
            order.insert(place, id)
    return RuleSet(tuple(rules[id] for id in order if id in rules))
