"""Kinds of anomaly: k-means over the labelled anomalies, around the kinds that people named."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from itertools import count as numbers_from

import numpy as np
import pandas as pd

from workbench.rules.centres import Centres, tamed

AUTOMATIC_NAME = re.compile(r"kind \d+")
MOST_SUGGESTED = 5
CLEAR_SEPARATION = 4.5
"""Cutting one bell-shaped group in two gives 2.7, and an even one 3.5."""
FITTED_ROWS = 600
RESTARTS = 6


@dataclass(frozen=True, eq=False)
class Kinds:
    """The labelled anomalies, each with its kind."""

    centres: Centres
    positions: np.ndarray
    members: np.ndarray
    """For each labelled anomaly, its kind's position in `names`."""
    named: int
    """This many of the kinds, the first ones, were named in labels."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.centres.names

    @classmethod
    def of(
        cls, values: np.ndarray, positions: np.ndarray, kinds: np.ndarray, given: np.ndarray
    ) -> "Kinds":
        """Build kinds from the rows at `positions`, their `kinds`, and those that were `given`."""
        if not len(positions):
            return cls(Centres(), positions, np.arange(0), 0)
        named = sorted(set(given) - {""})
        names = (*named, *sorted(set(kinds).difference(named), key=lambda name: (len(name), name)))
        members = pd.Index(names, dtype=object).get_indexer(pd.Index(kinds, dtype=object))
        means = _means(tamed(values[positions]).astype(float), members)
        centres = Centres(names, means.astype(np.float32), _bandwidth(values, means))
        return cls(centres, positions, members, len(named))


def group(
    values: np.ndarray,
    given: np.ndarray,
    earlier: np.ndarray,
    *,
    count: int | None = None,
    afresh: bool = False,
    taken: Iterable[str] = (),
    seed: int = 0,
) -> np.ndarray:
    """Return a kind for each row of `values`, the scaled features of the labelled anomalies.

    A row stays in the kind `given` to it ("" for none). A group inherits the name that most of its
    rows had `earlier`, or else gets one that is not `taken`. Without a `count`, the clearest
    grouping is chosen; unless `afresh`, it has no fewer kinds than the earlier one.
    """
    free = given == ""
    if not free.any():
        return given
    named = sorted(set(given) - {""})
    former = sorted(filter(AUTOMATIC_NAME.fullmatch, set(earlier[free]).difference(named)))
    known = pd.Index([*named, *former], dtype=object)
    start = known.get_indexer(pd.Index(np.where(free, earlier, given), dtype=object))
    fixed = np.where(free, -1, start)
    rng = np.random.default_rng(seed)
    points, fitted = tamed(values).astype(float), _spread_sample(start, free, rng)
    search = _Search(points[fitted], fixed[fitted], start[fitted], len(named), rng)
    if count is None:
        means = search.suggested(max(1, len(named) if afresh else len(known)))
    else:
        means = search.means(max(count, len(named)))
    groups = np.where(free, _squares(points, means).argmin(axis=1), fixed)
    groups = np.unique(groups, return_inverse=True)[1]
    new = _inherited(groups - len(named), start - len(named), former, {*taken, *known})
    return np.array([*named, *new], object)[groups]


@dataclass
class _Search:
    """k-means in which rows with a `fixed` group never move; scikit-learn's cannot hold any."""

    points: np.ndarray
    fixed: np.ndarray
    start: np.ndarray
    named: int
    rng: np.random.Generator

    def suggested(self, fewest: int) -> np.ndarray:
        best = self.means(fewest)
        for count in range(fewest + 1, max(MOST_SUGGESTED, self.named + 2) + 1):
            means = self.means(count)
            if len(means) > len(best) and self._least_separation(means) > CLEAR_SEPARATION:
                best = means
        return best

    def means(self, count: int) -> np.ndarray:
        """Return the centres of `count` groups, or fewer if the rows do not differ enough."""
        warm = self._seeded(self.start, count)
        tries = [self._settled(warm)]
        only_named = np.where(self.start < self.named, self.start, -1)
        tries += [self._settled(self._seeded(only_named, count)) for _ in range(RESTARTS)]
        spreads = np.array([self._own_squares(means).sum() for means in tries])
        spreads[0] *= 0.9  # the earlier grouping stands unless another is clearly tighter
        ranked = (tries[at] for at in np.argsort(spreads, kind="stable"))
        if count <= self.start.max():
            return next(ranked)
        return next(filter(self._keeps_earlier_kinds, ranked), warm)

    def _keeps_earlier_kinds(self, means: np.ndarray) -> bool:
        """Whether most rows of each earlier kind are still in a group of their own."""
        groups = self._groups(_squares(self.points, means))
        earlier = range(self.named, self.start.max() + 1)
        heirs = {np.bincount(groups[self.start == kind]).argmax() for kind in earlier}
        return len(heirs.difference(range(self.named))) == len(earlier)

    def _seeded(self, groups: np.ndarray, count: int) -> np.ndarray:
        """Return starting centres: the means of the known groups, and the rest by k-means++."""
        known, free = groups >= 0, self.points[self.fixed < 0]
        if known.any():
            means = _means(self.points[known], groups[known])[:count]
        else:
            means = self.rng.choice(free, 1)
        while len(means) < count and (gaps := _squares(free, means).min(axis=1)).sum() > 1e-9:
            means = np.vstack([means, self.rng.choice(free, p=gaps / gaps.sum())])
        return means

    def _groups(self, squares: np.ndarray) -> np.ndarray:
        return np.where(self.fixed < 0, squares.argmin(axis=1), self.fixed)

    def _settled(self, means: np.ndarray) -> np.ndarray:
        for _ in range(30):
            means, last = _means(self.points, self._groups(_squares(self.points, means))), means
            if np.array_equal(means, last):
                break
        return means

    def _own_squares(self, means: np.ndarray) -> np.ndarray:
        squares = _squares(self.points, means)
        return squares[np.arange(len(squares)), self._groups(squares)]

    def _least_separation(self, means: np.ndarray) -> float:
        """Return the gap between the closest two groups, in standard deviations along it.

        Unlike a silhouette, it does not fade as irrelevant columns are added.
        """
        squares = _squares(self.points, means)
        groups = self._groups(squares)
        sizes = np.bincount(groups, minlength=len(means))
        size = sizes[groups]
        if sizes.min() == 0 or sizes.max() < 3:
            return 0.0
        # To the mean of the group's other rows, or any small group would look tight.
        own = self._own_squares(means) * (size / np.maximum(size - 1, 1)) ** 2
        at_home = groups == squares.argmin(axis=1)  # a person may have put a row anywhere
        typical = np.median(own[size > 1])
        own[size == 1] = 2 * typical

        def separation(first: int, second: int) -> float:
            ours = (squares[:, second] - own)[at_home & (groups == first)]
            theirs = (squares[:, first] - own)[at_home & (groups == second)]
            if not len(ours) or not len(theirs):
                return 0.0
            scatter = ours.var() * len(ours) + theirs.var() * len(theirs)
            variance = scatter / max(len(ours) + len(theirs) - 2, 1)
            # A few rows can line up by luck, so assume no less spread than in other directions.
            least = 4 * typical * np.mean((means[first] - means[second]) ** 2)
            return (ours.mean() + theirs.mean()) / np.sqrt(max(variance, least, 1e-12))

        pairs = combinations(range(len(means)), 2)
        return min(separation(*pair) for pair in pairs if pair[1] >= self.named)


