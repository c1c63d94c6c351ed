"""One person's way to read, give and take back a project's labels."""

import getpass
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import param

from workbench.errors import WorkbenchError
from workbench.feedback import Judgements
from workbench.state.ensemble import Ensemble
from workbench.state.history import History
from workbench.state.label_files import labels_to_download
from workbench.state.label_import import LabelImport
from workbench.state.label_records import (
    ANOMALY,
    BULK_SOURCES,
    NO_RECORDS,
    NORMAL,
    SOURCES,
    Records,
    label_kind,
)
from workbench.state.rows import RowNames, positions_of
from workbench.state.snapshot import Snapshot
from workbench.state.store import Content, State


class Labels(State[Snapshot]):
    """The shared labels, with this person's name and undo history."""

    author = param.String(doc="The name stored with each label given here.")
    follows = ("labels",)

    def __init__(self, history: History, ensemble: Ensemble, author: str | None = None) -> None:
        super().__init__(history.store, author=_login_name() if author is None else author)
        self.history, self._ensemble = history, ensemble

    def __len__(self) -> int:
        return len(self.records)

    @Content
    def frame(self, now: Snapshot) -> pd.DataFrame:
        """A row for each labelled row, oldest first: label, kind, note, source, author, time."""
        return now.present.listed(now.table)

    @property
    def records(self) -> Records:
        """`frame` as arrays, by position."""
        return self.store.now.present

    @property
    def judgements(self) -> Judgements:
        return self.store.now.judgements

    @property
    def can_undo(self) -> bool:
        return any(step.labels for step in self.history.steps)

    def mark(
        self,
        rows: RowNames,
        label: str,
        kind: str | None = None,
        *,
        note: str | None = None,
        source: str = "single",
        overwrite: bool = False,
    ) -> int:
        """Label rows as one undo step, and return how many were labelled.

        Parameters
        ----------
        rows
            One index label, several, or a boolean mask.
        label
            "anomaly" or "normal".
        kind, note
            None keeps what a row already has, and "" erases it. Only anomalies have kinds.
        source
            "brush" and "rule" are bulk labelling, which leaves alone the rows that were labelled
            one by one or imported. It only gives `kind` to those anomalies that have none.
        overwrite
            Let bulk labelling replace those labels too.
        """
        positions = positions_of(self.store.now.table.frame.index, rows)
        return self.mark_at(positions, label, kind, note=note, source=source, overwrite=overwrite)

    def mark_at(
        self,
        positions: np.ndarray,
        label: str,
        kind: str | None = None,
        *,
        note: str | None = None,
        source: str = "single",
        overwrite: bool = False,
    ) -> int:
        """Do as `mark`, for rows given by position."""
        if not isinstance(label, str) or label not in (ANOMALY, NORMAL):
            raise WorkbenchError(f"A label is 'anomaly' or 'normal', not {label!r}.")
        if source not in SOURCES:
            raise WorkbenchError(f"A label's source is one of {SOURCES}, not {source!r}.")
        if (name := label_kind(kind)) and label == NORMAL:
            raise WorkbenchError(f"Only anomalies have kinds, so a normal row cannot be {name!r}.")
        details = {"kind": name, "note": note or "", "source": source, "author": self.author}
        table, rows = self.store.now.table, np.asarray(positions, np.int64)
        given = Records.given_now(table, rows, anomalous=label == ANOMALY, **details)
        unsaid = [field for field, text in (("kind", kind), ("note", note)) if text is None]

        def change(now: Snapshot) -> Snapshot:
            written = given if now.table is table else given.placed_in(now.table)
            earlier = now.labels[now.labels.among(written.key)]
            written = written.filled_from(earlier, unsaid)
            if source == "single":  # a second look at an audited row leaves it in the audit
                audited = written.among(earlier.key[earlier.source == "audit"])
                written = replace(written, source=np.where(audited, "audit", written.source))
            elif source in BULK_SOURCES and not overwrite:
                spared = earlier[~earlier.bulk]
                written = written[~written.among(spared.key)]
                if name:
                    written = spared[spared.anomalous & (spared.kind == "")].of_kind(name) + written
            return now.relabelled(written.key, written)

        return self.history.commit("labelling", change)

    def remove(self, rows: RowNames) -> int:
        """Take the labels off rows as one undo step, and return how many there were."""
        return self.remove_at(positions_of(self.store.now.table.frame.index, rows))

    def remove_at(self, positions: np.ndarray) -> int:
        keys = self.store.now.table.keys[positions]
        return self.history.commit(
            "removing labels",
            lambda now: now.relabelled(now.labels.key[now.labels.among(keys)], NO_RECORDS),
        )

    def preview(self, source: Any) -> LabelImport:
        """Return what `load` would do, with its `conflicts` and `unknown` rows. Nothing changes."""
        return LabelImport.read(source, self.store.now, self.author)

    def load(
        self,
        source: Any,
        *,
        overwrite: bool = False,
        skip_unknown: bool = False,
        wait: bool = True,
    ) -> int:
        """Import labels as one undo step, and return how many of them are now in force.

        A kind or note that the source does not give is kept.

        Parameters
        ----------
        source
            A column's name, a file, a frame, a Series, or a `preview` of one of these. A column of
            answers must not be scored, so one that was is now ignored, and the ensemble refitted.
        overwrite
            Also replace the labels that the source contradicts. Else they stay, with a warning.
        skip_unknown
            Take the rest where some labels are for rows that this table lacks.
        wait
            With False, a refit goes on in the background.
        """
        found = source if isinstance(source, LabelImport) else self.preview(source)
        if not skip_unknown:
            found.refuse_unknown()
        table = self.store.now.table
        # A table with nothing else to score is refused here, before any label is kept.
        is_scored = found.column in table.scored_columns
        without = table.with_options(ignore=[found.column]) if is_scored else None
        self.history.commit("importing labels", lambda now: found.applied(now, overwrite=overwrite))
        if without is not None:
            self._ensemble.set_table(without, wait=wait)
        kept = 0 if overwrite else len(found.conflicts)
        if kept and found is not source:
            warnings.warn(found.conflict_warning(), stacklevel=2)
        return len(found.records) - kept

    def to_download(self) -> pd.DataFrame:
        """Return `frame` with each row's name, ids and key, in the form that `load` reads back."""
        now = self.store.now
        return labels_to_download(now.present, now.table)

    def undo(self) -> int:
        """Take back your last step that changed labels, and return how many it changed back.

        Rows that have been labelled again since keep their new label.
        """
        step = self.history.undo(lambda step: step.labels)
        return len(step.labels or ()) if step else 0


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""
