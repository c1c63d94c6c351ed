"""Excel and OpenDocument workbooks."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.files.layout import HEAD_ROWS, find_layout
from workbench.tables.files.table_file import TableFile
from workbench.tables.files.trimming import table_rows
from workbench.tables.frames import cell_text
from workbench.tables.limits import MAX_EXPANSION, SMALL_DECODED, decoded_limit
from workbench.tables.notes import Note, listed, quoted
from workbench.tables.options import folded


def read_workbook(source: TableFile) -> Iterator[pd.DataFrame]:
    source.sheet, rows = _load_sheet(source)
    head = rows[: HEAD_ROWS + (source.options.header or 0)]
    text = [["" if cell is None else cell_text(cell) for cell in row] for row in head]
    layout = find_layout(text, source)
    cells = pd.DataFrame(rows[layout.start :], columns=range(len(layout.names)), dtype=object)
    cells = cells.mask(cells.isin(["", " "]))
    named = np.array([bool(name) for name in layout.names])
    (block,) = table_rows([cells], layout, source, np.ones_like(named))
    # Only now is it known which nameless columns held nothing but footnotes.
    block = block.loc[:, named | block.notna().any().to_numpy()]
    yield block if source.named else block.set_axis(range(block.shape[1]), axis=1)


def _load_sheet(source: TableFile) -> tuple[str, list[list[Any]]]:
    """Returns the name and the rows of the sheet that was asked for, or else of the largest."""
    with source.seekable() as stream:
        content = stream.read()
    budget = decoded_limit(source.size)
    command = [sys.executable, "-P", str(Path(__file__).with_name("sheet_loader.py")), str(budget)]
    pipe, silent = subprocess.PIPE, subprocess.DEVNULL
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))}
    with (
        suppress(EOFError, pickle.UnpicklingError, BrokenPipeError),
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=silent, env=environment
        ) as loader,
    ):
        shown = _ask(loader, content)
        source.sheets = list(shown)
        visible = [name for name in shown if shown[name]] or source.sheets
        name, rows = _ask(loader, _candidates(visible, source))
        if source.options.sheet is None and (others := [x for x in visible if x != name]):
            text = f"Read the sheet {quoted(name)}, not {listed(others)}."
            source.notes.append(Note(f"{text} To choose, give sheet= (--sheet)."))
        return name, rows
    several = len(source.sheets) > 1 and source.options.sheet is None
    advice = ", or give sheet= (--sheet)" if several else ""
    raise WorkbenchError(
        f"{source.file.name} takes over {budget / 1e6:,.0f} MB to load, or is damaged. The limit is"
        f" {SMALL_DECODED / 1e6:,.0f} MB or {MAX_EXPANSION} times the file's size. Look for a value"
        f" far from the table, or a long text in many cells{advice}."
    )


def _ask(loader: Any, question: Any) -> Any:
    pickle.dump(question, loader.stdin)
    loader.stdin.flush()
    if isinstance(answer := pickle.load(loader.stdout), Exception):
        raise answer
    return answer


def _candidates(visible: list[str], source: TableFile) -> list[str]:
    asked = source.options.sheet
    if asked is not None:
        known = {str(number): name for number, name in enumerate(source.sheets, 1)}
        if isinstance(asked, str):
            known |= {folded(name): name for name in source.sheets}
        if folded(str(asked)) not in known:
            sheets = listed(source.sheets, 10)
            raise WorkbenchError(f"There is no sheet {quoted(asked)}. From 1, they are {sheets}.")
        return [known[folded(str(asked))]]
    if not visible:
        raise WorkbenchError(f"{source.file.name} has no worksheet.")
    return [source.usual_sheet] if source.usual_sheet in source.sheets else visible