def _squares(points: np.ndarray, means: np.ndarray) -> np.ndarray:
    lengths = (points**2).sum(axis=1)[:, None] + (means**2).sum(axis=1)
    return (lengths - 2 * points @ means.T).clip(0)


def _means(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    belongs = groups == np.unique(groups)[:, None]
    return belongs @ points / belongs.sum(axis=1, keepdims=True)


def _spread_sample(groups: np.ndarray, free: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sample about FITTED_ROWS rows, with some free rows and some fixed rows of every group."""
    strata = 2 * (groups + 1) + free
    chances = np.maximum(FITTED_ROWS / len(groups), 20 / np.bincount(strata)[strata])
    return np.flatnonzero(rng.random(len(groups)) < chances)


def _inherited(
    groups: np.ndarray, before: np.ndarray, former: list[str], taken: set[str]
) -> list[str]:
    """Name each group from 0 up after the former kind with which it shares the most rows."""
    names = [""] * max(0, groups.max() + 1)
    shared = np.zeros((len(names), len(former)), int)
    both = (groups >= 0) & (before >= 0)
    np.add.at(shared, (groups[both], before[both]), 1)
    while shared.any():
        group, old = np.unravel_index(shared.argmax(), shared.shape)
        names[group] = former[old]
        shared[group] = shared[:, old] = 0
    unused = (name for number in numbers_from(1) if (name := f"kind {number}") not in taken)
    return [name or next(unused) for name in names]


def _bandwidth(values: np.ndarray, means: np.ndarray) -> float:
    """Return the bandwidth at which a typical row's similarity to its nearest kind is 0.2."""
    sample = tamed(values[:: len(values) // 2000 + 1]).astype(float)
    squares = _squares(sample, means).min(axis=1)
    typical = np.median(squares[squares > 1e-9]) if squares.max() > 1e-9 else 1.0
    return float(np.sqrt(typical / np.log(5)))
