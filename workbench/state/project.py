"""All that is known about one table, shared by everyone who works on it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.ensembles import Fit
from workbench.model import Blend, Model, Version, joined
from workbench.progress import Progress, silent
from workbench.rules.centres import Centres
from workbench.serialised import Serialised
from workbench.state.ensemble import Ensemble
from workbench.state.label_log import LabelLog
from workbench.state.part import Writer
from workbench.state.ranking import Ranker, Ranking
from workbench.state.rules import Rules
from workbench.state.saving import Saver
from workbench.state.versions import Versions
from workbench.state.weights import Weights
from workbench.storage import CURRENT, LABELS
from workbench.tables import Table, lossless_types, with_types


class Project:
    """The table, its ensemble, labels, weights, rules and frozen versions."""

    def __init__(self, fit: Fit) -> None:
        self.writer = Writer()
        self.ensemble = Ensemble(fit, self.writer, lambda: self.weights.array())
        self.labels = LabelLog(lambda: self.table, self.writer)
        self.weights: Weights = Weights(self.ensemble, self.labels, self.writer)
        self.ranker = Ranker(self.ensemble, self.labels, self.weights, self.writer)
        self.rules = Rules(self.ranker, self.labels, self.writer)
        self.versions = Versions(self.writer)
        self.saver = Saver(self)
        self.origin: Serialised = {}  # what the table was opened from
        self.notes: list[str] = []  # what its user must be told about how it was opened
        self.parent: tuple[str, Path] | None = None  # in a review: whose model, and its file
        self._current: tuple[Ranking, int, Version] | None = None

    @property
    def table(self) -> Table:
        return self.ensemble.fit.table

    @contextmanager
    def settled(self) -> Iterator[tuple[Ranking, Version]]:
        """Hold off all changes, at a moment when the ranking has caught up with them."""
        while True:
            edits, now = self.writer.edits, self.ranker.current()
            with self.writer.lock:
                if edits == self.writer.edits and self.ranker.fresh and self.ranker.latest is now:
                    if not (last := self._current) or last[0] is not now or last[1] != edits:
                        last = self._current = now, edits, self._freeze(now)
                    yield now, last[2]
                    return

    def version(self, name: str | None = None) -> Version:
        """A frozen version, or without a name the current model."""
        if name is not None:
            return self.versions[name]
        with self.settled() as (_, current):
            return current

    def freeze(self, name: str, author: str = "") -> Version:
        current = self.version()
        current.model.score(current.probe)  # refuses a component that cannot score new rows
        version = current.frozen_as(str(name).strip(), author)
        self.versions.add(version)
        return version

    def results(self, *, typed: bool = False) -> pd.DataFrame:
        """The table's columns and then the results, from the scores that are already known."""
        with self.settled() as (now, current):
            table = now.fit.table
        results = current.model.describe(table.frame, now.fit.space, now.scores)
        return joined(with_types(table, lossless_types([table] if typed else [])), results)

    def applied_to(self, source: Any, progress: Progress = silent, **reading: Any) -> "Project":
        """A project on new rows that starts from all that this one has learnt, without a fit."""
        with self.settled() as (now, current):
            blend, rules = current.model.blend, self.rules.serialise()
        project = Project(now.fit.applied_to(now.fit.table.like(source, **reading), progress))
        project.rules.restore(rules)
        for rule in project.rules:
            if rule.decides and not rule.kept:  # a few new labels could not learn it again
                project.rules.pin(rule)
        project.origin = {"centres": current.model.describer.centres.serialise()}
        project.ranker.restore(vars(replace(now.settings, budget=None)))
        project.ranker.inherit(blend.weights, blend.corrections, blend.threshold)
        return project

    def small_parts(self) -> dict[str, Serialised]:
        """Those that also change by themselves, as labels are given."""
        return {
            "weights": self.weights.serialise(),
            "ranking": self.ranker.serialise(),
            "rules": self.rules.serialise(),
        }

    def parts_after_refit(self) -> dict[str, Serialised]:
        """A refit drops what a review inherited, which would not fit the new components."""
        dropped = {"inherited": None}
        return {
            "weights": self.weights.serialise() | dropped,
            "ranking": self.ranker.serialise() | dropped,
        }

    def to_parts(self) -> dict[str, Serialised]:
        """All but the current model. Hold the writer's lock."""
        return {
            "origin": self.origin,
            "table": self.table.serialise(),
            "ensemble": self.ensemble.serialise(),
            LABELS: self.labels.serialise(),
            **self.small_parts(),
            **self.versions.to_parts(),
        }

    @classmethod
    def from_parts(cls, parts: Mapping[str, Serialised]) -> "Project":
        """The scores come from the stored model, whatever this release would fit or learn."""
        project = cls(Fit.deserialise(parts["ensemble"]["fit"], Table.deserialise(parts["table"])))
        project.origin = parts["origin"]
        project.ensemble.restore(parts["ensemble"])
        project.take_work(parts)
        if CURRENT in parts:
            stored = Version.deserialise(parts[CURRENT])
            blend = stored.blend
            project.ranker.resume(blend.weights, blend.corrections, blend.threshold)
            now = project.ranker.current()
            project.notes += stored.compare(now.scores[stored.probe.index])
            project._current = now, project.writer.edits, stored
        else:
            project.notes.append(
                "The last change had only just been saved, so the scores have been learnt again."
            )
        return project

    def take_work(self, parts: Mapping[str, Serialised]) -> None:
        """Take the labels, weights, rules and versions of a stored project."""
        self.labels.restore(parts[LABELS])
        self.weights.restore(parts["weights"])
        self.ranker.restore(parts["ranking"])
        self.rules.restore(parts["rules"])
        self.versions.restore(parts)

    def _freeze(self, now: Ranking) -> Version:
        own = () if now.correction is None else (now.correction,)
        blend = Blend(now.weights, now.combination, (*now.inherited, *own), now.threshold)
        describer = self.rules.describer()
        if now.inheritance is not None and not describer.centres.names:
            describer = replace(describer, centres=Centres.deserialise(self.origin["centres"]))
        model = Model.freeze(now.fit, blend, now.scores, describer)
        return Version.of(model, now.fit.table, now.scores, len(now.judgements))
