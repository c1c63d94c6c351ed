"""From a typed frame to the matrix that detectors see."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from workbench.features.surprise import Surprise
from workbench.serialised import Serialised
from workbench.tables.reading import each_column
from workbench.tables.values.cycles import CYCLES, DAY, clock_seconds, cycles_covered

if TYPE_CHECKING:
    from workbench.tables.table import Table

GAP_HEIGHT = 1.5  # a gap alone is a mild surprise, in standard deviations


class Feature(NamedTuple):
    name: str
    column: str
    kind: Literal["number", "rarity", "cycle", "gap", "derived"]


class Encoded(NamedTuple):
    values: np.ndarray
    """float64 (rows, features), finite."""
    codes: np.ndarray
    """int32 (rows, categorical columns): each cell's level, or -1 if it was not seen in fitting."""


@dataclass(frozen=True)
class Numbers:
    """A numeric column in its own units. Gaps take the median, and may be marked."""

    column: str
    fill: float
    gap_height: float

    def features(self) -> Iterator[Feature]:
        yield Feature(self.column, self.column, "number")
        if self.gap_height:
            yield Feature(f"{self.column} (missing)", self.column, "gap")

    def encode(self, values: np.ndarray, out: np.ndarray) -> None:
        out[0] = values
        out[0][gaps := ~np.isfinite(values)] = self.fill
        if self.gap_height:
            np.multiply(gaps, self.gap_height, out[1])


@dataclass(frozen=True)
class Levels:
    """A categorical column as the rarity of each cell. A gap is one more level."""

    column: str
    levels: list[Any]
    rarity: np.ndarray
    """Of each level, then of a gap, then of an unseen level."""

    @classmethod
    def fit(cls, column: str, cells: pd.Series) -> Self:
        codes, levels = pd.factorize(cells, sort=True)
        counts = np.bincount(np.where(codes < 0, len(levels), codes), minlength=len(levels) + 2)
        ordered = np.sort(counts)
        typical = ordered[np.searchsorted(ordered.cumsum(), len(cells) / 2, side="right")]
        # The z-score at which a normal density falls by the same factor from its peak.
        rarity = np.sqrt(2 * np.log(typical / np.clip(counts, 0.5, typical)))
        return cls(column, levels.tolist(), rarity)

    def features(self) -> Iterator[Feature]:
        yield Feature(f"{self.column} (rarity)", self.column, "rarity")

    def codes(self, cells: pd.Series) -> np.ndarray:
        codes, found = pd.factorize(cells)
        known = pd.Index(self.levels, dtype=object).get_indexer(found.astype(object))
        return np.append(known, len(self.levels))[codes]


@dataclass(frozen=True)
class Cycles:
    """A datetime column as points on circles, so that next month is not out of range."""

    column: str
    cycles: list[str]

    @classmethod
    def fit(cls, column: str, cells: pd.Series) -> Self:
        return cls(column, cycles_covered(cells))

    def features(self) -> Iterator[Feature]:
        for cycle in self.cycles:
            for wave in ("sin", "cos"):
                yield Feature(f"{self.column} ({cycle}, {wave})", self.column, "cycle")

    def encode(self, cells: pd.Series, out: np.ndarray) -> None:
        seconds, present = clock_seconds(cells), cells.notna().to_numpy()
        for place, cycle in enumerate(self.cycles):
            period = CYCLES[cycle]
            steps = seconds if cycle == "time of day" else seconds // DAY * DAY
            angle = steps % period * (2 * np.pi / period)
            np.multiply(np.sin(angle), present, out[2 * place])
            np.multiply(np.cos(angle), present, out[2 * place + 1])


@dataclass(frozen=True)
class DerivedNumbers:
    """A derived column as the surprise of each value. A gap means that there is nothing to say."""

    column: str
    centre: float
    below: float
    above: float
    offset: float | None

    def features(self) -> Iterator[Feature]:
        yield Feature(self.column, self.column, "derived")

    def encode(self, cells: pd.Series, out: np.ndarray) -> None:
        out[0] = Surprise(self.centre, self.below, self.above, self.offset)(cells.to_numpy(float))


Part = Numbers | Levels | Cycles | DerivedNumbers
PARTS = {"numbers": Numbers, "levels": Levels, "cycles": Cycles, "derived": DerivedNumbers}


