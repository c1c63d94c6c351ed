"""The cell family: a row is as odd as its worst cell.

Each kind of fault is as surprising as it was rare in its fitted column. One that was common there
is the column's habit, and no fault.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from workbench.context.clock import UNITS
from workbench.context.derived import Derived, Inputs, Row, rarity
from workbench.features import Surprise
from workbench.tables.notes import counted, quoted
from workbench.tables.values.columns import Cells, Column, each_column
from workbench.tables.values.text import in_one_piece, utf8_of

WEIGHTS = {
    "unreadable": 1.8,
    "far": 1.8,
    "near miss": 1.6,
    "shape": 1.4,
    "spelling": 1.4,
    "blank": 1.2,
}
_HABIT = 0.04
_OPEN_DISCOUNT = 0.6
"""Where many values are rare anyway, as names are, one may well be like another by chance."""
_FEWEST_ROWS = 50
_LEAST_COMMON = 0.6
"""Spellings are checked where this share of the cells have a common value."""
_MOST_COMMON, _MOST_SHAPES = 1_000, 12
_BLOCK_LEVELS = 5_000
_LEAST_DISTANCE = 5 * 365 * UNITS["day"]
_IS_BARE = np.isin(np.arange(256), list(b"0123456789-+., "))

Profile = dict[str, Any]
"""What was usual in a fitted column, and under "surprises" the weight of each kind of fault."""


class Fault(NamedTuple):
    kind: str
    rows: np.ndarray
    said: Any
    """What follows "column is", for all the rows or for each."""


@dataclass(frozen=True, eq=False, kw_only=True)
class OddCell(Derived):
    """The surprise of a row's worst cell, with a little more for each other odd one."""

    family = "cell"
    profiles: dict[str, Profile]

    @property
    def meaning(self) -> str:
        return "the surprise of an unreadable, blank or misspelt cell; 0 if there is none"

    def derive(self, inputs: Inputs) -> dict[str, Any]:
        rows = len(inputs.frame)
        worst, squares, said = np.zeros(rows), np.zeros(rows), np.full(rows, None)
        for name in (name for name in self.profiles if name in inputs.frame):
            profile, own = self.profiles[name], np.zeros(rows)
            for kind, at, words in _faults(inputs.frame[name], inputs.cells[name], profile):
                if surprise := profile["surprises"].get(kind):
                    is_worst = surprise > worst[at]
                    words = np.broadcast_to(np.array(words, object), len(at))[is_worst]
                    worst[at[is_worst]], said[at[is_worst]] = surprise, f"{name} is " + words
                    own[at] = np.maximum(own[at], surprise)
            squares += np.square(own)
        values = np.sqrt(0.75 * np.square(worst) + 0.25 * squares)
        return {self.name: values, self.detail: pd.array(said, dtype="str")}

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise()

    def sentence(self, row: Row) -> str:
        return row[self.detail] if row[self.name] else ""


def find_odd_cells(inputs: Inputs, columns: tuple[Column, ...]) -> Iterator[Derived]:
    """Yield the one column of this family, unless the table is all clean numbers."""
    rows = len(inputs.frame)
    judged = [column for column in columns if column.role not in ("ignored", "truth")]
    if rows < _FEWEST_ROWS:
        return
    typed = {column.name: inputs.frame[column.name] for column in judged}

    def profiled(column: Column) -> tuple[Profile, bool]:
        cells = typed[column.name], inputs.cells[column.name]
        profile, counts = _profile(column, *cells), dict.fromkeys(WEIGHTS, 0)
        for fault in _faults(*cells, profile):
            counts[fault.kind] += len(fault.rows)
        most = dict.fromkeys(WEIGHTS, _HABIT) | {"blank": _HABIT / 4}
        rare = {kind: count for kind, count in counts.items() if count <= most[kind] * rows}
        profile["surprises"] = {
            kind: WEIGHTS[kind] * float(rarity(max(count, 0.5) / rows))
            for kind, count in rare.items()
        }
        if "near miss" in rare and profile.get("is_open"):
            profile["surprises"]["near miss"] *= _OPEN_DISCOUNT
        return profile, any(rare.values())

    found = each_column(profiled, judged, rows)
    is_plain = all(column.role in ("numeric", "id") for column in judged)
    if not is_plain or any(has_faults for _, has_faults in found):
        profiles = {name: profile for name, (profile, _) in zip(typed, found, strict=True)}
        yield OddCell(name="odd cell", sources=[], profiles=profiles)


def _profile(column: Column, typed: pd.Series, saved: pd.Series) -> Profile:
    profile: Profile = {"kind": column.kind, "missing": list(column.missing)}
    if column.kind == "date" and column.role == "datetime" and typed.count():
        times = typed.dropna().to_numpy("datetime64[us]").view(np.int64)
        first, last = np.quantile(times, [0.02, 0.98])
        margin = max(_LEAST_DISTANCE, 3 * (last - first))
        profile["dates"] = [float(first - margin), float(last + margin)]
    elif column.kind == "number" and column.role == "numeric":
        if len(extras := _extras(saved)):
            shares = extras.value_counts() / len(saved)
            usual_gap = extras[typed.isna()].mode(dropna=False)[:1]  # that is just a blank
            is_rare = (shares <= _HABIT / 2) & ~shares.index.isin(usual_gap)
            profile["rare spellings"] = shares.index[is_rare].tolist()
    elif column.kind == "text":
        counts = typed.value_counts()
        counts = counts[counts > 0].rename(index=str)
        if column.role != "text":
            shares = counts.groupby(_shapes(counts.index)).sum() / len(typed)
            usual = shares[shares > _HABIT / 4]
            # Ids are not scored otherwise, so theirs must be a strict format.
            most_odd = _HABIT / (8 if column.role == "id" else 2)
            if len(usual) <= _MOST_SHAPES and usual.sum() >= (1 - most_odd) * shares.sum():
                profile["shapes"] = usual.index.tolist()
        if (common := counts[counts >= 3]).sum() >= _LEAST_COMMON * counts.sum() > 0:
            profile["common"] = common.index[:_MOST_COMMON].tolist()
            profile["is_open"] = bool(common.sum() < (1 - _HABIT) * counts.sum())
            # A value that was seen often enough is a value of its own, however like another.
            profile["established"] = common.index[_MOST_COMMON:].tolist()
    return profile


