"""What is worth telling about a table's values: gaps, strays and likely missing-value codes."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.tables.notes import Note, counted, listed, quoted
from workbench.tables.options import Options

NINES = re.compile(r"-?(9{2,}(\.9+)?|9{2,}[78])")
NEGATIVE_CODES = re.compile(r"-(1|9|[125]0{2,}|(\d)\2+(\.\2+)?|3276[78]|2147483648)")
LARGEST_INTEGERS = (32767, 65535, 2**31 - 1, 2**32 - 1)


class Stray(NamedTuple):
    """The first cell of a column that could not be read, and how many could not."""

    example: str
    row: object
    cells: int

    def note(self, name: str, kind: str) -> Note:
        wanted = {"boolean": "true or false"}.get(kind, f"a {kind}")
        return Note(
            f"{quoted(name)} has {counted(self.cells, 'cell')} that cannot be read as {wanted},"
            f" such as {quoted(self.example)} in row {quoted(self.row)}. Such cells count as gaps."
        )


class Strays(dict[str, Stray]):
    """By column."""

    def add(self, later: "Strays") -> None:
        for name, stray in later.items():
            first = self.get(name)
            self[name] = first._replace(cells=first.cells + stray.cells) if first else stray


def gap_notes(frame: pd.DataFrame, scored: list[str]) -> list[Note]:
    counts = {name: int(np.count_nonzero(pd.isna(frame[name].array))) for name in scored}
    gappy = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__, reverse=True)
    if not gappy:
        return []
    most = ", ".join(f"{quoted(name)} ({counts[name]:,})" for name in gappy[:5])
    rest = f" and {counted(len(gappy) - 5, 'more column')}" if len(gappy) > 5 else ""
    text = (
        f"Gaps: {counted(sum(counts.values()), 'missing cell')}, in {most}{rest}. No row is"
        " dropped: a missing number takes the median, and a missing category is one more category."
    )
    return [Note(text)]


def code_notes(frame: pd.DataFrame, numeric: list[str], options: Options) -> list[Note]:
    found: dict[float, dict[str, int]] = defaultdict(dict)
    for name in numeric:
        values = frame[name].to_numpy()
        for edge in {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}:
            if count := _count_if_code(edge, values):
                found[edge][name] = count
    notes = []
    for code, counts in sorted(found.items()):
        text = (
            f"{quoted(code)} looks like a code for missing in {listed(counts)}"
            f" ({counted(sum(counts.values()), 'cell')}), but is scored as a number. To treat it as"
            f" missing, give missing=[{quoted(code)}] (--missing={quoted(code)})."
        )
        fix = {name: [*options.missing.get(name, ()), code] for name in counts}
        notes.append(Note(text, {"missing": fix}, f"Treat {quoted(code)} as missing"))
    return notes


def _count_if_code(edge: float, values: np.ndarray) -> int:
    """A code is a memorable number that stands apart from the rest of its column."""
    written = f"{edge:.7g}" if edge % 1 else f"{edge:.0f}"
    nines = NINES.fullmatch(written) or edge in LARGEST_INTEGERS
    if not nines and not NEGATIVE_CODES.fullmatch(written):
        return 0
    rest = values[(values != edge) & ~np.isnan(values)]
    count = int((values == edge).sum())
    if len(pd.unique(rest[:5000])) < 3 or (count < 3 and not (nines and abs(edge) > 900)):
        return 0
    low, high = rest.min(), rest.max()
    distance = min(abs(edge - low), abs(edge - high))
    only_negative = edge < 0 <= low and (edge < -1 or count > (rest == low).sum() or low > 0)
    return count if distance > (high - low) / 2 or only_negative else 0
