"""A random sample, to fit on, of a table that is too large for memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.progress import Progress, silent
from workbench.tables.demos import is_demo
from workbench.tables.files import TableFile, as_file, read_blocks, stacked
from workbench.tables.notes import Note
from workbench.tables.options import FileOptions, Options
from workbench.tables.sources import Loaded, load
from workbench.tables.table import Table

DASK_SAMPLE_ROWS = 200_000

_FEWEST_COUNTED = 20


@dataclass(frozen=True, eq=False)
class _Draw:
    """Each row draws a lot, and the `most` lowest are kept. A later draw can be added."""

    cells: pd.DataFrame
    lots: np.ndarray
    most: int
    total: int
    counters: frozenset[str]
    """Columns that count the rows, which a sample no longer shows."""

    @classmethod
    def of(cls, block: pd.DataFrame, most: int, seed: int, number: int) -> "_Draw":
        lots = np.random.default_rng([seed, number]).random(len(block))
        return cls(block.reset_index(drop=True), lots, most, len(block), _counters(block)).cut()

    def __add__(self, later: "_Draw") -> "_Draw":
        cells = pd.concat([self.cells, later.cells.set_axis(later.cells.index + self.total)])
        counters = self.counters if self.total >= _FEWEST_COUNTED else later.counters
        lots = np.append(self.lots, later.lots)
        return _Draw(cells, lots, self.most, self.total + later.total, counters).cut()

    def cut(self) -> "_Draw":
        if len(self.lots) <= self.most:
            return self
        kept = np.sort(np.argpartition(self.lots, self.most)[: self.most])
        return replace(self, cells=self.cells.take(kept), lots=self.lots[kept])


def is_dask(source: object) -> bool:
    return hasattr(type(source), "map_partitions")


def read_sample(
    source: Any, rows: int, seed: int = 0, progress: Progress = silent, **keywords: Any
) -> Table:
    """At most `rows` rows of a file or a Dask DataFrame, which is read once, in bounded memory.

    The rows are named by their positions in the whole. `keywords` are those of `read_table`.
    """
    if not isinstance(rows, int | np.integer) or rows < 2:
        raise WorkbenchError(f"A sample is a whole number of rows from 2 up, not {rows!r}.")
    file_options = FileOptions().taking(keywords)
    if is_dask(source):
        drawn = _draw_on_dask(source, rows, seed)
        loaded = load(drawn.cells, file_options)
    elif not is_demo(source) and (file := as_file(source)) is not None:
        read = TableFile(file, file_options)
        drawn = _draw(_blocks(read, progress), rows, seed)
        cells = stacked([drawn.cells], read).set_axis(drawn.cells.index)
        # Without its file, or reading it another way would turn the sample into the whole.
        loaded = replace(Loaded.of(read, cells), file=None, sheets=[])
    else:
        raise WorkbenchError("Only a file or a Dask DataFrame can be sampled as it is read.")
    options = Options().updated(list(loaded.cells.columns), **keywords)
    if drawn.total > rows:
        note = Note(f"This is a random sample of {rows:,} of the {drawn.total:,} rows.")
        loaded = replace(loaded, notes=[note, *loaded.notes])
        counters = {name: "id" for name in loaded.cells if name in drawn.counters}
        # A sample has gaps between its rows, so their history would not be that of the whole.
        options = replace(options, roles=counters | options.chosen_roles, time=False)
    return Table.inferred(loaded, options)


def _counters(block: pd.DataFrame) -> frozenset[str]:
    def counts(cells: pd.Series) -> bool:
        numbers = pd.to_numeric(cells.head(200).astype("str"), errors="coerce")
        return len(numbers) >= _FEWEST_COUNTED and bool((np.diff(numbers) == 1).all())

    return frozenset(str(name) for name, cells in block.items() if counts(cells))


def _blocks(read: TableFile, progress: Progress) -> Iterator[pd.DataFrame]:
    for block in read_blocks(read):
        progress(read.share_read, "Drawing a sample")
        yield block


def _draw(blocks: Iterable[pd.DataFrame], rows: int, seed: int) -> _Draw:
    return reduce(add, (_Draw.of(block, rows, seed, at) for at, block in enumerate(blocks)))


def _draw_on_dask(frame: Any, rows: int, seed: int) -> _Draw:
    """Each partition is sampled where it is, and the samples are merged in pairs."""
    from dask import delayed

    parts = enumerate(frame.to_delayed())
    draws = [delayed(_Draw.of)(part, rows, seed, number) for number, part in parts]
    while len(draws) > 1:
        pairs = zip(draws[::2], draws[1::2], strict=False)
        draws = [first + second for first, second in pairs] + draws[len(draws) // 2 * 2 :]
    return draws[0].compute()
