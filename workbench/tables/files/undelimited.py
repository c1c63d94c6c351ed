"""Text with no separator, which is either columns lined up with spaces or a single column."""

import csv
import re
from statistics import mode

import numpy as np
import pyarrow as pa

from workbench.tables.files.layout import VALUE, WORD, cell_kinds
from workbench.tables.values.numbers import Numerals

NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
CELL_EDGE = re.compile(r'\S(\s\s|\t)|^"[^"]*" | "[^"]*"$')
MILLISECONDS = re.compile(r":\d\d,\d{3}[ \]]")


def is_delimited(lines: list[str], separator: str) -> bool:
    """Returns whether the separator parts columns, and not the clauses or digits of one column."""
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    rows = list(csv.reader(lines, delimiter=separator)) or [[]]
    if separator == "\t" and is_even(lines) and len({x.rstrip().count("\t") for x in lines}) > 1:
        return False  # the tabs only line the columns up, as spaces do
    has_title = len(rows[0]) < 2 or rows[0][1].startswith(" ")
    if has_title and any(re.match(r"\d+ +[-\d]", cell) for cell in rows[-1]) and is_aligned(lines):
        return False  # these are decimal commas, in columns that spaces part
    # A writer puts a space after a comma or semicolon, and a log puts a comma in its times.
    spaced = [cell.startswith(" ") for row in rows for cell in row[1:]]
    marks = sum(spaced) + len(MILLISECONDS.findall("".join(lines))) * (separator == ",")
    is_prose = separator in ",;" and marks > 0.8 * len(spaced)
    if len(rows[0]) > 1 and not is_prose:
        return True
    if not (usual := _usual_rows(rows)):
        return False
    if _has_names_above_values(usual):
        return True
    if _are_values([separator.join(row) for row in usual]):
        return False
    if is_prose and not _is_mostly_values(usual):  # only a header makes this a padded table
        has_header = rows[0] == usual[0] and re.fullmatch(r"[^\d\s]* ?\S*", rows[0][0].strip())
        return bool(has_header) and len(usual) > 0.9 * len(rows)
    return len(usual) > 0.9 * (len(rows) - rows.index(usual[0]))


def is_aligned(lines: list[str]) -> bool:
    """Returns whether the spaces part columns, and not the words of one column."""
    lines = [line.rstrip() for line in lines if line.strip()]
    later, cuts = lines[len(lines) // 2 :], find_cuts(lines)
    rows = [split_at_spaces(line, cuts) for line in lines]
    has_gaps = 2 * sum(bool(CELL_EDGE.search(line)) for line in later) > len(later)
    steady = _usual_rows([_words(line) for line in later])
    if not (usual := _usual_rows(rows)) or not (has_gaps or len(steady) > 0.9 * len(later)):
        return False
    first, width = len(_words(lines[0].removeprefix("# "))), len(usual[0])
    only_numbers = all(map(NUMBER.fullmatch, usual[-1]))
    if (first == 1 or not only_numbers) and _are_values([" ".join(row) for row in usual]):
        return False  # such as "12 kg", or a date with its time
    if _has_names_above_values(usual) or _is_mostly_values(usual):
        return True
    if cuts:  # the lines of a log also start alike, but they have no header
        return len(rows[0]) == width and all(rows[0]) and VALUE not in cell_kinds(rows[:1], width)
    # Two words in each line are likelier to be a name than two columns.
    return has_gaps or (first == width and (width > 2 or any(map(NUMBER.fullmatch, usual[-1]))))


def _usual_rows(rows: list[list[str]]) -> list[list[str]]:
    """Returns the rows of the usual width, if that is over 1 and most later rows have it."""
    later = [len(row) for row in rows[len(rows) // 2 :]]
    width = mode(later or [0])
    is_usual = width > 1 and 2 * later.count(width) >= len(later)
    return [row for row in rows if len(row) == width and is_usual]


def _has_names_above_values(rows: list[list[str]]) -> bool:
    kinds = cell_kinds(rows, len(rows[0]))
    valued = (kinds[1:] == VALUE).sum(axis=0) > (kinds[1:] == WORD).sum(axis=0)
    return bool((2 * (kinds[:10, valued] == WORD).sum(axis=1) > valued.sum()).any())


def _is_mostly_values(rows: list[list[str]]) -> bool:
    """Returns whether most cells are numbers or dates. The date and time of a log are too few."""
    kinds = cell_kinds(rows, len(rows[0]))
    has_number = any(NUMBER.fullmatch(cell) for row in rows[-5:] for cell in row)
    return has_number and (kinds == VALUE).sum() > (kinds == WORD).sum()


def _are_values(lines: list[str]) -> bool:
    """Returns whether most of the lines are one number, measure or date each."""
    dated = cell_kinds([[line] for line in lines], 1)[:, 0] == VALUE
    return 2 * (dated | Numerals.of(pa.array(lines)).found).sum() > len(lines)


def split_at_spaces(line: str, cuts: list[int]) -> list[str]:
    """Splits at `cuts`, or at every space if a cut would fall inside a word, as in a title."""
    line = re.sub("^# ", "  ", line.rstrip())  # as NumPy marks a header
    if cuts and all(" " in line[cut - 1 : cut + 1] for cut in cuts if cut < len(line)):
        return [
            line[start:end].strip() for start, end in zip([0, *cuts], [*cuts, None], strict=True)
        ]
    return _words(line)


def _words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return next(csv.reader([line.strip().replace("\t", " ")], delimiter=" ", skipinitialspace=True))


def is_even(lines: list[str]) -> bool:
    """Returns whether every line has as many words as the others."""
    return len({len(_words(line)) for line in lines if line.strip()}) <= 1


def find_cuts(lines: list[str]) -> list[int]:
    """Where columns line up, if cells that are blank or hold spaces make that matter."""
    body = [line.rstrip() for line in lines if line.strip()]
    body = body[min(len(body) // 4, 5) :]
    if is_even(body):
        return []
    width = max(map(len, body))
    inked = np.array([any(line[at : at + 1].strip() for line in body) for at in range(width)])
    starts = (np.flatnonzero(inked[:-1] & ~inked[1:]) + 1).tolist()
    gutters = (range(start, start + inked[start:].argmax()) for start in starts)

    def crossings(place: int) -> int:  # a long name can reach into the gutter
        return sum(bool(line[place : place + 1].strip()) for line in lines)

    return [min(gutter, key=crossings) for gutter in gutters]
