"""Numbers that stand for "missing", such as -999."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.tables.notes import Note, counted, listed, quoted
from workbench.tables.options import Options
from workbench.tables.values.columns import Column

# Nobody measures these by chance, so one cell is enough where it stands apart from its column.
WELL_KNOWN = (
    *(-999.0, -9999.0, -99999.0, -6999.0, -7999.0),
    *(-99.9, -99.99, -999.9, -999.99, -999.25, -9999.9, -9999.99),
    *(-32767.0, -32768.0, -2147483648.0),
)
# These could also be a refund, so a few of them must lie further off than the column is wide.
WELL_KNOWN_IF_FAR = (-99.0, -200.0)
_MEMORABLE = re.compile(
    r"-?(9{2,}(\.9+)?|9+[78])|-(1|9|[125]0{2,}|([1-9])\4+(\.\4+)?)|32767|65535|2147483647|4294967295"
)
_FEWEST_CELLS, _COMMON_SHARE, _MOST_CODES = 3, 0.005, 6


class Code(NamedTuple):
    """A memorable number that stands apart from the rest of its column."""

    value: float
    cells: int
    certain: bool
    """If not, it may well be an outlier, which must not be hidden."""


class Scan(NamedTuple):
    codes: list[Code]
    extent: tuple[float, ...]
    """The lowest and the highest of the other values."""


def scan(values: np.ndarray) -> Scan:
    """Find the codes at either end of a column of numbers."""
    rest, suspects = values, dict[float, int]()
    while (extent := _extent(rest)) and len(suspects) < _MOST_CODES:
        edges = {_as_typed(edge): edge for edge in extent if _is_memorable(_as_typed(edge))}
        if not edges:
            break
        suspects |= {code: int((rest == edge).sum()) for code, edge in edges.items()}
        rest = rest[~np.isin(rest, list(edges.values())) & ~np.isnan(rest)]
    if not suspects or not extent:
        return Scan([], _extent(values))
    variety = len(pd.unique(rest[:5000]))
    found = [_judged(*each, rest, variety, len(values)) for each in suspects.items()]
    ordinary = [value for value, code in zip(suspects, found, strict=True) if code is None]
    return Scan(list(filter(None, found)), _extent(np.array([*extent, *ordinary])))


def with_codes(
    columns: list[Column], scans: Mapping[str, Scan], options: Options
) -> tuple[list[Column], list[Note]]:
    """The columns with their certain codes as gaps, and a note on each code that was met."""
    # A code that one column has for certain is the table's code, wherever it stands apart.
    certain = {code.value for each in scans.values() for code in each.codes if code.certain}
    met: dict[float, dict[str, int]] = defaultdict(dict)
    coded = []
    for column in columns:
        if (found := scans.get(column.name)) is None or not found.extent:
            coded.append(column)
            continue
        kept = options.numbers_in(column.name)
        codes = {code.value: code.cells for code in found.codes if code.value not in kept}
        for value, cells in codes.items():
            met[value][column.name] = cells
        missing = (*column.missing, *sorted(certain.intersection(codes)))
        known = sorted({*WELL_KNOWN, *WELL_KNOWN_IF_FAR}.difference(missing, kept, codes))
        reserved = tuple(x for x in known if _is_known_code(x, *found.extent))
        coded.append(replace(column, missing=missing, reserved_codes=reserved, extent=found.extent))
    return coded, [_note(value, met[value], value in certain, options) for value in sorted(met)]


def _extent(values: np.ndarray) -> tuple[float, ...]:
    low = np.fmin.reduce(values, initial=np.inf)
    return () if low == np.inf else (float(low), float(np.fmax.reduce(values)))


def _as_typed(value: float) -> float:
    """Without the noise that 32 bits add to -999.9."""
    return float(f"{value:.7g}") if value % 1 and np.float32(value) == np.float64(value) else value


def _is_memorable(value: float) -> bool:
    return value in WELL_KNOWN or bool(_MEMORABLE.fullmatch(f"{value:.15g}"))


def _is_known_code(value: float, low: float, high: float) -> bool:
    """Whether a single such cell is a code in a column with this range."""
    if value in WELL_KNOWN_IF_FAR:
        return low - value > high - low and low - value > -value / 4
    return value in WELL_KNOWN and (low >= 0 or low - value > max(high - low, -value) / 2)


def _judged(value: float, cells: int, rest: np.ndarray, variety: int, rows: int) -> Code | None:
    low, high = _extent(rest)
    if _is_known_code(value, low, high):
        return Code(value, cells, True)
    distance = max(low - value, value - high)
    is_far = distance > (high - low) / 2
    is_only_negative = value < 0 <= low and (value < -1 or low > 0 or cells > (rest == 0).sum())
    if variety < 3 or not (is_far or is_only_negative):
        return None
    if cells < _FEWEST_CELLS:
        return Code(value, cells, False) if value > 900 or value in WELL_KNOWN_IF_FAR else None
    is_remote = distance > 4 * (high - low)
    if value > 0:  # 9999 is also an amount just under a limit
        stands_out = is_remote and value > 2 * high
    elif value == -1:  # also one step down a scale
        stands_out = low > 0 and variety >= 10
    else:  # -100 and -500 are also refunds, and -9 among signed values may be a reading
        stands_out = value in WELL_KNOWN_IF_FAR or is_remote or (low >= 0 and value % 100 != 0)
    fewest = max(5, 2 * _COMMON_SHARE * rows) if value > 0 else _COMMON_SHARE * rows
    return Code(value, cells, bool(stands_out and cells >= fewest))


def _note(value: float, cells: dict[str, int], certain: bool, options: Options) -> Note:
    code, where = quoted(value), f"{listed(cells)} ({counted(sum(cells.values()), 'cell')})"
    if certain:
        text = (
            f"{code} is a code for missing in {where}, so those cells are gaps. To score it as a"
            f" number, give not_missing=[{code}] (--not-missing={code})."
        )
        fix = {name: [*options.not_missing.get(name, ()), value] for name in cells}
        return Note(text, {"not_missing": fix}, f"Score {code} as a number")
    text = (
        f"{code} stands apart in {where}. It is scored as a number, since it may be an outlier. If"
        f" it is a code for missing, give missing=[{code}] (--missing={code})."
    )
    fix = {name: [*options.missing.get(name, ()), value] for name in cells}
    return Note(text, {"missing": fix}, f"Treat {code} as missing")
