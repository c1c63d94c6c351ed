"""What parts the fields of a text file, and how it writes a quote inside quotes."""

import csv
import re
from collections import deque

import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.files.aligned import is_even
from workbench.tables.files.decoding import BLOCK, lines_of
from workbench.tables.numbers import Numerals

SEPARATORS = [",", ";", "\t", "|", " "]


def find_separator(head: list[str]) -> str:
    lines = [line.strip(" \r\n") for line in head if line.strip() and not line.startswith("# ")]
    if _is_one_column_of_numbers(lines):
        return ";"  # as the spreadsheet that wrote these decimal commas would have parted two
    sample = re.sub(" +", " ", "\n".join(lines[:60])[:40_000].replace("\0", ""))
    # One column under a name with a space in it must not become two.
    offered = [mark for mark in SEPARATORS if 2 * sample.count(mark) > sample.count("\n")]
    if offered in ([], [","]):
        return ","
    whole = (line.rstrip() for line in lines if line.count('"') % 2 == 0)
    ragged_tabs = len({line.count("\t") for line in whole}) > 1
    if set(offered) <= {"\t", " "} and ragged_tabs and is_even(lines):
        return " "  # the tabs only line the columns up, as spaces do
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=offered)
    if dialect is None:
        raise WorkbenchError("Cannot tell what parts the fields. Give separator= (--separator).")
    return dialect.delimiter or ","


def escapes_quotes(block: bytes, separator: str) -> bool:
    """Whether it is CSV only with backslash escapes. CleverCSV also says so of some that is not."""
    if b"\\" not in block or b'\\"' not in block or separator == " ":  # one byte is found faster
        return False
    return not _is_standard(block, separator) and _is_standard(unescaped(block), separator)


def unescaped(block: bytes) -> bytes:
    """With its quotes doubled. A parser's own escapes would also turn the gap \\N into N."""
    return b"\\".join(part.replace(b'\\"', b'""') for part in block.split(b"\\\\"))


def _is_standard(block: bytes, separator: str) -> bool:
    records = csv.reader(lines_of(block), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        deque(records, maxlen=0)
    except csv.Error as error:
        return "end of data" in str(error) and len(block) >= BLOCK  # it may end inside quotes
    return True


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """A name, and under it no comma that is not part of a number."""
    with_commas = [line for line in lines if "," in line]
    if not with_commas or "," in lines[0]:
        return False
    return bool(Numerals.of(pa.array(with_commas)).found.all())
