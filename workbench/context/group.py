"""The group family: a value beside its group's usual, and a category that its group never has."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from workbench.context.clock import UNITS
from workbench.context.derived import Derived, Inputs, Row, number, rarity, with_role
from workbench.features import Surprise
from workbench.tables.keys import value_hashes
from workbench.tables.notes import quoted

_MOST_KEYS, _MOST_NUMBERS, _MOST_KEPT = 16, 40, 6
_MOST_ROWS_JUDGED = 50_000
_LEAST_EXPLAINED = 0.25
_FEWEST_VALUES = 15
_SMALL_GROUP = 100
_WIDE_IN_LOGS = 0.25
_WEIGHTS = {"entity": 1.3, "categorical": 0.9, "calendar": 0.7}
"""An entity's own habit says more than a category's, and that more than an hour's."""
_SPREAD_PRIOR_ROWS = 5
_MOST_EXCEPTIONS = 0.05

# Each stretch of the calendar: the days that a table must cover, and each time's place in it.
CALENDAR = {
    "hour of day": (5, lambda times: times.hour),
    "hour of week": (35, lambda times: 24 * times.day_of_week + times.hour),
    "day of week": (56, lambda times: times.day_of_week),
    "month": (700, lambda times: times.month),
}


def group_keys(inputs: Inputs, key: str, by_calendar: bool = False) -> np.ndarray:
    """Return a hash of each row's group, or 0 if it has none."""
    if not by_calendar:
        return value_hashes(inputs.frame[key])
    places = CALENDAR[key][1](pd.DatetimeIndex(inputs.times))
    return np.nan_to_num(places.to_numpy(float) + 1).astype(np.uint64)


def usual_values(keys: np.ndarray, values: np.ndarray) -> dict[str, np.ndarray]:
    """Return the groups, and their centres and spreads, which are shrunk for small groups."""
    known = (keys != 0) & np.isfinite(values)
    values, (codes, groups) = values[known], pd.factorize(keys[known])
    if not len(values):
        return {"groups": groups, "centres": values, "spreads": values}
    sizes, overall = np.bincount(codes), np.median(values)
    medians = pd.Series(values).groupby(codes).median().to_numpy()
    misses = np.abs(values - medians[codes])
    shared = misses[sizes[codes] > 1] if sizes.max() > 1 else np.abs(values - overall)
    pooled = np.quantile(shared, 0.8) / 1.28 or shared.mean() or 1e-3 * np.std(values) or 1.0
    between = np.quantile(np.abs(medians - overall), 0.8) / 1.28 or pooled
    centres = overall + (medians - overall) * sizes / (sizes + (pooled / between) ** 2)
    own = np.bincount(codes, np.minimum(misses, 1e150)) / sizes * 1.25
    large = sizes[codes] >= _SMALL_GROUP / 5  # only these have enough rows for a robust spread
    if len(groups) <= _SMALL_GROUP * 10 and large.any():
        robust = pd.Series(misses[large]).groupby(codes[large]).quantile(0.8) / 1.28
        own[robust.index] = np.where(robust > 0, robust, own[robust.index])
    # Shrunk by ratio, since the tags of a long table can differ by powers of ten.
    trust = sizes / (sizes + _SPREAD_PRIOR_ROWS)
    spreads = pooled * np.where(own > 0, own / pooled, 1) ** trust
    return {"groups": groups, "centres": centres, "spreads": spreads}


