"""Labels on their way out to a file, and in from a file or a column."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import UnknownNameError, WorkbenchError
from workbench.state.label_records import SOURCES, Records, label_kind
from workbench.state.rows import locate_keys
from workbench.tables import Table, read_cells

_ANOMALY_WORDS = ("anomaly", "anomalous", "outlier", "1", "1.0", "true", "yes", "y")
_NORMAL_WORDS = ("normal", "inlier", "0", "0.0", "false", "no", "n")
_DETAILS = ("kind", "note", "author", "source", "time")
_HEADINGS = ("label", "row", "row_key", *_DETAILS)


def key_text(keys: np.ndarray) -> list[str]:
    """Return row keys for a file. The letter stops a spreadsheet from rounding them as numbers."""
    return [f"k{key:016x}" for key in keys.tolist()]


def labels_to_download(records: Records, table: Table) -> pd.DataFrame:
    labels = records.listed(table)
    ours = labels.reset_index(drop=True).assign(row_key=key_text(records.key))
    ours.insert(0, "row", labels.index.to_flat_index())
    ids = [name for name in _id_columns(table) if name not in ours]
    return pd.concat([table.cells[ids].iloc[records.position].reset_index(drop=True), ours], axis=1)


def labels_from(source: Any, table: Table, author: str) -> tuple[Records, int]:
    """Return the labels for the table's rows, and how many more there were for other rows."""
    given = _as_frame(source, table)
    headings = {name: str(name).strip().casefold() for name in given}
    headings = {a: b for a, b in headings.items() if b in _HEADINGS and b not in given}
    given = given.assign(**{ours: given[theirs] for theirs, ours in headings.items()})
    if "label" not in given:
        raise WorkbenchError("Labels to import need a column called 'label'.")
    given = given[_text(given["label"]) != ""]
    positions = _positions(given, table, by_index=not _is_file(source, table))
    details = given.reindex(columns=_DETAILS)
    # Saving put a quote before text that a spreadsheet would take for a formula.
    found = details.apply(lambda text: _text(text).str.replace(r"^'(?=[=+\-@])", "", regex=True))
    found["anomalous"] = _anomalous(given["label"])
    found = found.set_axis(positions)[positions >= 0]
    if (clash := found.groupby(level=0)["anomalous"].nunique() > 1).any():
        row = table.frame.index[[clash.idxmax()]].tolist()[0]
        raise WorkbenchError(f"Row {row!r} is labelled both anomaly and normal.")
    found = found[~found.index.duplicated(keep="last")]
    return _records(found, table, author), int((positions < 0).sum())


def _records(found: pd.DataFrame, table: Table, author: str) -> Records:
    ours = found["source"].isin(SOURCES)  # in another file, "time" is not that of the label
    records = Records.given_now(
        table,
        found.index.to_numpy(np.int64),
        anomalous=found["anomalous"],
        kind=found["kind"].where(found["anomalous"], "").map(label_kind),
        note=found["note"],
        author=found["author"].replace("", author),
        source=found["source"].where(ours, "import"),
    )
    times = pd.to_datetime(found["time"].where(ours), format="ISO8601", errors="coerce", utc=True)
    stamps = times.dt.tz_localize(None).to_numpy("datetime64[us]")
    return replace(records, time=np.fmin(stamps, records.time))


def _is_file(source: Any, table: Table) -> bool:
    if isinstance(source, str):
        return source not in table.roles
    return not isinstance(source, pd.Series | pd.DataFrame)


def _as_frame(source: Any, table: Table) -> pd.DataFrame:
    if _is_file(source, table):
        if isinstance(source, str) and not Path(source).exists():
            raise UnknownNameError(f"{source!r} is neither a column of {table.name} nor a file.")
        return read_cells(source)
    if isinstance(source, str):
        column = table.frame[source]
        if table.roles[source] == "truth":  # the table knows which of its values are anomalies
            column = pd.Series(table.truth, column.index).where(column.notna())
        return column.to_frame("label")
    return source.to_frame("label") if isinstance(source, pd.Series) else source


def _positions(given: pd.DataFrame, table: Table, *, by_index: bool) -> np.ndarray:
    """Match rows by the surest means on offer: key, then id, then the row's name."""
    if "row_key" in given:
        keys = _text(given["row_key"])
        if not (valid := keys.str.fullmatch("k[0-9a-f]{16}")).all():
            raise WorkbenchError(
                f"{keys[~valid].iloc[0]!r} in the column row_key is not a row key."
            )
        numbers = np.array([int(key[1:], 16) for key in keys], np.uint64)
        found = locate_keys(table.keys, numbers)
        # A standalone app's keys leave out the ignored columns, which they would give away.
        return (
            found
            if (found >= 0).all()
            else np.maximum(found, locate_keys(table.public_keys, numbers))
        )
    named = None
    if "row" in given:
        names = pd.Index(_text(table.frame.index.to_flat_index().to_series()))
        named = names.get_indexer(_text(given["row"]))
    if ids := [name for name in _id_columns(table) if name in given]:
        name = max(ids, key=lambda each: table.cells[each].nunique())
        return _by_id(_text(given[name]), _text(table.cells[name]), named)
    if named is not None:
        return named
    if by_index:
        return table.frame.index.get_indexer(given.index)
    raise WorkbenchError(
        "Labels to import must say which rows they are for: add a column called 'row', "
        "or one of the table's id columns."
    )


def _by_id(wanted: pd.Series, ids: pd.Series, named: np.ndarray | None) -> np.ndarray:
    """Find rows by id. Where one repeats, the row's name chooses among its rows only."""
    once = ~ids.duplicated(keep=False).to_numpy()
    found = np.append(np.flatnonzero(once), -1)[pd.Index(ids[once]).get_indexer(wanted)]
    if named is not None:
        agrees = (named >= 0) & (ids.to_numpy()[named] == wanted.to_numpy())
        found = np.where(agrees, named, found)
    if (open_ids := wanted[(found < 0) & wanted.isin(ids)]).size:
        raise WorkbenchError(
            f"Several rows have {open_ids.iloc[0]!r} as their {ids.name}: say which one is meant "
            "in a column called 'row'."
        )
    return found


def _anomalous(labels: pd.Series) -> pd.Series:
    words = _text(labels).str.casefold()
    if not (known := words.isin(_ANOMALY_WORDS + _NORMAL_WORDS)).all():
        raise WorkbenchError(
            f"Cannot tell whether the label {words[~known].iloc[0]!r} means anomaly or normal. "
            "Use those words, 1 and 0, or yes and no."
        )
    return words.isin(_ANOMALY_WORDS)


def _id_columns(table: Table) -> list[str]:
    return [name for name, role in table.roles.items() if role == "id"]


def _text(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip()
