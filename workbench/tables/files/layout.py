"""Finding the header in a grid of cells, among titles, summaries, groups and units."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.files.table_file import TableFile
from workbench.tables.frames import unique_names
from workbench.tables.limits import check_shape
from workbench.tables.notes import Note, quoted
from workbench.tables.options import folded
from workbench.tables.values.dates import Dates, times
from workbench.tables.values.numbers import Numerals
from workbench.tables.values.text import MISSING_VALUES, distinct, is_among, letters, matches, tidy

HEAD_ROWS = 200
EMPTY, GAP, WORD, VALUE = range(4)
RULER = re.compile(r"[-=+: ]*[-=]{3}[-=+: ]*")
REMARK = re.compile(r"# |sep=.?$|$")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """One for each column of the grid; "" where the header has none."""
    start: int
    """The first row of data, from 0."""
    header: list[str]
    valued: np.ndarray
    """Which columns hold numbers or dates."""
    only_text: bool = False
    """Whether it is one column of text, in which any row may look like a footnote or a header."""


def find_layout(rows: list[list[str]], source: TableFile) -> Layout:
    """Returns where the header and the data stand among the first rows of a file."""
    grid = _Grid(rows, source.expected)
    asked = source.options.header
    if not grid.filled.any():
        raise WorkbenchError(f"{source.file.name} is empty.")
    if asked and (asked > len(rows) or not grid.filled[asked - 1]):
        raise WorkbenchError(f"Row {asked} of {source.file.name} is empty, so it is no header.")
    header = [] if asked == 0 else grid.header_at(asked - 1) if asked else grid.find_header()
    first = header[0] if header else grid.first_wide()
    main = asked - 1 if asked else max(header, key=grid.name_count, default=first)
    option = "header=N or 'none' (--header)"
    if grid.filled[:main].any() and not asked:
        title = " ".join(filter(None, grid.cells[grid.filled.nonzero()[0][0]]))
        above = f"What stands above it ({quoted(title)}) is not data."
        source.notes.append(
            Note(f"The table starts at row {main + 1}. {above} Else give {option}.")
        )
    if not header:
        source.named = False
        if asked is None and not source.expected:
            text = f"No header was found, so the columns are numbered from 0. Else give {option}."
            source.notes.append(Note(text, {"header": first + 1}, "Take the first row as header"))
        return Layout([""] * grid.width, first, [], grid.valued, grid.is_one_text_column())
    for row in header[header.index(main) + 1 :]:
        words = quoted(", ".join(filter(None, grid.cells[row])))
        source.notes.append(Note(f"Row {row + 1} ({words}) was read as part of the header."))
    names, only_text = grid.names(header, main), grid.is_one_text_column()
    source.headers = _untidy_headers(names, rows[main])
    return Layout(names, header[-1] + 1, grid.cells[main], grid.valued, only_text)


def _untidy_headers(names: list[str], cells: list[str]) -> dict[str, str]:
    """Returns the header cells that differ from their column's name in white space alone."""
    counts, final = Counter(cells), set(unique_names(names, []))
    tidied = [" ".join(cell.split()) for cell in cells]
    # Cells that differ only in white space are numbered in the names, as "a" and "a.1".
    numbered = unique_names(tidied, [])
    return {
        name: cell
        for name, cell in zip(numbered, cells, strict=True)
        if name != cell and name in final and cell.strip() and counts[cell] == 1
    }


