"""The labels of a project, which everyone who works on it shares."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from workbench.feedback import Judgements
from workbench.serialised import Serialised
from workbench.state.part import Part, Writer
from workbench.state.rows import locate_keys
from workbench.tables import Table

SOURCES = ("single", "audit", "brush", "rule", "import")
BULK_SOURCES = ("brush", "rule")
_STORED = {
    "key": np.uint64,
    "anomalous": bool,
    "kind": object,
    "note": object,
    "source": object,
    "author": object,
    "time": "datetime64[us]",
}


@dataclass(frozen=True)
class Records:
    """Labels as parallel arrays, oldest first. A frame would cost more than learning from them."""

    key: np.ndarray
    anomalous: np.ndarray
    kind: np.ndarray
    note: np.ndarray
    source: np.ndarray
    author: np.ndarray
    time: np.ndarray  # UTC
    position: np.ndarray  # -1 while the row is not in the table, for instance filtered out

    @classmethod
    def build(cls, position: np.ndarray, **columns: object) -> "Records":
        """Each of `columns` is an array, or one value for all the rows."""
        filled = {name: np.empty(len(position), dtype) for name, dtype in _STORED.items()}
        for name, column in filled.items():
            column[:] = columns.get(name, "") if len(position) else []
        return cls(position=position, **filled)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, table: Table) -> "Records":
        columns = {name: frame[name].to_numpy(dtype) for name, dtype in _STORED.items()}
        return cls(position=locate_keys(table.keys, columns["key"]), **columns)

    def to_frame(self) -> pd.DataFrame:
        """All but the positions, which belong to one arrangement of the table."""
        return pd.DataFrame({name: getattr(self, name) for name in _STORED})

    def __len__(self) -> int:
        return len(self.key)

    def __getitem__(self, which: np.ndarray) -> "Records":
        return Records(*(getattr(self, field.name)[which] for field in fields(self)))

    def __add__(self, other: "Records") -> "Records":
        names = (field.name for field in fields(self))
        return Records(*(np.append(getattr(self, name), getattr(other, name)) for name in names))

    @property
    def bulk(self) -> np.ndarray:
        return np.logical_or.reduce([self.source == source for source in BULK_SOURCES])

    def of_kind(self, kind: str) -> "Records":
        return replace(self, kind=np.full(len(self), kind, object))

    def among(self, keys: np.ndarray) -> np.ndarray:
        return np.isin(self.key, keys)


NO_RECORDS = Records.build(np.arange(0))


class LabelLog(Part):
    """Every label, by row key, so that it survives sorting, filtering and refitting."""

    def __init__(self, table: Callable[[], Table], writer: Writer) -> None:
        super().__init__()
        self.writer = writer
        self._table = table
        self._state: tuple[Table, Records, Judgements | None] = (table(), NO_RECORDS, None)

    @property
    def table(self) -> Table:
        return self._table()

    @property
    def records(self) -> Records:
        """All labels, placed in the current table."""
        with self.writer.lock:
            table, records, _ = self._state
            if table is not self.table:
                records = replace(records, position=locate_keys(self.table.keys, records.key))
                self._state = (self.table, records, None)
            return records

    @property
    def present(self) -> Records:
        """The labels of the rows that are in the table now."""
        records = self.records
        placed = records.position >= 0
        return records if placed.all() else records[placed]

    @property
    def judgements(self) -> Judgements:
        """The labels as the learners take them; the same object until something changes."""
        with self.writer.lock:
            records = self.records
            if (judgements := self._state[2]) is None:
                now = self.present
                judgements = Judgements(now.position, now.anomalous, ~now.bulk, now.kind)
                self._state = (self.table, records, judgements)
            return judgements

    def rewrite(self, keys: np.ndarray, added: Records) -> None:
        """Replace the labels of `keys` with `added`, all or nothing."""
        with self.writer.lock:
            self.writer.record("labels", lambda: {"removed": keys, "added": added.to_frame()})
            records = self.records
            self._keep(records[~records.among(keys)] + added)
        self.announce()

    def serialise(self) -> Serialised:
        return {"records": self.records.to_frame()}

    def restore(self, serialised: Serialised) -> None:
        with self.writer.lock:
            self._keep(Records.from_frame(serialised["records"], self.table))
        self.announce()

    def _keep(self, records: Records) -> None:
        if (records.time[1:] < records.time[:-1]).any():  # an undo has brought old labels back
            records = records[np.argsort(records.time, kind="stable")]
        self._state = (self.table, records, None)