@dataclass(frozen=True, eq=False, kw_only=True)
class AgainstGroup(Derived):
    """A number as a multiple of its group's usual, or as its distance from it in spreads."""

    family = "group"
    key: str
    by_calendar: bool
    as_ratio: bool
    weight: float
    groups: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    @property
    def meaning(self) -> str:
        measure = "as a multiple of" if self.as_ratio else "in spreads above"
        return f"{self.sources[0]}, {measure} the usual for its {self.key}"

    @property
    def uses_time(self) -> bool:
        return self.by_calendar

    @property
    def detail(self) -> str:
        return f"{self.name} (usual)"

    def derive(self, inputs: Inputs) -> dict[str, Any]:
        values = inputs.numbers(self.sources[0])
        at = pd.Index(self.groups).get_indexer(group_keys(inputs, self.key, self.by_calendar))
        usual, spreads = (np.append(each, np.nan)[at] for each in (self.centres, self.spreads))
        against = values / usual if self.as_ratio else (values - usual) / spreads
        return {self.name: against, self.detail: usual}

    def surprise(self, values: np.ndarray) -> Surprise:
        if self.as_ratio:  # a small amount is seldom the worry
            return Surprise.fit(values, 0.3 * self.weight, self.weight, offset=1.0, least=0.02)
        return Surprise.fit(values, self.weight, self.weight, least=1.0)

    def sentence(self, row: Row) -> str:
        column, usual = self.sources[0], number(row[self.detail])
        group = f"this {self.key}" if self.by_calendar else f"{self.key} {quoted(row[self.key])}"
        stated = f"{column} is {number(row[column])}"
        if self.as_ratio:
            return f"{stated}, {number(row[self.name], 2)} times the usual for {group} ({usual})"
        return f"{stated} (usually {usual} for {group})"


@dataclass(frozen=True, eq=False, kw_only=True)
class Mismatch(Derived):
    """How strongly a row's categories contradict each other, as a postcode and a town can."""

    family = "group"
    pairs: list[dict[str, Any]]
    """Each has a `key` column that settles a `column`, and by group the usual level."""

    @property
    def meaning(self) -> str:
        return "the surprise of a category that its group seldom has; 0 if there is none"

    def derive(self, inputs: Inputs) -> dict[str, Any]:
        frame = inputs.frame
        hashes = {name: value_hashes(frame[name]) for name in self.sources}
        worst, said = np.zeros(len(frame)), np.full(len(frame), None)
        for pair in self.pairs:
            key, column = pair["key"], pair["column"]
            at = pd.Index(pair["groups"]).get_indexer(hashes[key])
            differs = (at >= 0) & (hashes[column] != pair["usual"][at])
            rows = np.flatnonzero(differs & (pair["surprises"][at] > worst))
            worst[rows] = pair["surprises"][at[rows]]
            said[rows] = [
                f"{column} is {'missing' if pd.isna(own) else quoted(own)}, but {key}"
                f" {quoted(group)} goes with {pair['levels'][place]}"
                for own, group, place in zip(
                    frame[column].iloc[rows], frame[key].iloc[rows], at[rows], strict=True
                )
            ]
        return {self.name: worst, self.detail: pd.array(said, dtype="str")}

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise()

    def sentence(self, row: Row) -> str:
        return row[self.detail] if row[self.name] else ""


def find_groups(inputs: Inputs, roles: dict[str, str]) -> Iterator[Derived]:
    """Yield the numbers that a group explains best, and then the categories' mismatch."""
    names = [*with_role(roles, "entity"), *with_role(roles, "categorical")][:_MOST_KEYS]
    keys = {name: group_keys(inputs, name) for name in names}
    known = inputs.times[~np.isnat(inputs.times)].view(np.int64)
    days = np.ptp(np.quantile(known, [0.01, 0.99])) / UNITS["day"] if len(known) else 0
    stretches = [name for name, (least, _) in CALENDAR.items() if days >= least]
    calendar = {name: group_keys(inputs, name, True) for name in stretches if name not in roles}
    yield from _against_groups(inputs, roles, keys | calendar)
    if pairs := list(_dependent_pairs(inputs.frame, keys)):
        used = [name for name in names if any(name in (x["key"], x["column"]) for x in pairs)]
        yield Mismatch(name="mismatch", sources=used, pairs=pairs)


