"""Conditions joined by and, or and not, as a row filter has them."""

from dataclasses import dataclass
from functools import reduce
from operator import eq, ne, or_

import numpy as np
import pandas as pd

from workbench.conditions.condition import COMPARISONS, Condition, compared, mask_all, uncoded


@dataclass(frozen=True)
class AllOf:
    parts: list["Predicate"]

    def mask(self, frame: pd.DataFrame) -> np.ndarray:
        return mask_all(self.parts, frame)


@dataclass(frozen=True)
class AnyOf:
    parts: list["Predicate"]

    def mask(self, frame: pd.DataFrame) -> np.ndarray:
        return reduce(or_, (part.mask(frame) for part in self.parts))


@dataclass(frozen=True)
class Not:
    """Passes every row that its part does not, including those with a missing cell."""

    part: "Predicate"

    def mask(self, frame: pd.DataFrame) -> np.ndarray:
        return ~self.part.mask(frame)


@dataclass(frozen=True)
class ColumnComparison:
    """Compares two cells of each row, as in `paid > billed`."""

    column: str
    operator: str
    other: str

    def mask(self, frame: pd.DataFrame) -> np.ndarray:
        compare = {**COMPARISONS, "==": eq, "!=": ne}[self.operator]
        return compared(compare, uncoded(frame[self.column]), uncoded(frame[self.other]))


Predicate = Condition | AllOf | AnyOf | Not | ColumnComparison
