"""What is worth telling about a table's cells: gaps, and those that could not be read."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.tables.notes import Note, counted, listed, quoted


class Stray(NamedTuple):
    """The first cell of a column that could not be read, and how many could not."""

    example: str
    row: object
    cells: int

    @classmethod
    def among(cls, cells: pd.Series, chosen: np.ndarray) -> "Stray":
        first = chosen.argmax()
        return cls(str(cells.iloc[first]).strip(), cells.index[first], int(chosen.sum()))

    def note(self, name: str, kind: str) -> Note:
        wanted = {"boolean": "true or false"}.get(kind, f"a {kind}")
        return Note(
            f"{quoted(name)} has {counted(self.cells, 'cell')} that cannot be read as {wanted},"
            f" such as {quoted(self.example)} in row {quoted(self.row)}. Such cells count as gaps."
        )


class Strays:
    """The cells of some rows that became gaps although something is written in them."""

    def __init__(self) -> None:
        self.unread: dict[str, Stray] = {}
        self.coded: dict[str, Stray] = {}
        """Those that hold one of their column's reserved codes."""

    def add(self, later: "Strays") -> None:
        for ours, theirs in ((self.unread, later.unread), (self.coded, later.coded)):
            for name, stray in theirs.items():
                first = ours.get(name)
                ours[name] = first._replace(cells=first.cells + stray.cells) if first else stray

    def notes(self, kinds: dict[str, str]) -> list[Note]:
        """On the columns in `kinds`, which says what each holds."""
        notes = [self.unread[x].note(x, kind) for x, kind in kinds.items() if x in self.unread]
        if self.coded:
            first, cells = (
                next(iter(self.coded.values())),
                sum(x.cells for x in self.coded.values()),
            )
            text = (
                f"A code for missing, such as {quoted(first.example)} in row {quoted(first.row)},"
                f" stands in {counted(cells, 'cell')} of {listed(self.coded)}. Such cells are gaps."
            )
            notes.append(Note(text))
        return notes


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