class _Grid:
    def __init__(self, rows: list[list[str]], expected: Collection[str]) -> None:
        self.width = max(map(len, rows), default=0)
        check_shape(len(rows), self.width)
        self.cells = [[" ".join(cell.split()) for cell in row] for row in rows]
        self.cells = [row + [""] * (self.width - len(row)) for row in self.cells]
        self.kinds = cell_kinds(self.cells, self.width)
        self.filled = (self.kinds != EMPTY).sum(axis=1)
        self.expected = set(map(folded, expected))

        # The later of the fuller rows are the likeliest to be data.
        fuller = np.flatnonzero(2 * self.filled > self.filled.max(initial=0))
        self.body = fuller[len(fuller) // 2 :]
        values, words = ((self.kinds[self.body] == kind).sum(axis=0) for kind in (VALUE, WORD))
        self.valued = values > words
        self.used = (self.kinds[self.body] != EMPTY).any(axis=0)
        usual = np.median(self.filled[self.body]) if len(self.body) else 0
        # A title stops short of the table's right edge, or leaves most of it empty.
        edge = np.flatnonzero(self.used).max(initial=0)
        whole = np.array([len(row) for row in rows]) >= edge + (edge < 2)
        whole |= self.is_one_text_column()
        self.wide = whole & (self.filled > 0) & ((2 * self.filled > usual) | self._data_like())

        if self.filled.max(initial=0) == 1:  # above a single column, only its mark shows a remark
            below = next((n for n, row in enumerate(rows) if not REMARK.match("".join(row))), 0)
            self.wide[:below] &= WORD not in self.kinds[below]

    def first_wide(self) -> int:
        return int(self.wide.argmax())

    def name_count(self, row: int) -> tuple[int, int]:
        names = set(map(folded, filter(None, self.cells[row])))
        return len(names & self.expected), len(names)

    def find_header(self) -> list[int]:
        first = self.first_wide()
        if self.is_one_text_column():
            return self._header_of_text()
        starts = [first] + [
            row
            for row in range(first + 1, len(self.cells) - 1)
            if self.wide[row] and not self.wide[row - 1] and self._is_all_names(row)
            if self.cells[row] != self.cells[first] or self._is_excerpt(first, row)
        ]
        # Of several tables, the longest. Details of an export, or a summary, are shorter.
        ends = [*starts[1:], len(self.cells)]
        lengths = [self.wide[start:end].sum() for start, end in zip(starts, ends, strict=True)]
        start = starts[int(np.argmax(lengths))]
        # Details such as "Exported, 2024-01-31" can sit right on top of a narrow table's header.
        details = range(start + 1, min(start + 8, len(self.cells) - 1))
        for row in details if self.used.sum() <= 3 else ():
            if self._is_all_names(row) and self.filled[row] > self.filled[start:row].max():
                start = row
        if not self._is_header(start):
            return []
        above = [start - 1] if start and self.filled[start - 1] > 1 else []
        return above + self.header_at(start)

    def is_one_text_column(self) -> bool:
        return self.filled.max(initial=0) == 1 and self.used.sum() == 1 and not self.valued.any()

    def _header_of_text(self) -> list[int]:
        """Returns the first row unless it reads like the others. A title needs clear signs."""
        rows = self.wide.nonzero()[0].tolist()
        first, *others = texts = ["".join(self.cells[row]) for row in rows]
        for row, text in zip(rows[:10], texts, strict=False):
            if folded(text) in self.expected and not text.isdigit():
                return [row]
        if self.expected:
            return []
        words, *lengths = (len(text.split()) for text in texts)
        steps = np.diff(rows)
        is_set_apart = len(rows) > 10 and steps[0] > 1 and (steps[1:] == 1).all()
        if is_set_apart and words > 1 and lengths[0] < min(3, *lengths[1:]):
            return rows[1:2]
        is_long = words > 3 or (words > 2 and bool(re.search(r"[\d,.!]", first)))
        is_sentence = is_long and 2 * words >= np.median(lengths or 0) > 2
        recurs = others.count(first) > max(len(others) // 50, 1)
        return [] if recurs or (is_sentence and not first.endswith(("?", ":"))) else rows[:1]

    def header_at(self, start: int) -> list[int]:
        rows = [start]
        while len(rows) < 4 and rows[-1] + 1 < len(self.cells) and self._is_units(rows[-1] + 1):
            rows.append(rows[-1] + 1)
        return rows

    def names(self, header: list[int], main: int) -> list[str]:
        """Returns the main row's names. The other rows complete blank or repeated ones."""
        counts, last = Counter(self.cells[main]), self.cells[header[-1]]
        # Blanks above names are merged cells: the main row then names groups of columns.
        pairs = list(zip(self.cells[main], last, strict=True))
        merged = any(all(left) and right[1] and not right[0] for left, right in pairwise(pairs))
        names, groups = [], dict.fromkeys(header, "")
        for place, name in enumerate(self.cells[main]):
            for row in header:
                cell = self.cells[row][place]
                spans = row < header[-1] and bool(last[place])
                groups[row] = cell or (groups[row] if spans else "")
            parts = (
                [name]
                if name and counts[name] == 1 and not merged
                else dict.fromkeys(groups.values())
            )
            names.append(" ".join(filter(None, parts)))
        return names

    def _is_excerpt(self, start: int, end: int) -> bool:
        """Returns whether these are a row or two shown apart, and not a table's first page."""
        wide, filled = self.wide[start:end], self.filled[start:end]
        return bool(wide.sum() <= 3 and filled[~wide].any())

    def _data_like(self) -> np.ndarray:
        kinds = self.kinds[:, self.valued]
        return (kinds == VALUE).any(axis=1) & ~(kinds == WORD).any(axis=1) & (self.filled > 2)

    def _is_all_names(self, row: int) -> bool:
        kinds = self.kinds[row, self.valued]
        if not len(kinds):
            return (
                not self.filled[row - 1] and row < 10 and self.filled[row] > self.filled[:row].max()
            )
        return 2 * (kinds == WORD).sum() > len(kinds)

    def _is_units(self, row: int) -> bool:
        """Returns whether a row holds units or a ruler. Data with stray words has an id too."""
        if RULER.fullmatch("".join(self.cells[row])):
            return True
        kinds = self.kinds[row]
        words = {self.cells[row][place] for place in np.flatnonzero(self.valued & (kinds == WORD))}
        if not words or VALUE in kinds[self.valued]:
            return False
        beside = kinds[self.used & ~self.valued]
        alone = (beside <= GAP).all() and self.used.sum() > 1
        return len(words) > 1 or alone or any(word.startswith(("(", "[")) for word in words)

    def _is_header(self, row: int) -> bool:
        cells = [folded(cell) for cell in self.cells[row] if cell]
        known = [cell for cell in cells if cell in self.expected]
        if self.expected and all(map(str.isdigit, self.expected)):
            return len(cells) > 1 and known == cells == sorted(set(known), key=int)
        if not all(map(str.isdigit, known)):
            return True
        recurring = 2 * self._recurs(row).sum() > self.used.sum()
        if recurring or not self.valued.any() or WORD in self.kinds[row, self.valued]:
            return not recurring
        others = (self._counts_up(other) for other in self.body[:10] if other != row)
        return self._counts_up(row) and sum(others) < 2

    def _recurs(self, row: int) -> np.ndarray:
        """Returns which of a row's words come again in their column."""
        later = [cells for cells in self.cells[row + 1 :] if cells != self.cells[row]]
        places = np.flatnonzero(self.kinds[row] == WORD)
        return np.array([any(cells[at] == self.cells[row][at] for cells in later) for at in places])

    def _counts_up(self, row: int) -> bool:
        """Returns whether a row's values are names, such as 0, 1, 2, years or wavelengths."""
        cells = [self.cells[row][place] for place in np.flatnonzero(self.kinds[row] == VALUE)]
        if all(map(str.isdecimal, cells)) and len(cells) > 1:
            numbers = list(map(int, cells))
            strides = {after - before for before, after in pairwise(numbers)}
            years = min(numbers) >= 1900 and max(numbers) <= 2100 and min(strides) > 0
            if years or (strides == {1} and numbers[0] <= (len(numbers) > 2)):
                return True
        if len(cells) < 2:
            return False
        steps = np.diff(Numerals.of(pa.array(cells)).values(".", ""))
        if np.isnan(steps).all():
            return bool(Dates.of(pa.array(cells)).found.all())
        return len(cells) >= 8 and bool((steps > 0).all() or (steps < 0).all())


def cell_kinds(rows: list[list[str]], width: int) -> np.ndarray:
    """Returns EMPTY, GAP, WORD or VALUE for each cell."""
    text, places = distinct(pa.array(list(chain.from_iterable(rows)), pa.large_string()))
    text = tidy(text)
    value = Numerals.of(text).found & ~matches(text, rf"\d ?[{letters(text)}]") | matches(
        text, r"^[\d.,]+[eE][-+]?\d+$"
    )
    value |= matches(text, r"^(?i)([-+]?inf|true|false)$")
    rest = text.filter(~value)
    value[~value] = Dates.of(rest).found | ~np.isnat(times(rest))
    tests = [matches(text, "^$"), is_among(text, MISSING_VALUES), value]
    return np.select(tests, [EMPTY, GAP, VALUE], WORD)[places].reshape(len(rows), width)
