"""Leaving out what is not data under the header: blank rows, repeated headers, totals and notes."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.files.layout import VALUE, WORD, Layout, cell_kinds
from workbench.tables.files.table_file import TableFile
from workbench.tables.frames import cell_text, unique_names
from workbench.tables.notes import Note, counted, quoted

FOOT_ROWS = 100
TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
NUMBER = re.compile(r"[-+]?\d[\d.,]*")
REMARK = re.compile(r" .* |^\W|: |\d ")  # unlike an id or a name
FOOTNOTE = re.compile(r"[^\w\"']|\w+: ")  # unlike a sentence


def table_rows(
    blocks: Iterable[pd.DataFrame], layout: Layout, source: TableFile, used: np.ndarray
) -> Iterator[pd.DataFrame]:
    """Yields the data in the `used` columns under its names, in at least one block."""
    names = list(compress(layout.names, used))
    names = unique_names(names, source.notes) if source.named else list(map(str, range(len(names))))
    repeats = 0
    for block in blocks if layout.only_text else _without_footer(blocks, layout, source):
        for place in np.flatnonzero(~used):
            if len(cells := block[place].dropna()):
                raise WorkbenchError(
                    f"Column {place + 1} has no name, yet holds {quoted(cells.iloc[0])}. Name it."
                )
        repeated = _is_header(block, [] if layout.only_text else layout.header)
        repeats += repeated.sum()
        kept = _is_written(block) & ~repeated
        block = block if kept.all() else block[kept]
        yield (block if used.all() else block.loc[:, used]).set_axis(names, axis=1)
    if repeats:
        source.notes.append(Note(f"Left out {counted(repeats, 'repeat')} of the header row."))


def _without_footer(
    blocks: Iterable[pd.DataFrame], layout: Layout, source: TableFile
) -> Iterator[pd.DataFrame]:
    blocks = iter(blocks)
    held = next(blocks)
    for block in blocks:
        if _is_written(block).sum() < FOOT_ROWS:  # the footer may have begun in the block before
            block = pd.concat([held.iloc[-FOOT_ROWS:], block], ignore_index=True)
            held = held.iloc[:-FOOT_ROWS]
        yield held
        held = block
    written = np.flatnonzero(_is_written(held))
    end = written[-1] + 1 if len(written) else 0
    tail = held.iloc[max(end - FOOT_ROWS, 0) : end].to_numpy(object, na_value="")
    rows = [[cell_text(cell).strip() for cell in row] for row in tail]
    footer = rows[len(rows) - _footer_length(rows, layout.valued[: held.shape[1]]) :]
    if lines := [" ".join(filter(None, row)) for row in footer if any(row)]:
        count = counted(len(lines), "row")
        source.notes.append(Note(f"Left out {count} under the table, from {quoted(lines[0])}."))
    yield held.iloc[: end - len(footer)]


def _footer_length(rows: list[list[str]], valued: np.ndarray) -> int:
    """Counts the last rows that are totals or remarks, or that follow a blank with no values."""
    length, adjoining = 0, True
    for count, row in enumerate(rows[:0:-1], 1):
        cells = [cell for cell in row if cell]
        if not cells:
            length, adjoining = count, True
            continue
        unique = sum(cells[0] in other for other in rows) == 1  # unlike a category
        if TOTAL.fullmatch(cells[0]) and unique:
            remark = bool(valued.any())
        elif len(cells) == len(row) or len(cells) > 3:
            break
        else:
            kinds = cell_kinds([row], len(row))[0]
            footnote = len(cells) == 2 and len(row) > 3 and len(cells[1].split()) > 3
            valueless = VALUE not in kinds[valued] and (valued.any() or len(cells) == 1)
            if WORD not in kinds or not (valueless or footnote):
                break
            worded = bool(REMARK.search(cells[0])) or (valued[0] and kinds[0] == WORD)
            remark = len(cells) == 1 and unique and bool(worded) and not _is_usual(row, rows)
        adjoining = adjoining and remark
        length = count if adjoining else length
    return length


def _is_usual(row: list[str], rows: list[list[str]]) -> bool:
    """Returns whether its one cell is like its column: a sentence, or "12 kg" among weights."""
    place = next(place for place, cell in enumerate(row) if cell)
    full = [other[place] for other in rows if other[place] and sum(map(bool, other)) > 1]
    has_sentences = 2 * sum(len(cell.split()) > 3 for cell in full) > len(full)
    if has_sentences and not FOOTNOTE.match(row[place]):
        return True
    forms = [NUMBER.sub("0", other[place]) for other in rows if other[place]]
    return 3 * (forms.count(NUMBER.sub("0", row[place])) - 1) >= max(len(forms) - 1, 1)


def _is_written(block: pd.DataFrame) -> np.ndarray:
    written = np.zeros(len(block), bool)
    for _, cells in block.items():
        written |= cells.notna().to_numpy()
        if written.all():
            break
    return written


def _is_header(block: pd.DataFrame, header: list[str]) -> np.ndarray:
    """Returns which rows repeat the header, as where files were joined end to end."""
    same = np.full(len(block), any(name and not name.isdigit() for name in header))
    for name, (_, cells) in zip(header, block.items(), strict=False):
        if not same.any():
            break
        if name:
            same &= (cells == name).to_numpy(bool, na_value=False)
    return same
