"""Joining imported labels with those that a project already has."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.state.label_files import labels_from
from workbench.state.label_records import Records
from workbench.state.snapshot import Snapshot
from workbench.tables import Table
from workbench.tables.notes import counted


@dataclass(frozen=True, eq=False, repr=False)
class LabelImport:
    """Labels that have been read and matched to rows, but not yet applied."""

    table: Table
    records: Records
    unknown: int  # how many more there were, for rows that the table lacks
    column: str | None  # of the table, if that is where they came from
    contradicted: Records  # the project's labels that only `overwrite` replaces

    @classmethod
    def read(cls, source: Any, now: Snapshot, author: str) -> "LabelImport":
        records, unknown = labels_from(source, now.table, author)
        column = source if isinstance(source, str) and source in now.table.roles else None
        found = cls(now.table, records, unknown, column, _contradicted(records, now.labels))
        if not len(records):
            found.refuse_unknown()
        return found

    def __repr__(self) -> str:
        conflicts = counted(len(self.contradicted), "conflict")
        return f"<{counted(len(self.records), 'label')}: {conflicts}, {self.unknown:,} unknown>"

    @cached_property
    def conflicts(self) -> pd.DataFrame:
        """By row: the label that it has, and the imported label, kind and note that differ."""
        imported = self.records.matching(self.contradicted).listed(self.table)
        imported = imported[["label", "kind", "note"]].add_prefix("imported ")
        return pd.concat([self.contradicted.listed(self.table), imported], axis=1)

    def refuse_unknown(self) -> None:
        if self.unknown:
            advice = " Pass skip_unknown=True to take the rest." if len(self.records) else ""
            raise WorkbenchError(
                f"These labels were made for another table: {self.unknown:,} of their "
                f"{self.unknown + len(self.records):,} rows are not in {self.table.name}.{advice}"
            )

    def conflict_warning(self) -> str:
        return (
            f"The import contradicts {counted(len(self.conflicts), 'label')} that stayed, the "
            f"first on row {self.conflicts.index[:1].tolist()[0]!r}. labels.preview(source)"
            ".conflicts lists them, and overwrite=True replaces them."
        )

    def applied(self, now: Snapshot, *, overwrite: bool) -> Snapshot:
        """Return `now` with these labels. A conflict that has arisen since they were read stays."""
        kept = _contradicted(self.records, now.labels)
        if overwrite:
            kept = kept[~kept.equal_to(self.contradicted)]
        new = self.records[~self.records.among(kept.key)].placed_in(now.table)
        new = new.filled_from(now.labels, ("kind", "note"))
        old = now.labels[now.labels.among(new.key)]
        beside = new.matching(old)
        # A verdict that is only repeated keeps its source, author and time, and so its place in
        # the hit rate or an audit.
        repeated = (old.anomalous == beside.anomalous) & (~old.bulk | beside.bulk)
        amended = replace(old, kind=beside.kind, note=beside.note)[repeated]
        written = new[~new.among(amended.key)] + amended[~amended.equal_to(old)]
        return now.relabelled(written.key, written)


def _contradicted(imported: Records, labels: Records) -> Records:
    """Return the labels that differ from the imported ones, and must not give way unasked."""
    old = labels[labels.among(imported.key)]
    new = imported.matching(old)
    differs = old.anomalous != new.anomalous
    for was, becomes in ((old.kind, new.kind), (old.note, new.note)):
        differs |= (was != "") & (becomes != "") & (was != becomes)
    by_hand = np.isin(old.source, ("single", "audit"))
    outranks = np.where(old.bulk == new.bulk, old.time > new.time, new.bulk)
    return old[differs & (by_hand | outranks)]
