"""Rewriting what is almost CSV as CSV: aligned columns, padded cells and escaped quotes."""

import re
from itertools import pairwise

import numpy as np

from workbench.tables.files.decoding import BLOCK, lines_of

ONE_COLUMN = "\x1f"
"""A separator that text does not hold."""
WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')


class Dialect:
    """How a file writes its cells, judging by its first block and the first lines of that."""

    def __init__(self, separator: str, first: bytes, lines: list[str]) -> None:
        self._cuts = find_cuts(lines) if separator == " " else None
        self.separator = ONE_COLUMN if separator == " " else separator
        later = "".join(lines[len(lines) // 2 :])
        self.padded = later.count(self.separator + " ") > 0.8 * later.count(self.separator)
        # Its groups are a quoted cell, and the quote that ends it unless that is out of place.
        edge = re.escape(self.separator).encode() + rb"\r\n"
        self._quoted = re.compile(rb'(?<![^%s]) *+("(?:[^"]++|"")*+)("(?![^%s]))?' % (edge, edge))
        # One byte is found much faster than two.
        may_escape = b"\\" in first and b'\\"' in first
        self._escaped = may_escape and not self._is_csv(first) and self._is_csv(_unescaped(first))
        has_plain_quotes = separator == ONE_COLUMN and not (self._escaped or self._is_csv(first))
        self.quotes = separator != " " and not has_plain_quotes

    def as_csv(self, block: bytes) -> bytes:
        """Returns the same lines in a form that the tokeniser takes."""
        if self._cuts is not None:
            rows = (split_at_spaces(line, self._cuts) for line in lines_of(block))
            return "".join(ONE_COLUMN.join(row) + "\n" for row in rows).encode()
        block = _unescaped(block) if self._escaped else block
        return self._quoted.sub(rb"\1\2", block) if self.padded and b' "' in block else block

    def _is_csv(self, block: bytes) -> bool:
        """Returns whether every quoted cell ends at a separator. A full block may end in one."""
        cut_off = len(block) if len(block) > BLOCK // 2 else None
        cells = self._quoted.finditer(block) if b'"' in block else ()
        return all(cell[2] or cell.end() == cut_off for cell in cells)


def _unescaped(block: bytes) -> bytes:
    """Doubles the escaped quotes. Arrow's own escapes would also turn the gap \\N into N."""
    return b"\\".join(part.replace(b'\\"', b'""') for part in block.split(b"\\\\"))


def split_at_spaces(line: str, cuts: list[int]) -> list[str]:
    """Splits at `cuts`, or at every space if a cut would fall inside a word, as in a title."""
    line = re.sub("^# ", "  ", line.rstrip())  # as NumPy marks a header
    if cuts and all(" " in line[cut - 1 : cut + 1] for cut in cuts if cut < len(line)):
        return [line[start:end].strip() for start, end in pairwise([0, *cuts, None])]
    if '"' not in line:
        return line.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in WORD.findall(line)]


def find_cuts(lines: list[str]) -> list[int]:
    """Returns where the columns line up, unless every line has as many words as the others."""
    body = [line.rstrip() for line in lines if line.strip()]
    body = body[min(len(body) // 4, 5) :]
    if len({len(split_at_spaces(line, [])) for line in body}) <= 1:
        return []
    width = max(map(len, body))
    inked = np.array([any(line[at : at + 1].strip() for line in body) for at in range(width)])
    starts = (np.flatnonzero(inked[:-1] & ~inked[1:]) + 1).tolist()
    gutters = (range(start, start + inked[start:].argmax()) for start in starts)

    def crossings(place: int) -> int:  # a long name can reach into the gutter
        return sum(bool(line[place : place + 1].strip()) for line in lines)

    return [min(gutter, key=crossings) for gutter in gutters]
