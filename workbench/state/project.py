"""All that is known about one table, shared by everyone who works on it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.model import Version, joined
from workbench.progress import Progress, silent
from workbench.rules import RuleSet
from workbench.state.cards import Claims
from workbench.state.ranking import Inheritance, Settings
from workbench.state.refits import Refits
from workbench.state.saving import Saver
from workbench.state.snapshot import Snapshot
from workbench.state.store import Store
from workbench.storage.versions import version_called
from workbench.tables import Table, lossless_types, with_types


class Project:
    """The store of a table's snapshots, with its queue of refits and its file."""

    def __init__(self, first: Snapshot) -> None:
        self.store = Store(first)
        self.refits = Refits()
        self.saver = Saver(self.store)
        self.claims = Claims()
        self.notes: list[str] = []  # what its user must be told about how it was opened
        self.parent: tuple[str, Path] | None = None  # in a review: whose model, and its file

    @property
    def now(self) -> Snapshot:
        return self.store.now

    @property
    def table(self) -> Table:
        return self.now.table

    def version(self, name: str | None = None) -> Version:
        """Return a frozen version, or without a name the current model."""
        return self.now.model if name is None else version_called(name, self.now.versions)

    def results(self, *, typed: bool = False) -> pd.DataFrame:
        """Return the table's columns and then the results, from the scores that are known."""
        now = self.now
        results = now.model.model.describe(now.table.frame, now.fit.space, now.ranking.scores)
        types = lossless_types([now.table] if typed else [])
        return joined(with_types(now.table, types), results)

    def applied_to(
        self,
        source: Any,
        progress: Progress = silent,
        *,
        version: str | None = None,
        **reading: Any,
    ) -> Snapshot:
        """Return a start on new rows from the current model or a frozen `version`, with no fit."""
        now = self.now
        model = (now.model if version is None else self.version(version)).model
        blend, table = model.blend, now.table.like(source, model.reading, **reading)
        # The rules are pinned, since a few new labels could not learn them again.
        rules = now.rules if version is None else model.describer.rules
        pinned = (replace(r, pinned=True) if r.decides and not r.kept else r for r in rules)
        return Snapshot(
            now.fit.applied_to(table, progress, model.ensemble),
            settings=Settings(blend.combination, now.settings.learnt or version is not None),
            inheritance=Inheritance(blend.weights, tuple(blend.corrections), blend.threshold),
            rules=RuleSet(tuple(pinned)),
            last_rule_id=now.last_rule_id,
            kind_memory=now.kinds_remembered,
            origin={"centres": model.describer.centres.serialise()},
        )
