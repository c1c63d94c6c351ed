"""An ordered list of draft rules, valued by the gains of the rows that it covers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.conditions.condition import COMPARISONS, MEMBERSHIPS, Condition
from workbench.conditions.simplify import simplified
from workbench.rules.examples import Examples
from workbench.rules.rounding import round_threshold

Conditions = tuple[Condition, ...]


class Draft(NamedTuple):
    kind: int
    conditions: Conditions


def size(drafts: list[Draft]) -> int:
    return sum(len(draft.conditions) for draft in drafts)


def without(items: tuple | list, position: int) -> tuple | list:
    return items[:position] + items[position + 1 :]  # type: ignore[operator]


@dataclass(frozen=True)
class Cover:
    """Values lists of draft rules. `gains[k, i]` is the worth of giving example i the kind k.

    Each condition costs `price`, and each category in a list, past its first, `level_price`.
    """

    examples: Examples
    gains: np.ndarray
    price: float
    level_price: float = 0.0

    def cost(self, conditions: Conditions) -> float:
        levels = sum(len(each.value) - 1 for each in conditions if each.test in MEMBERSHIPS)
        return self.price * len(conditions) + self.level_price * levels

    def mask(self, conditions: Conditions) -> np.ndarray:
        return self.examples.grid.mask(conditions)

    def earned(self, drafts: list[Draft]) -> np.ndarray:
        """Return each example's gain from the first draft that it matches."""
        earned = np.zeros(self.gains.shape[1])
        for draft in reversed(drafts):
            np.copyto(earned, self.gains[draft.kind], where=self.mask(draft.conditions))
        return earned

    def value(self, drafts: list[Draft]) -> float:
        return self.earned(drafts).sum() - sum(self.cost(draft.conditions) for draft in drafts)

    def at_stake(self, drafts: list[Draft], position: int) -> np.ndarray:
        """Return what each example adds by matching the draft at `position`, given the others."""
        stakes = self.gains[drafts[position].kind] - self.earned(drafts[position + 1 :])
        for earlier in drafts[:position]:
            stakes[self.mask(earlier.conditions)] = 0
        return stakes

    def pruned(self, drafts: list[Draft], most: int) -> list[Draft]:
        """Drop what does not earn its price, then the cheapest until `most` conditions are left.

        A kind keeps its last rule, unless the other rules leave it nothing to do.
        """
        while shorter := list(self._shorter(drafts)):
            value, count = self.value(drafts), size(drafts)
            losses = [(value - self.value(each)) / (count - size(each)) for each in shorter]
            if min(losses) > 0 and count <= most:
                break
            drafts = shorter[int(np.argmin(losses))]
        return drafts

    def finished(self, drafts: list[Draft], most: int) -> list[Draft]:
        """Return the drafts pruned, rounded and, if it costs nothing, sorted by kind and size."""
        drafts = list(self.pruned(drafts, most))
        for position, draft in enumerate(drafts):
            stakes = self.at_stake(drafts, position)
            conditions = tuple(simplified(draft.conditions))
            for place, condition in enumerate(conditions):
                others = self.mask(tuple(without(conditions, place)))
                rounded = self._rounded(condition, stakes, others)
                conditions = (*conditions[:place], rounded, *conditions[place + 1 :])
            drafts[position] = Draft(draft.kind, conditions)
        tidy = sorted(drafts, key=lambda each: (each.kind, -self.mask(each.conditions).sum()))
        return self.pruned(tidy if self.value(tidy) >= self.value(drafts) else drafts, most)

    def _shorter(self, drafts: list[Draft]) -> Iterator[list[Draft]]:
        kinds = [draft.kind for draft in drafts]
        for position, (kind, conditions) in enumerate(drafts):
            if kinds.count(kind) > 1 or self._is_idle(drafts, position):
                yield list(without(drafts, position))
            for place in range(len(conditions) if len(conditions) > 1 else 0):
                shorter = Draft(kind, tuple(without(conditions, place)))
                yield [*drafts[:position], shorter, *drafts[position + 1 :]]

    def _is_idle(self, drafts: list[Draft], position: int) -> bool:
        """Whether a draft gains nothing, and catches no labelled anomaly that the others miss."""
        inside = self.mask(drafts[position].conditions)
        alone = inside & self.examples.labelled & (self.examples.chances > 0)
        for other in without(drafts, position):
            alone &= ~self.mask(other.conditions)
        return not alone.any() and self.at_stake(drafts, position)[inside].sum() <= 0

    def _rounded(self, condition: Condition, stakes: np.ndarray, among: np.ndarray) -> Condition:
        if condition.test not in COMPARISONS:
            return condition
        values = self.examples.grid.axis(condition).values
        rows = among & ~np.isnan(values)
        gains = stakes[rows] if condition.test == ">" else -stakes[rows]
        labelled = self.examples.labelled[rows] & (gains != 0)
        threshold = round_threshold(values[rows], gains, labelled, tolerance=self.price)
        return condition if threshold is None else condition._replace(value=threshold)