def are_unreadable(gaps: pd.Series, missing: list[Any] | tuple[Any, ...]) -> np.ndarray:
    """Tell which saved cells, of those that gave no value, are neither blank nor a missing code."""
    cells = Cells(gaps, missing)
    is_written = cells.spread(cells.written, False)
    if cells.numbers is not None:  # a finite number among the gaps is a code for "missing"
        is_written &= ~np.isfinite(cells.numbers)
    return is_written


def _faults(typed: pd.Series, saved: pd.Series, profile: Profile) -> Iterator[Fault]:
    gaps = np.flatnonzero(typed.isna().to_numpy())
    if len(gaps) and profile["kind"] != "text":
        is_written = are_unreadable(saved.iloc[gaps], profile["missing"])
        shown = [quoted(x) for x in saved.iloc[gaps[is_written]].astype("str")]
        noun = profile["kind"].replace("boolean", "yes or no")
        yield Fault("unreadable", gaps[is_written], [f"{x}, which is no {noun}" for x in shown])
        gaps = gaps[~is_written]
    yield Fault("blank", gaps, "missing")
    if "dates" in profile:
        times, (first, last) = typed.to_numpy("datetime64[us]"), profile["dates"]
        ticks = times.view(np.int64)
        far = np.flatnonzero(~np.isnat(times) & ((ticks < first) | (ticks > last)))
        days = np.datetime_as_string(times[far], "D")
        yield Fault("far", far, [f"{day}, far from all other dates" for day in days])
    if profile.get("rare spellings") and len(extras := _extras(saved)):
        rows = np.flatnonzero(extras.isin(profile["rare spellings"]))
        said = [f"written as {quoted(cell)}, unlike the others" for cell in saved.iloc[rows]]
        yield Fault("spelling", rows, said)
    if "shapes" in profile or "common" in profile:
        codes, found = pd.factorize(typed)
        levels = pd.Index(found.astype("str"))
        for kind, judge in (("shape", _odd_shapes), ("near miss", _near_misses)):
            said_of = judge(levels, profile)
            rows = np.flatnonzero(np.isin(codes, list(said_of)))
            yield Fault(kind, rows, [said_of[code] for code in codes[rows].tolist()])


def _extras(saved: pd.Series) -> pd.Series:
    """Return what each cell of a numeric column has beside its digits, such as a unit.

    It is empty if all cells are bare numbers. A bare number and a blank cell give a gap.
    """
    cells = Cells(saved)
    if cells.stored_as != "O" or _IS_BARE[utf8_of(in_one_piece(cells.text))[0]].all():
        return saved.iloc[:0]
    extras = saved.astype("str").str.replace(r"\d[eE][-+]?\d|[-+\d.,'\s]", "", regex=True)
    return extras.where(extras != "")


def _shapes(levels: pd.Index) -> pd.Index:
    """Return each value with its runs of letters as "a" and of digits as "9", as in "a9-9"."""
    words = levels.astype("str").str.replace(r"\p{L}+(?:[ '.&-]+\p{L}+)*", "a", regex=True)
    return words.str.replace(r"\d+", "9", regex=True)


def _odd_shapes(levels: pd.Index, profile: Profile) -> dict[int, str]:
    if "shapes" not in profile:
        return {}
    is_odd = ~_shapes(levels).isin(profile["shapes"]) & ~levels.isin(profile.get("common", []))
    places = np.flatnonzero(is_odd).tolist()
    return {at: f"{quoted(levels[at])}, which has an unusual form" for at in places}


def _near_misses(levels: pd.Index, profile: Profile) -> dict[int, str]:
    """Say, by place, which levels are a few letters from a common one."""
    common, said = profile.get("common"), {}
    if not common:
        return {}
    rare = np.flatnonzero(~levels.isin([*common, *profile["established"]]))
    for start in range(0, len(rare), _BLOCK_LEVELS):
        places = rare[start : start + _BLOCK_LEVELS]
        words = levels[places].tolist()
        shares = cdist(words, common, scorer=Levenshtein.normalized_distance, score_cutoff=0.34)
        for at in np.flatnonzero(shares.min(axis=1) < 1):
            own, usual = words[at], common[shares[at].argmin()]
            if _is_slip(own, usual):
                letters = counted(Levenshtein.distance(own, usual), "letter")
                said[int(places[at])] = f"{quoted(own)}, {letters} from {quoted(usual)}"
    return said


def _is_slip(own: str, usual: str) -> bool:
    """Tell a slip from another name or number: it has few edits, or one wrong key throughout."""
    if [x for x in own if not x.isdigit()] == [x for x in usual if not x.isdigit()]:
        return False
    edits = Levenshtein.editops(usual, own)
    typed = {own[edit.dest_pos] if edit.tag == "replace" else "" for edit in edits}
    if len(typed) == 1 and "" not in typed:
        return True
    return len(edits) <= 1 + (len(usual) >= 8) or (sorted(own) == sorted(usual) and len(edits) == 2)
