"""Finding the columns that say whose row it is: a card, a payee, a sensor."""

from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.tables.options import Options
from workbench.tables.values.column_types import name_words
from workbench.tables.values.columns import Cells, Column, are_whole, each_column

ENTITY_WORDS = frozenset(
    """account card client customer device driver employee host machine member merchant meter
    patient payee sensor station store supplier terminal till user vehicle vendor""".split()  # noqa: SIM905
)
CODE_ENDINGS = ("num", "number", "nbr", "zip", "postcode", "phone")

_MOST_ROWS_JUDGED = 50_000
_MANY_LEVELS = 100
_FEW_LEVELS = 20


def with_entities(
    columns: list[Column], cells: dict[str, Cells], options: Options, named: bool
) -> list[Column]:
    """Give the role "entity" to the columns of labels that repeat, unless the user named them.

    Numbers that are labels then become ids, since they are no quantities either way.
    """
    is_dated = any(column.kind == "date" and column.role == "datetime" for column in columns)

    def judged(column: Column) -> Column:
        if column.name in options.chosen_roles or column.kind not in ("number", "text"):
            return column
        words = name_words(column.name) if named else []
        if not _is_entity(column, cells[column.name], words, is_dated):
            return column
        if options.entities is None:
            return replace(column, role="entity")
        return replace(column, role="id") if column.role == "numeric" else column

    return each_column(judged, columns, len(cells[columns[0].name].series))


def _is_entity(column: Column, cells: Cells, words: list[str], is_dated: bool) -> bool:
    if column.role == "numeric":
        values = column.values(cells)[0]
        if column.unit or not are_whole(values[:64][~np.isnan(values[:64])]):
            return False
        values = values[~np.isnan(values)]
        return are_whole(values) and _are_labels(values, words) and _repeat(values)
    if column.role == "id":
        if cells.numbers is not None:
            return _repeat(cells.numbers[~np.isnan(cells.numbers)])
        return 2 <= (levels := cells.written.sum()) <= cells.counts[cells.written].sum() / 2
    if column.role == "categorical" and is_dated and column.kind == "text":
        shares = cells.counts[cells.written] / cells.counts[cells.written].sum()
        # As many levels of one size would be as varied. A tail of rare ones adds little.
        levels = np.exp(-np.sum(shares * np.log(shares)))
        return levels > (_FEW_LEVELS if ENTITY_WORDS.intersection(words[-1:]) else _MANY_LEVELS)
    return False


def _repeat(values: np.ndarray) -> bool:
    return 2 <= len(pd.unique(values)) <= len(values) / 2


def _are_labels(values: np.ndarray, words: list[str]) -> bool:
    """Tell whether whole numbers are labels, by their name and digits, or by their digits alone."""
    values = values[:: 1 + len(values) // _MOST_ROWS_JUDGED]
    if not len(values) or values.min() < 0:
        return False
    if len(words) == 1 and words[0] in ENTITY_WORDS:
        return True
    if (values >= 1000).mean() < 0.9:
        return False
    levels = np.unique(values[values >= 1000]).astype(np.int64)
    widths = np.bincount(np.log10(levels).astype(int) + 1)
    is_one_width = widths.max() >= 0.8 * len(levels)
    if "".join(words).endswith(CODE_ENDINGS):
        return bool(is_one_width or widths.argmax() >= 7)
    # Quantities are round, or fill their range, or seldom repeat. Long labels do none of these.
    is_long = widths.argmax() >= 7 or (widths.argmax() >= 5 and levels[-1] < 1.2 * levels[0])
    is_sparse = len(levels) >= 10 and np.median(np.diff(levels)) >= 10
    is_round = np.bincount(levels % 10).max() > 0.4 * len(levels)
    is_uneven = is_sparse and np.gcd.reduce(np.diff(levels)) == 1 and not is_round
    is_repeated = len(values) >= 4 * len(levels)
    return bool(is_one_width and is_long and is_uneven and is_repeated and not _is_grid(levels))


def _is_grid(levels: np.ndarray) -> bool:
    """Tell whether the values lie at even steps, as an instrument's readings do."""
    steps = np.diff(levels)
    return bool((np.abs(steps - np.median(steps)) <= 1).mean() > 0.5)