class Encoder:
    """Turns rows into features, by what was seen in the fitted table alone.

    "number" features are in the user's units. The other kinds are scaled to sit beside z-scores.
    """

    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        self.features = tuple(feature for part in parts for feature in part.features())
        self._first_features = np.cumsum([0, *(len(list(part.features())) for part in parts)])
        self.levels = {part.column: part.levels for part in parts if isinstance(part, Levels)}
        """What each code stands for. The code after the last level stands for a gap."""
        self.code_columns = tuple(self.levels)
        self.usual = {x.column: x.centre for x in parts if isinstance(x, DerivedNumbers)}
        """The value of each derived column that is no surprise."""

    @classmethod
    def fit(cls, table: "Table", surprises: Mapping[str, Surprise] | None = None) -> Self:
        """Fit on the table's own scored columns, and the derived ones that `surprises` names."""
        parts: list[Part] = []
        gap_patterns: set[bytes] = set()
        for column in table.reading.scored_columns:
            cells, role = table.frame[column], table.roles[column]
            if role == "numeric":
                parts.append(_fit_numbers(column, cells, gap_patterns))
            else:
                parts.append((Levels if role == "categorical" else Cycles).fit(column, cells))
        derived = [DerivedNumbers(name, *each) for name, each in (surprises or {}).items()]
        return cls([*_balanced(parts, table.frame), *derived])

    def transform(self, frame: pd.DataFrame) -> Encoded:
        values = np.empty((len(self.features), len(frame)))
        codes = np.empty((len(frame), len(self.code_columns)), np.int32)
        code_slots = dict(zip(self.code_columns, codes.T, strict=True))
        numbers = _numbers(frame, [x.column for x in self._parts if isinstance(x, Numbers)])
        # Taken here, since a frame's first look-up of a name is not safe on several threads.
        others = {x.column: frame[x.column] for x in self._parts if not isinstance(x, Numbers)}

        def fill(place: int) -> None:
            part, slots = self._parts[place], values[self._first_features[place] :]
            if isinstance(part, Levels):
                code_slots[part.column][:] = found = part.codes(others[part.column])
                slots[0] = part.rarity[found]
            elif isinstance(part, Numbers):
                part.encode(numbers[part.column], slots)
            else:
                part.encode(others[part.column], slots)

        each_column(fill, range(len(self._parts)), len(frame))
        return Encoded(values.T, codes)

    def serialise(self) -> Serialised:
        names = {kind: name for name, kind in PARTS.items()}
        return {"parts": [[names[type(part)], asdict(part)] for part in self._parts]}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> Self:
        return cls([PARTS[name](**fields) for name, fields in serialised["parts"]])


def _fit_numbers(column: str, cells: pd.Series, gap_patterns: set[bytes]) -> Numbers:
    values = cells.to_numpy(float, na_value=np.nan)
    present = np.isfinite(values)
    if not present.any():
        return Numbers(column, 0.0, 0.0)
    # Columns that go missing together, as when one device is off, count once.
    pattern = np.packbits(present).tobytes()
    marked = not present.all() and pattern not in gap_patterns
    gap_patterns.add(pattern)
    height = GAP_HEIGHT * present.mean() ** 2 if marked else 0.0
    return Numbers(column, float(np.median(values[present])), float(height))


def _balanced(parts: list[Part], frame: pd.DataFrame) -> list[Part]:
    """Shrink the rarities until together they vary no more than the numbers do."""
    numbers = sum(isinstance(part, Numbers) for part in parts)
    variance = sum(
        part.rarity[part.codes(frame[part.column])].var()
        for part in parts
        if isinstance(part, Levels)
    )
    if not numbers or variance <= numbers:
        return parts
    scale = np.sqrt(numbers / variance)
    return [
        replace(part, rarity=part.rarity * scale) if isinstance(part, Levels) else part
        for part in parts
    ]


def _numbers(frame: pd.DataFrame, names: list[str]) -> dict[str, np.ndarray]:
    """Taking a column from a frame costs as much as copying some thousands of its cells."""
    if len(frame) < 5000:
        return dict(zip(names, frame[names].to_numpy(float, na_value=np.nan).T, strict=True))
    return {name: frame[name].to_numpy(float, na_value=np.nan) for name in names}