def _against_groups(
    inputs: Inputs, roles: dict[str, str], keys: dict[str, np.ndarray]
) -> Iterator[Derived]:
    rows = slice(None, None, 1 + len(inputs.frame) // (2 * _MOST_ROWS_JUDGED))
    codes = {name: pd.factorize(hashes[rows])[0] for name, hashes in keys.items()}
    found = []
    for column in with_role(roles, "numeric")[:_MOST_NUMBERS] if keys else ():
        values = inputs.numbers(column)[rows]
        shares_of_values = pd.Series(values[:: 1 + len(values) // 5000]).value_counts(
            normalize=True
        )
        # A column that is mostly one value has no spread within a group to measure by.
        if len(shares_of_values) > _FEWEST_VALUES and shares_of_values.iloc[0] < 0.5:
            ranks = pd.Series(values).rank(pct=True).to_numpy()
            shares = {name: _explained(each, ranks) for name, each in codes.items()}
            # A finer grouping has to earn its place.
            key = max(shares, key=lambda x: shares[x] - 0.01 * np.log1p(codes[x].max()))
            if shares[key] >= _LEAST_EXPLAINED:
                found.append((shares[key], column, key))
    for _, column, key in sorted(found, reverse=True)[:_MOST_KEPT]:
        values, by_calendar = inputs.numbers(column), key not in roles
        is_small = np.median(np.bincount(codes[key])) < _SMALL_GROUP
        is_positive = (values > 0).sum() >= 0.9 * np.isfinite(values).sum()
        as_ratio = bool(is_positive and not by_calendar)
        if as_ratio:
            usual = usual_values(keys[key], np.log(values))
            usual["centres"] = np.exp(usual["centres"])
            # Readings that keep close to their level each have a spread of their own.
            as_ratio = bool(is_small or np.median(usual["spreads"]) > _WIDE_IN_LOGS)
        if not as_ratio:
            usual = usual_values(keys[key], values)
        yield AgainstGroup(
            name=f"{column} for its {key}",
            sources=[column] if by_calendar else [column, key],
            key=key,
            by_calendar=by_calendar,
            as_ratio=as_ratio,
            weight=_WEIGHTS[roles.get(key, "calendar")],
            **usual,
        )


def _explained(codes: np.ndarray, values: np.ndarray) -> float:
    """Return the share of the variance that the groups explain, beyond what chance would."""
    known = ~np.isnan(values)
    codes, values = codes[known], values[known]
    sizes = np.bincount(codes)
    free = len(values) - np.count_nonzero(sizes)
    if free < max(30, len(values) / 3) or not values.var():
        return 0.0
    means = np.bincount(codes, values) / np.maximum(sizes, 1)
    return 1 - np.square(values - means[codes]).sum() / free / values.var() - 2 / np.sqrt(free)


def _dependent_pairs(frame: pd.DataFrame, keys: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    """Yield the pairs of columns in which the first nearly always settles the second."""
    # Shuffled, or any column of a sorted table would seem to follow any other.
    rows = np.random.default_rng(0).permutation(len(frame))[:_MOST_ROWS_JUDGED]
    sample = {name: hashes[rows] for name, hashes in keys.items()}
    orders = {name: np.argsort(hashes, kind="stable") for name, hashes in sample.items()}
    for key, column in permutations(keys, 2):
        groups, levels = sample[key][orders[key]], sample[column][orders[key]]
        follows = (groups[1:] == groups[:-1]) & (groups[1:] != 0)
        if follows.sum() < max(20, len(groups) / 3):
            continue
        changes = (levels[1:] != levels[:-1])[follows].mean()
        by_chance = 1 - np.square(np.bincount(pd.factorize(levels)[0]) / len(levels)).sum()
        if changes < min(2 * _MOST_EXCEPTIONS, 0.2 * by_chance):
            pair = _usual_levels(keys[key], keys[column], frame[column])
            if len(pair["groups"]):
                yield {"key": key, "column": column, **pair}


def _usual_levels(groups: np.ndarray, levels: np.ndarray, cells: pd.Series) -> dict[str, Any]:
    """Return the groups that have a clear majority, its level, and the surprise of any other."""
    rows = pd.DataFrame({"group": groups, "level": levels, "row": np.arange(len(groups))})
    counts = rows[groups != 0].groupby(["group", "level"])["row"].agg(["size", "first"])
    counts["others"] = counts.groupby("group")["size"].transform("sum") - counts["size"]
    counts = counts.reset_index().sort_values("size", kind="stable")
    top = counts.drop_duplicates("group", keep="last")
    rate = max(top["others"].sum(), 1) / len(groups)
    top = top[(top["size"] >= 2 * top["others"].clip(lower=1)) & (top["level"] != 0)]
    return {
        "groups": top["group"].to_numpy(),
        "usual": top["level"].to_numpy(),
        "levels": [quoted(level) for level in cells.iloc[top["first"]].tolist()],
        "surprises": rarity(rate * top["others"].clip(lower=1) / top["size"]).to_numpy(),
    }
