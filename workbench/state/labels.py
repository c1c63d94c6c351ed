"""One person's way to read, give and take back a project's labels."""

import getpass
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
import param

from workbench.errors import WorkbenchError
from workbench.feedback import Judgements
from workbench.state.ensemble import Ensemble
from workbench.state.label_files import labels_from, labels_to_download
from workbench.state.label_log import BULK_SOURCES, NO_RECORDS, SOURCES, LabelLog, Records
from workbench.state.part import Part
from workbench.state.rows import RowNames, locate_keys, positions_of

ANOMALY, NORMAL = "anomaly", "normal"


class Labels(Part):
    """The shared labels, with this person's name and undo stack."""

    author = param.String(doc="The name stored with each label given here.")

    def __init__(
        self, log: LabelLog, author: str | None = None, ensemble: Ensemble | None = None
    ) -> None:
        super().__init__(author=_login_name() if author is None else author)
        self.log, self._ensemble = log, ensemble
        self._steps: list[tuple[np.ndarray, Records, Records]] = []  # keys, written, replaced
        self.follow(log, self.announce)

    def __len__(self) -> int:
        return len(self.judgements.positions)

    @property
    def judgements(self) -> Judgements:
        return self.log.judgements

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each labelled row, oldest first: label, kind, note, source, author, time."""
        records = self.log.present
        text = {name: getattr(records, name) for name in ("kind", "note", "source", "author")}
        frame = pd.DataFrame(
            {"label": np.where(records.anomalous, ANOMALY, NORMAL), **text},
            index=self.log.table.frame.index[records.position],
            dtype="str",
        )
        frame[["kind", "note"]] = frame[["kind", "note"]].replace("", np.nan)
        return frame.assign(time=pd.to_datetime(records.time, utc=True))

    @property
    def can_undo(self) -> bool:
        return bool(self._steps)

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
        """Label rows "anomaly" or "normal", as one undo step. Returns how many were labelled.

        The sources "brush" and "rule" are bulk labelling, which leaves alone the rows that were
        labelled one by one or imported, unless `overwrite` is set. It only gives `kind` to those
        anomalies among them that have none.
        """
        positions = positions_of(self.log.table.frame.index, rows)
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
        """`mark`, for rows given by position."""
        if not isinstance(label, str) or label not in (ANOMALY, NORMAL):
            raise WorkbenchError(f"A label is 'anomaly' or 'normal', not {label!r}.")
        if source not in SOURCES:
            raise WorkbenchError(f"A label's source is one of {SOURCES}, not {source!r}.")
        kind = _kind_name(kind)
        if kind and label == NORMAL:
            raise WorkbenchError(f"Only anomalies have kinds, so a normal row cannot be {kind!r}.")
        positions = np.asarray(positions, np.int64)
        with self.log.writer.lock:
            named = NO_RECORDS
            if source in BULK_SOURCES and not overwrite:
                known = self.log.present
                spared = known[~known.bulk & np.isin(known.position, positions)]
                positions = positions[~np.isin(positions, spared.position)]
                if kind:
                    named = spared[spared.anomalous & (spared.kind == "")].of_kind(kind)
            given = self._new(
                positions, anomalous=label == ANOMALY, kind=kind, note=note or "", source=source
            )
            return self._write(named + given)

    def remove(self, rows: RowNames) -> int:
        """Take the labels off rows, as one undo step. Returns how many there were."""
        return self.remove_at(positions_of(self.log.table.frame.index, rows))

    def remove_at(self, positions: np.ndarray) -> int:
        with self.log.writer.lock:
            records = self.log.present
            return self._step(records.key[np.isin(records.position, positions)], NO_RECORDS)

    def set_kind_at(self, positions: np.ndarray, kind: str | None) -> int:
        """Change only the kind of the labelled anomalies among these rows, as one undo step."""
        with self.log.writer.lock:
            records = self.log.present
            chosen = records[np.isin(records.position, positions) & records.anomalous]
            return self._write(chosen.of_kind(_kind_name(kind)))

    def load(self, source: Any, *, skip_unknown: bool = False, wait: bool = True) -> int:
        """Import labels from a column's name, a CSV file, a frame or a Series, as one undo step.

        Labels for rows that this table lacks are refused, unless `skip_unknown` is set. A column
        of answers must not be scored, so one that was is now ignored, and the ensemble is refitted:
        with `wait=False`, in the background.
        """
        found = labels_from(source, self.log.table, skip_unknown=skip_unknown)
        found["author"] = found["author"].replace("", self.author)
        found["kind"] = found["kind"].where(found["anomalous"], "").map(_kind_name)
        columns = {str(name): column.to_numpy() for name, column in found.items()}
        is_scored = isinstance(source, str) and source in self.log.table.scored_columns
        # A table with nothing else to score is refused here, before any label is kept.
        without = self.log.table.with_options(ignore=[source]) if is_scored else None
        count = self._write(self._new(found.index.to_numpy(), **columns))
        if without is not None and self._ensemble is not None:
            self._ensemble.set_table(without, wait=wait)
        return count

    def to_download(self) -> pd.DataFrame:
        """`frame` with each row's name, ids and key, in the form that `load` reads back."""
        return labels_to_download(self.frame, self.log.present, self.log.table)

    def undo(self) -> int:
        """Take back this person's last step, but for rows relabelled since. Returns how many."""
        with self.log.writer.lock:
            if not self._steps:
                return 0
            keys, written, replaced = self._steps[-1]
            now = self.log.records
            now = now[now.among(keys)]
            at = pd.Index(written.key).get_indexer(now.key)
            relabelled = now.time != np.append(written.time, np.datetime64("NaT", "us"))[at]
            keys = keys[~np.isin(keys, now.key[relabelled])]
            back = replaced[replaced.among(keys)]
            if len(back):  # the table may have been filtered since
                back = replace(back, position=locate_keys(self.log.table.keys, back.key))
            step = self._steps.pop()
            try:
                self.log.rewrite(keys, back)
            except WorkbenchError:
                self._steps.append(step)
                raise
            return len(keys)

    def _new(self, positions: np.ndarray, **columns: object) -> Records:
        keys = self.log.table.keys[positions]
        now = np.datetime64(datetime.now(UTC).replace(tzinfo=None), "us")
        stamped = {"key": keys, "author": self.author, "time": now, **columns}
        return Records.build(positions, **stamped)

    def _write(self, records: Records) -> int:
        return self._step(records.key, records)

    def _step(self, keys: np.ndarray, written: Records) -> int:
        if not len(keys):
            return 0
        with self.log.writer.lock:
            records = self.log.records
            # Pushed first, so that whoever hears of the change already sees it as undoable.
            self._steps.append((keys, written, records[records.among(keys)]))
            try:
                self.log.rewrite(keys, written)
            except WorkbenchError:
                self._steps.pop()
                raise
        return len(keys)


def _kind_name(kind: str | None) -> str:
    name = "" if kind is None else str(kind).strip()
    if name.casefold() == NORMAL:
        raise WorkbenchError("A kind of anomaly cannot be called 'normal'.")
    return name


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""
