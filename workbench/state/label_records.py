"""Labels as arrays, by row key, so that they survive sorting, filtering and refitting."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.state.rows import locate_keys
from workbench.tables import Table

ANOMALY, NORMAL = "anomaly", "normal"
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
        """Make records from columns, each of which is an array or one value for all the rows."""
        filled = {name: np.empty(len(position), dtype) for name, dtype in _STORED.items()}
        for name, column in filled.items():
            column[:] = columns.get(name, "") if len(position) else []
        return cls(position=position, **filled)

    @classmethod
    def given_now(cls, table: Table, positions: np.ndarray, **columns: object) -> "Records":
        now = np.datetime64(datetime.now(UTC).replace(tzinfo=None), "us")
        return cls.build(positions, key=table.keys[positions], time=now, **columns)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, table: Table) -> "Records":
        columns = {name: frame[name].to_numpy(dtype) for name, dtype in _STORED.items()}
        return cls(position=locate_keys(table.keys, columns["key"]), **columns).oldest_first()

    def to_frame(self) -> pd.DataFrame:
        """Return all but the positions, which belong to one arrangement of the table."""
        return pd.DataFrame({name: getattr(self, name) for name in _STORED})

    def listed(self, table: Table) -> pd.DataFrame:
        """Return the labels as users see them, by the table's index."""
        text = {name: getattr(self, name) for name in ("kind", "note", "source", "author")}
        frame = pd.DataFrame(
            {"label": np.where(self.anomalous, ANOMALY, NORMAL), **text},
            index=table.frame.index[self.position],
            dtype="str",
        )
        frame[["kind", "note"]] = frame[["kind", "note"]].replace("", np.nan)
        return frame.assign(time=pd.to_datetime(self.time, utc=True))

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

    def matching(self, other: "Records") -> "Records":
        """Return the records for the rows of `other`, in its order. All must be here."""
        return self[locate_keys(self.key, other.key)]

    def equal_to(self, other: "Records") -> np.ndarray:
        """Return whether each record is also in `other`, unchanged."""
        equal = self.among(other.key)
        ours = self[equal]
        theirs = other.matching(ours)
        alike = [getattr(ours, name) == getattr(theirs, name) for name in _STORED]
        equal[equal] = np.logical_and.reduce(alike)
        return equal

    def filled_from(self, earlier: "Records", names: Iterable[str]) -> "Records":
        """Return the records with the earlier text of the same rows where theirs is empty."""
        at, filled = locate_keys(earlier.key, self.key), {}
        for name in names:
            text, before = getattr(self, name), np.append(getattr(earlier, name), "")[at]
            wanted = (text == "") & (self.anomalous | (name != "kind"))
            filled[name] = np.where(wanted, before, text)
        return replace(self, **filled)

    def placed_in(self, table: Table, keys: np.ndarray | None = None) -> "Records":
        """Return the records with their positions in `table`, under new `keys` if given."""
        keys = self.key if keys is None else keys
        placed = replace(self, key=keys, position=locate_keys(table.keys, keys))
        return placed[~pd.Index(keys).duplicated(keep="last")]

    def oldest_first(self) -> "Records":
        in_order = (self.time[1:] >= self.time[:-1]).all()
        return self if in_order else self[np.argsort(self.time, kind="stable")]

    def digest(self, columns: Iterable[str]) -> str:
        """Return a hash of which rows have which label and kind, and of the columns' names."""
        labels = self[np.argsort(self.key)]
        text = "\0".join([*columns, *labels.kind]).encode(errors="replace")
        return hashlib.sha256(labels.key.tobytes() + labels.anomalous.tobytes() + text).hexdigest()


NO_RECORDS = Records.build(np.arange(0))


@dataclass(frozen=True, eq=False)
class LabelEdit:
    """One change to the labels: those of `keys` were `replaced` with `written`."""

    keys: np.ndarray
    written: Records
    replaced: Records

    def __len__(self) -> int:
        return len(self.keys)

    def rekeyed(self, old: np.ndarray, new: np.ndarray) -> "LabelEdit":
        """Return the edit with each key of `old` replaced by the one at its place in `new`."""
        written, replaced = (
            replace(records, key=new[locate_keys(old, records.key)])
            for records in (self.written, self.replaced)
        )
        return LabelEdit(new[locate_keys(old, self.keys)], written, replaced)

    def reverted(self, labels: Records) -> tuple[np.ndarray, Records]:
        """Return the keys whose verdict nobody has changed since, and the labels that they had."""
        now = labels[labels.among(self.keys)]
        # Renaming a kind keeps a label's time, and must not stand in the way of taking it back.
        written_at = np.append(self.written.time, np.datetime64("NaT", "us"))
        relabelled = now.key[now.time != written_at[locate_keys(self.written.key, now.key)]]
        removed = self.written.key[~self.written.among(now.key)]
        keys = self.keys[~np.isin(self.keys, np.append(relabelled, removed))]
        return keys, self.replaced[self.replaced.among(keys)]

    def answers(self, position: int, before: Records, after: Records) -> bool:
        """Return whether this edit gave a row its new label between `before` and `after`."""
        label = self.written[self.written.position == position]
        return bool((label.equal_to(after) & ~label.equal_to(before)).any())


def label_kind(kind: str | None) -> str:
    """Return a kind's name as a label holds it: "" for none."""
    name = "" if kind is None else str(kind).strip()
    if name.casefold() == NORMAL:
        raise WorkbenchError("A kind of anomaly cannot be called 'normal'.")
    return name
