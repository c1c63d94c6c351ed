"""A table, its roles and how it was read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.notes import Note
from workbench.tables.synthetic import transactions

DEMOS = ("transactions", "breast-cancer", "glass")
SCORED = ("numeric", "categorical", "datetime")


@dataclass(frozen=True)
class Rows:
    frame: pd.DataFrame
    cells: pd.DataFrame
    notes: list[Note]


def _load(source: Any) -> pd.DataFrame:
    if isinstance(source, str) and source == "transactions":
        return transactions()
    if isinstance(source, str) and source in DEMOS:
        source = Path(__file__).parents[2] / "data" / f"{source}.csv"
    if isinstance(source, str | Path):
        parquet = Path(source).suffix == ".parquet"
        return pd.read_parquet(source) if parquet else pd.read_csv(source, na_values=["?"])
    return pd.DataFrame(source).rename(columns=str).copy()


@dataclass(frozen=True)
class Reading:
    roles: dict[str, str]

    @property
    def missing_codes(self) -> dict[str, tuple]:
        return {}

    def read(self, source: Any) -> Rows:
        cells = _load(source)
        for name, role in self.roles.items():
            if role in SCORED and name not in cells:
                raise WorkbenchError(f"The new rows lack the column {name!r}.")
        frame = cells[[name for name in self.roles if name in cells]]
        kinds = {name: "category" for name in frame if self.roles[name] == "categorical"}
        return Rows(frame.astype(kinds), cells, [])

    def chunks(self, path: Any, rows: int) -> Any:
        cells = _load(path)
        for start in range(0, max(len(cells), 1), rows):
            yield self.read(cells.iloc[start : start + rows])

    def to_plain(self) -> dict:
        return {"roles": self.roles}

    @classmethod
    def from_plain(cls, plain: dict) -> "Reading":
        return cls(plain["roles"])


class Table:
    def __init__(self, name: str, cells: pd.DataFrame, options: dict, reading: Reading) -> None:
        self.name, self.cells, self.options, self.reading = name, cells, options, reading
        self.frame, self.roles, self.notes = reading.read(cells).frame, reading.roles, []
        self.scored_columns = [name for name, role in self.roles.items() if role in SCORED]
        self.truth = self.truth_kinds = None
        for column in (name for name, role in self.roles.items() if role == "truth"):
            values = self.frame[column]
            self.truth = (values != values.mode()[0]).to_numpy()
            self.truth_kinds = values.astype(str).where(self.truth, "normal")

    @cached_property
    def keys(self) -> np.ndarray:
        hashes = pd.util.hash_pandas_object(self.cells, index=False)
        return hashes.to_numpy() + hashes.groupby(hashes).cumcount().to_numpy(np.uint64)

    def with_options(self, **options: Any) -> "Table":
        return read_table(self.cells, **self.options | options)

    def to_plain(self) -> dict:
        plain = {"name": self.name, "cells": self.cells, "options": self.options}
        return plain | {"reading": self.reading.to_plain()}

    @classmethod
    def from_plain(cls, plain: dict) -> "Table":
        reading = Reading.from_plain(plain["reading"])
        return cls(plain["name"], plain["cells"], plain["options"], reading)


def read_table(source: Any, **options: Any) -> Table:
    if isinstance(source, Table):
        return source.with_options(**options) if any(options.values()) else source
    cells, roles = _load(source), {}
    for name in cells:
        kind = cells[name].dtype.kind
        roles[name] = "datetime" if kind == "M" else "numeric" if kind in "iuf" else "categorical"
        if name.lower() == "id" or name.endswith(("_id", "code number")):
            roles[name] = "id"
        elif kind == "O" and cells[name].nunique() > max(len(cells) / 2, 20):
            roles[name] = "text"
        if name == options.get("truth") or name.lower() in ("class", "fraud", "label", "type"):
            roles[name] = "truth"
    roles |= dict.fromkeys(options.get("ignore") or (), "ignored") | (options.get("roles") or {})
    name = Path(source).name if isinstance(source, str | Path) else "table"
    return Table(name, cells, options, Reading(roles))
