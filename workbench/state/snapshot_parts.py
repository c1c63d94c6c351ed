"""Snapshots to the named parts of a project file, and back."""

from collections.abc import Callable, Mapping

from workbench.ensembles import Component, Fit
from workbench.feedback import Correction
from workbench.model import Version
from workbench.rules import RuleSet
from workbench.serialised import Serialised
from workbench.state.kinds import KindMemory
from workbench.state.label_records import Records
from workbench.state.ranking import Inheritance, Settings
from workbench.state.snapshot import Snapshot, Trial
from workbench.state.store import differ
from workbench.storage import LABELS, VERSION
from workbench.tables import Table


def _ensemble(now: Snapshot) -> Serialised:
    trials = [vars(trial) | {"component": trial.component.serialise()} for trial in now.retired]
    return {"fit": now.fit.serialise(), "retired": trials}


def _weights(now: Snapshot) -> Serialised:
    return {"pins": dict(now.pins), "inherited": now.inheritance and now.inheritance.weights}


def _ranking(now: Snapshot) -> Serialised:
    if (inherited := now.inheritance) is None:
        return dict(vars(now.settings))
    corrections = [each.serialise() for each in inherited.corrections]
    learnt = {"corrections": corrections, "threshold": inherited.threshold}
    return vars(now.settings) | {"inherited": learnt}


def rules_part(now: Snapshot) -> Serialised:
    kinds = now.kinds_remembered.serialise()
    beside = {"last_id": now.last_rule_id, "learnt_from": now.learnt_from, "kinds": kinds}
    return now.rules.serialise() | beside


# Each part's writer, and the attributes whose change must be on the disk before it takes effect.
_PARTS: dict[str, tuple[Callable[[Snapshot], Serialised], tuple[str, ...]]] = {
    "origin": (lambda now: now.origin, ("origin",)),
    "table": (lambda now: now.table.serialise(), ("table",)),
    "ensemble": (_ensemble, ("fit", "retired")),
    LABELS: (lambda now: {"records": now.labels.to_frame()}, ("labels",)),
    "weights": (_weights, ("pins", "inheritance")),
    "ranking": (_ranking, ("settings", "inheritance")),
    "rules": (rules_part, ("rules", "learnt_from", "kind_memory.count", "table")),
}


def to_parts(now: Snapshot, since: Snapshot | None = None) -> dict[str, Serialised]:
    """Return all parts but the current model, or only those that have changed `since`."""
    parts = {}
    if since is not None and (edit := now.label_edit) is not None:
        parts[LABELS] = {"removed": edit.keys, "added": edit.written.to_frame()}
    for name, (write, inputs) in _PARTS.items():
        if name not in parts and (since is None or differ(since, now, inputs)):
            parts[name] = write(now)
    for name, version in now.versions.items():
        if since is None or name not in since.versions:
            parts[VERSION + name] = version.serialise()
    return parts


def from_parts(parts: Mapping[str, Serialised]) -> Snapshot:
    fit = Fit.deserialise(parts["ensemble"]["fit"], Table.deserialise(parts["table"]))
    settings, inheritance, rules = dict(parts["ranking"]), None, parts["rules"]
    if (inherited := settings.pop("inherited", None)) is not None:
        corrections = tuple(map(Correction.deserialise, inherited["corrections"]))
        weights = parts["weights"]["inherited"]
        inheritance = Inheritance(weights, corrections, inherited["threshold"])
    versions = (Version.deserialise(parts[name]) for name in parts if name.startswith(VERSION))
    return Snapshot(
        fit,
        retired=tuple(
            Trial(**each | {"component": Component.deserialise(each["component"])})
            for each in parts["ensemble"]["retired"]
        ),
        labels=Records.from_frame(parts[LABELS]["records"], fit.table),
        pins={id: pin for id, pin in parts["weights"]["pins"].items() if id in fit.ids},
        settings=Settings(**settings),
        inheritance=inheritance,
        rules=RuleSet.deserialise(rules),
        last_rule_id=rules["last_id"],
        learnt_from=rules.get("learnt_from", ""),
        kind_memory=KindMemory.deserialise(rules["kinds"]),
        versions={version.name: version for version in versions},
        origin=parts["origin"],
    )
