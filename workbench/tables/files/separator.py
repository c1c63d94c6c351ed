"""Finding the separator, and whether a file has columns at all.

CleverCSV names the separator. Like every sniffer it cuts a column of sentences at its commas, and
cannot tell columns that spaces line up from the words of one column, so those cases are told here.
"""

import re
from statistics import mode

import pyarrow as pa

from workbench.tables.files.dialect import ONE_COLUMN, Dialect, find_cuts, split_at_spaces
from workbench.tables.files.layout import VALUE, WORD, cell_kinds
from workbench.tables.files.tokeniser import tokenise
from workbench.tables.values.numbers import Numerals

NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
CELL_EDGE = re.compile(r'\S(\s\s|\t)|^"[^"]*" | "[^"]*"$')
MILLISECONDS = re.compile(r":\d\d,\d{3}[ \]]")


def find_separator(lines: list[str]) -> str:
    """Returns the separator of a file's first lines: " " for runs of spaces, or ONE_COLUMN."""
    from clevercsv import Detector

    dialect = Detector().detect("".join(lines[:60])[:40_000].replace("\0", ""), ",;\t|")
    separator = (dialect and dialect.delimiter) or ","
    lines = [line.rstrip("\r\n") for line in lines if line.strip()]
    if _is_delimited([line for line in lines if not line.startswith("# ")], separator):
        return separator
    return " " if _is_aligned(lines) else ONE_COLUMN


def _is_delimited(lines: list[str], separator: str) -> bool:
    """Returns whether the separator parts columns, and not the clauses or digits of one column."""
    text = "\n".join([*lines, ""]).encode()
    rows = tokenise(Dialect(separator, text, lines).as_csv(text), separator).as_lists()
    is_even = len({len(line.split()) for line in lines}) == 1
    if separator == "\t" and is_even and len({x.rstrip().count("\t") for x in lines}) > 1:
        return False  # the tabs only line the columns up, as spaces do
    has_two_numbers = any(re.match(r"\d+ +[-\d]", cell) for cell in rows[-1])
    if len(rows[0]) < 2 and has_two_numbers and _is_aligned(lines):
        return False  # these are decimal commas, in columns that spaces part
    # A writer puts a space after a comma or semicolon, and a log puts a comma in its times.
    spaced = [cell.startswith(" ") for row in rows for cell in row[1:]]
    marks = sum(spaced) + len(MILLISECONDS.findall("".join(lines))) * (separator == ",")
    is_prose = separator in ",;" and marks > 0.8 * len(spaced)
    return (len(rows[0]) > 1 and not is_prose) or _is_table(rows, separator, needs_header=is_prose)


def _is_aligned(lines: list[str]) -> bool:
    """Returns whether the spaces part columns, and not the words of one column."""
    later, cuts = lines[len(lines) // 2 :], find_cuts(lines)
    has_gaps = 2 * sum(bool(CELL_EDGE.search(line.rstrip())) for line in later) > len(later)
    words = [split_at_spaces(line, []) for line in later]
    if not has_gaps and len(_usual_rows(words)) <= 0.9 * len(later):
        return False
    rows = [split_at_spaces(line, cuts) for line in lines]
    # Two words in each line are likelier to be a name than two columns.
    return _is_table(rows, " ", bool(cuts) or not has_gaps, fewest=2 if has_gaps else 3)


def _is_table(rows: list[list[str]], separator: str, needs_header: bool, fewest: int = 2) -> bool:
    """Returns whether the rows hold values, or else words in `fewest` or more steady columns."""
    if not (usual := _usual_rows(rows)):
        return False
    kinds = cell_kinds(usual, len(usual[0]))
    valued = (kinds[1:] == VALUE).sum(axis=0) > (kinds[1:] == WORD).sum(axis=0)
    is_named = (2 * (kinds[:10, valued] == WORD).sum(axis=1) > valued.sum()).any()
    is_named_numbers = is_named and all(map(NUMBER.fullmatch, usual[-1]))
    if not is_named_numbers and _are_values([separator.join(row) for row in usual]):
        return False  # such as "1,5", "12 kg", or a date with its time
    has_number = any(NUMBER.fullmatch(cell) for row in usual[-5:] for cell in row)
    if is_named or (has_number and (kinds == VALUE).sum() > (kinds == WORD).sum()):
        return True
    has_header = rows[0] == usual[0] and all(rows[0]) and not rows[0][0].strip()[:1].isdigit()
    is_steady = len(usual) > 0.9 * (len(rows) - rows.index(usual[0]))
    return is_steady and len(usual[0]) >= fewest and (has_header or not needs_header)


def _usual_rows(rows: list[list[str]]) -> list[list[str]]:
    """Returns the rows of the usual width, if that is over 1 and most later rows have it."""
    later = [len(row) for row in rows[len(rows) // 2 :]]
    width = mode(later or [0])
    is_usual = width > 1 and 2 * later.count(width) >= len(later)
    return [row for row in rows if len(row) == width and is_usual]


def _are_values(lines: list[str]) -> bool:
    """Returns whether most of the lines are one number, measure or date each."""
    dated = cell_kinds([[line] for line in lines], 1)[:, 0] == VALUE
    return 2 * (dated | Numerals.of(pa.array(lines)).found).sum() > len(lines)
