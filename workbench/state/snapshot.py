"""A project at one moment: what people put into it, and all that follows from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.ensembles import Component, Fit, combine
from workbench.ensembles.agreement import agreement
from workbench.ensembles.projection import Projection, project
from workbench.errors import WorkbenchError
from workbench.feedback import Judgements, Learner, learn_weights
from workbench.model import Blend, Model, Version
from workbench.rules import NORMAL, Condition, Describer, Isolation, Kinds, Rule, RuleSet, checked
from workbench.rules.centres import Centres
from workbench.serialised import Serialised
from workbench.state.derived import Cell, derived, share_cells
from workbench.state.kinds import KindMemory
from workbench.state.label_records import NO_RECORDS, LabelEdit, Records
from workbench.state.ranking import Inheritance, Ranking, Settings
from workbench.tables import Table

WEIGHT_INPUTS = ("fit", "labels", "pins", "inheritance")
RANKING_INPUTS = (*WEIGHT_INPUTS, "settings")


@dataclass(frozen=True)
class Trial:
    """A component that has been tried, with its figures when it was last in the ensemble."""

    component: Component
    average_tau: float
    weight: float


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Nothing in it changes, so any thread may read it. `evolve` gives the next one."""

    fit: Fit
    retired: tuple[Trial, ...] = ()
    labels: Records = NO_RECORDS  # also those of rows that are not in the table now
    label_edit: LabelEdit | None = None  # what led here from the snapshot before
    pins: Mapping[str, float] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    inheritance: Inheritance | None = None
    rules: RuleSet = field(default_factory=RuleSet)
    last_rule_id: int = 0
    learnt_from: str = ""  # `labels_digest` when the rules were last learnt
    kind_memory: KindMemory = field(default_factory=KindMemory)
    versions: Mapping[str, Version] = field(default_factory=dict)
    origin: Serialised = field(default_factory=dict)  # what the table was opened from
    cells: dict[str, Cell] = field(default_factory=dict, init=False)

    @property
    def table(self) -> Table:
        return self.fit.table

    def evolve(self, **changes: Any) -> "Snapshot":
        """Return a snapshot with these changes, which keeps what is computed and still holds."""
        regroups = {"fit", "labels", "rules"}.intersection(changes)
        if regroups and self.knows("_grouped"):  # so that kinds keep their names and colours
            changes = {"kind_memory": self.kinds_remembered} | changes
        changes.setdefault("label_edit", None)
        after = replace(self, **changes)
        share_cells(self, after)
        return after

    def relabelled(self, keys: np.ndarray, written: Records, **changes: Any) -> "Snapshot":
        """Return a snapshot in which the labels of `keys` are replaced with `written`."""
        if not len(keys):
            return self.evolve(**changes) if changes else self
        touched = self.labels.among(keys)
        edit = LabelEdit(keys, written, self.labels[touched])
        labels = (self.labels[~touched] + written).oldest_first()
        return self.evolve(labels=labels, label_edit=edit, **changes)

    def refitted(self, fit: Fit, **changes: Any) -> "Snapshot":
        """Return the same work on another fit, less what applied only to the old components."""
        changes |= {"pins": {id: pin for id, pin in self.pins.items() if id in fit.ids}}
        if fit.model is not self.fit.model:
            changes["inheritance"] = None
        if fit.table is not self.table:
            memory = self.kinds_remembered
            keys = fit.table.keys_of(self.table, np.append(self.labels.key, memory.keys))
            changes["labels"] = self.labels.placed_in(fit.table, keys[: len(self.labels)])
            changes["kind_memory"] = replace(memory, keys=keys[len(self.labels) :])
        return self.evolve(fit=fit, **changes)

    def resume(self, stored: Version) -> None:
        """Score as the saved model did, whatever this release would learn, until a change."""
        self.cells["weights"] = Cell(np.array(stored.blend.weights))
        self.cells["ranking"] = Cell(self.ranking.as_stored(stored.blend))
        self.cells["model"] = Cell(stored)

    def knows(self, name: str) -> bool:
        """Return whether a derived value has been computed, so that reading it takes no time."""
        return name in self.cells and self.cells[name].value is not None

    @derived("labels")
    def present(self) -> Records:
        """The labels of the rows that are in the table."""
        placed = self.labels.position >= 0
        return self.labels if placed.all() else self.labels[placed]

    @derived("labels")
    def judgements(self) -> Judgements:
        """`present` as the learners take it."""
        labels = self.present
        return Judgements(labels.position, labels.anomalous, ~labels.bulk, labels.kind)

    @derived("labels", "table")
    def labels_digest(self) -> str:
        """Stays the same while rules would be learnt from the same labels and columns."""
        return self.present.digest(self.table.scored_columns)

    @derived(*WEIGHT_INPUTS)
    def weights(self) -> np.ndarray:
        return self.weights_from(self.judgements)

    def weights_from(self, judgements: Judgements) -> np.ndarray:
        fit = self.fit
        start = fit.prior if self.inheritance is None else self.inheritance.weights
        pins = {fit.ids.index(id): weight for id, weight in self.pins.items()}
        return learn_weights(fit.scores, start, judgements, pins)

    @derived(*WEIGHT_INPUTS)
    def trials(self) -> tuple[Trial, ...]:
        """The current components, with their figures."""
        taus = agreement(self.fit.scores).average_tau
        figures = zip(self.fit.components, taus, self.weights, strict=True)
        return tuple(Trial(each, float(tau), float(weight)) for each, tau, weight in figures)

    @derived("fit")
    def _learner(self) -> Learner:
        return Learner(self.fit)

    @derived(*WEIGHT_INPUTS, "settings.combination")
    def _learnt(self) -> Ranking:
        inputs = self.judgements, self.settings, self.weights, self.inheritance
        return Ranking.learn(self.fit, self._learner, *inputs)

    @derived(*RANKING_INPUTS)
    def ranking(self) -> Ranking:
        return replace(self._learnt, settings=self.settings)

    @derived("table")
    def map(self) -> tuple[Projection, np.ndarray]:
        """The MDS map and each row's place in it. Changing components does not move it."""
        fit = self.fit
        return project(fit.space.values, combine(fit.scores, fit.prior), fit.seed)

    @derived("table")
    def isolation(self) -> Isolation:
        return Isolation(self.fit.space.values, self.fit.seed)

    @derived("fit", "labels", "rules", "kind_memory")
    def _grouped(self) -> tuple[KindMemory, Kinds]:
        in_rules = [rule.kind for rule in self.rules if rule.kind != NORMAL]
        return self.kind_memory.grouped(self.fit, self.judgements, in_rules)

    @property
    def kinds(self) -> Kinds:
        """The labelled anomalies, grouped into kinds."""
        return self._grouped[1]

    @property
    def kinds_remembered(self) -> KindMemory:
        """`kind_memory`, brought up to date with the labels and the rules."""
        return self._grouped[0]

    def problem_with(self, rule: Rule) -> str:
        """Return why a rule no longer fits the table, say after its column was ignored, or ""."""
        try:
            checked(rule.conditions, self.table)
        except WorkbenchError as error:
            return str(error)
        return ""

    @derived("table", "rules")
    def rules_in_force(self) -> RuleSet:
        """The rules, with those that no longer fit the table disabled."""
        rules = (replace(r, enabled=False) if self.problem_with(r) else r for r in self.rules)
        return RuleSet(tuple(rules))

    @derived("table")
    def _masks(self) -> dict[tuple[Condition, ...], np.ndarray]:
        return {}

    def rule_mask(self, rule: Rule) -> np.ndarray:
        """Return which rows meet a rule's conditions, as a read-only mask."""
        masks, frame = self._masks, self.table.frame
        if (mask := masks.get(tuple(rule.conditions))) is None:
            for unused in set(masks) - {tuple(each.conditions) for each in self.rules}:
                masks.pop(unused, None)
            mask = np.zeros(len(frame), bool) if self.problem_with(rule) else rule.mask(frame)
            mask.flags.writeable = False
            masks[tuple(rule.conditions)] = mask
        return mask

    @derived(*RANKING_INPUTS, "rules", "kind_memory")
    def model(self) -> Version:
        """The model that scores new rows as the fitted ones are scored now."""
        now, centres = self.ranking, self.kinds.centres
        if self.inheritance is not None and not centres.names:
            centres = Centres.deserialise(self.origin["centres"])
        own = () if now.correction is None else (now.correction,)
        blend = Blend(now.weights, now.combination, (*now.inherited, *own), now.threshold)
        model = Model.freeze(self.fit, blend, now.scores, Describer(self.rules_in_force, centres))
        return Version.of(model, self.table, now.scores, len(self.judgements))
