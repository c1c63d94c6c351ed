"""The relation family: what is left of a sum, a product or a curve that nearly all rows obey."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.compute import one_blas_thread
from workbench.context.derived import Derived, Inputs, Row, number, with_role
from workbench.context.formula import Formula, Tree, evaluate
from workbench.features import Surprise
from workbench.sampling import sample_rows

_FEWEST_ROWS, _SAMPLE_ROWS = 50, 2_000
_MOST_COLUMNS, _MOST_TERMS, _MOST_KEPT = 40, 6, 4
_TRIES = 4
_OBEYING = 0.95
_ROUNDING = 2e-3
"""The most that rounding may leave of a relation, as a share of the column's spread."""
_KNOTS = 30


@dataclass(frozen=True, eq=False, kw_only=True)
class Remainder(Formula):
    """A column minus the sum or product of others that it nearly always equals."""

    tolerance: float

    @property
    def meaning(self) -> str:
        return f"{self.sources[0]} - ({self.text}), which is nearly always 0"

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise(0.0, 1 / self.tolerance, 1 / self.tolerance)

    def sentence(self, row: Row) -> str:
        own = row[self.sources[0]]
        implied = number(own - row[self.name], 7)
        return f"{self.sources[0]} is {number(own, 7)}, but {self.text} is {implied}"


@dataclass(frozen=True, eq=False, kw_only=True)
class OffCurve(Derived):
    """A column minus what a curve through another column gives."""

    family = "relation"
    knots: np.ndarray
    """The other column's values in the first row, and this one's in the second."""

    @property
    def meaning(self) -> str:
        return f"{self.sources[0]} minus the usual at its {self.sources[1]}"

    def derive(self, inputs: Inputs) -> dict[str, Any]:
        own, other = map(inputs.numbers, self.sources)
        return {self.name: _off_curve(own, other, self.knots)}

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise.fit(values, 0.6, 0.6)

    def sentence(self, row: Row) -> str:
        (column, other), own = self.sources, row[self.sources[0]]
        usual = number(own - row[self.name])
        return f"{column} is {number(own)} (usually {usual} where {other} is {number(row[other])})"


def find_relations(inputs: Inputs, roles: dict[str, str]) -> list[Derived]:
    """Return the sums and products that hold, and the tight curves among the other columns."""
    names = sorted(with_role(roles, "numeric")[:_MOST_COLUMNS])
    if len(names) < 2 or len(inputs.frame) < _FEWEST_ROWS:
        return []
    rows = sample_rows(len(inputs.frame), _SAMPLE_ROWS)
    sample = {name: inputs.numbers(name)[rows] for name in names}
    sample = {x: y for x, y in sample.items() if np.isfinite(y).mean() > 0.9 and _varies(y)}
    found: dict[frozenset[str], Derived] = {}
    with one_blas_thread():
        for is_product in (False, True):
            for column, terms in _candidates(sample, is_product):
                used = frozenset([column, *terms])
                if used not in found and (held := _checked(column, terms, is_product, sample)):
                    found[used] = held
        free = {x: y for x, y in sample.items() if not any(x in used for used in found)}
        return [*found.values(), *_curves(free)][:_MOST_KEPT]


def _varies(values: np.ndarray) -> bool:
    return len(np.unique(values[np.isfinite(values)])) > 3


def _candidates(
    sample: dict[str, np.ndarray], is_product: bool
) -> Iterator[tuple[str, dict[str, int]]]:
    """Yield columns, each with the signs of others that add up to it in a handful of rows.

    A product is a sum of logarithms. Small draws mostly miss the rows that break a relation.
    """
    if is_product:
        sample = {x: np.log(y) for x, y in sample.items() if (y > 0).mean() > 0.8}
    if len(sample) < 3:
        return
    names, values = np.array(list(sample)), np.column_stack(list(sample.values()))
    values = values[np.isfinite(values).all(axis=1)]
    size = len(names) + 12
    for seed in range(_TRIES if len(values) >= size else 0):
        rows = values[sample_rows(len(values), size, seed)]
        triangle = np.linalg.qr(rows).R
        is_implied = np.abs(triangle.diagonal()) < 0.02 * np.sqrt(size) * rows.std(axis=0)
        for last in np.flatnonzero(is_implied):
            earlier = np.flatnonzero(~is_implied[:last])
            signs = np.linalg.lstsq(rows[:, earlier], rows[:, last])[0].round()
            if 2 <= np.count_nonzero(signs) <= _MOST_TERMS and np.abs(signs).max() == 1:
                terms = {str(names[at]): int(x) for at, x in zip(earlier, signs, strict=True) if x}
                yield _solved(terms | {str(names[last]): -1})


def _solved(terms: dict[str, int]) -> tuple[str, dict[str, int]]:
    """Solve signed terms that add up to 0 for the one that leaves the fewest minus signs."""
    column = min(terms, key=lambda name: list(terms.values()).count(terms[name]))
    others = {name: -sign * terms[column] for name, sign in terms.items() if name != column}
    return column, dict(sorted(others.items(), key=lambda term: -term[1]))


def _checked(
    column: str, terms: dict[str, int], is_product: bool, sample: dict[str, np.ndarray]
) -> Remainder | None:
    first, *rest = terms
    implied: Tree = first
    text = first
    for name in rest:
        sign = ("*/" if is_product else "+-")[terms[name] < 0]
        implied, text = [sign, implied, name], f"{text} {sign} {name}"
    tree = ["-", column, implied]
    left = np.abs(evaluate(tree, sample.__getitem__))
    spread = np.nanmean(np.abs(sample[column] - np.nanmedian(sample[column])))
    # Columns that are mostly one value would obey any relation among them.
    left = left[sample[column] != np.nanmedian(sample[column])]
    usual = np.nanquantile(left, _OBEYING) if np.isfinite(left).any() else np.inf
    if terms[first] < 0 or not usual <= _ROUNDING * spread:
        return None
    tolerance = float(max(2 * usual, 1e-6 * spread))
    name, sources = f"{column} less {text}", [column, *terms]
    return Remainder(name=name, sources=sources, text=text, tree=tree, tolerance=tolerance)


def _curves(sample: dict[str, np.ndarray]) -> Iterator[OffCurve]:
    """Yield tight curves that are far from straight, since the detectors already see lines."""
    if len(sample) < 2:
        return
    names, values = list(sample), np.column_stack(list(sample.values()))
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < 5 * _KNOTS:
        return
    ranks = values[:500].argsort(axis=0).argsort(axis=0)
    taken: set[int] = set()
    for first, second in np.argwhere(np.triu(np.abs(np.corrcoef(ranks.T)), 1) > 0.97).tolist():
        other, own = values[:, first], values[:, second]
        if taken & {first, second} or len(np.unique(other)) < _KNOTS:
            continue
        parts = np.array_split(values[np.argsort(other)][:, [first, second]], _KNOTS)
        knots = np.array([np.median(part, axis=0) for part in parts]).T
        straight = own - np.polyval(np.polyfit(knots[0], knots[1], 1), other)
        curved = np.nanquantile(np.abs(_off_curve(own, other, knots)), 0.9)
        if 0 < 3 * curved < np.quantile(np.abs(straight), 0.9):
            taken |= {first, second}
            sources = [names[second], names[first]]
            yield OffCurve(name=" at its ".join(sources), sources=sources, knots=knots)


def _off_curve(own: np.ndarray, other: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return own - np.interp(other, knots[0], knots[1], left=np.nan, right=np.nan)
