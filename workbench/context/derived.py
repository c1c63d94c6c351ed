"""What every derived column has: a name, a way to compute it, a scale and a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from workbench.features import Surprise
from workbench.serialised import Serialised

FAMILIES = {
    "group": "Odd for its group",
    "relation": "Breaks a relation",
    "history": "Odd for its history",
    "cell": "Odd cell",
    "text": "Odd text",
}

Row = Mapping[str, Any]

_KINDS: dict[str, type["Derived"]] = {}


@dataclass(frozen=True, eq=False)
class Inputs:
    """The rows from which columns are derived."""

    frame: pd.DataFrame
    """The typed values."""
    cells: dict[str, pd.Series]
    """The columns as they were saved, under their fitted names."""
    times: np.ndarray
    """datetime64[us] for each row; NaT where it has no time."""

    def numbers(self, column: str) -> np.ndarray:
        return self.frame[column].to_numpy(float, na_value=np.nan)


@dataclass(frozen=True, eq=False, kw_only=True)
class Derived:
    """A column of numbers that is computed from others. Its fields are all plain data.

    A subclass is stored under its class name, so renaming one changes the project file's format.
    """

    family: ClassVar[str]
    name: str
    sources: list[str]
    """The table's columns that it needs."""

    def __init_subclass__(cls) -> None:
        _KINDS[cls.__name__] = cls

    @property
    def meaning(self) -> str:
        """Say in one line what the values are, and in what unit."""
        raise NotImplementedError

    @property
    def uses_time(self) -> bool:
        return self.family == "history"

    def derive(self, inputs: Inputs) -> dict[str, Any]:
        """Return the values under `name`, with NaN where there is nothing to say.

        A second entry, under `detail`, holds what its sentence needs beyond the row's values.
        """
        raise NotImplementedError

    def surprise(self, values: np.ndarray) -> Surprise:
        """Fit the scale on which its family's component sees the values."""
        return Surprise.fit(values)

    def sentence(self, row: Row) -> str:
        """Say what is odd about a row that has its own and the derived columns."""
        return f"{self.name} is {number(row[self.name])}"

    @property
    def detail(self) -> str:
        return f"{self.name} (detail)"

    def serialise(self) -> Serialised:
        return {"kind": type(self).__name__, "fields": dict(vars(self))}

    @staticmethod
    def deserialise(serialised: Serialised) -> "Derived":
        return _KINDS[serialised["kind"]](**serialised["fields"])


def looked_up(known: np.ndarray, values: np.ndarray, keys: np.ndarray, default: Any) -> np.ndarray:
    """Return the value of each key among the distinct `known` ones, or else `default`."""
    return np.append(values, default)[pd.Index(known).get_indexer(keys)]


def rarity(share: Any) -> Any:
    """Return the z-score at which a normal density falls to this share of its peak."""
    return np.sqrt(-2 * np.log(np.minimum(share, 1)))


def number(value: float, digits: int = 4) -> str:
    """Format a number for a sentence."""
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def with_role(roles: Mapping[str, str], *wanted: str) -> list[str]:
    return [name for name, role in roles.items() if role in wanted]
