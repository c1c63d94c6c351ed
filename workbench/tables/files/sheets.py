"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.files.layout import HEAD_ROWS, find_layout, untidy_headers
from workbench.tables.files.source import Source
from workbench.tables.files.trimming import table_rows
from workbench.tables.frames import cell_text
from workbench.tables.limits import check_shape
from workbench.tables.notes import Note, listed, quoted
from workbench.tables.options import folded


def read_workbook(source: Source) -> Iterator[pd.DataFrame]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with source.seekable() as stream:
        _check_archive(stream, source)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    source.sheets = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    sheet = _choose(book, visible or source.sheets, source)
    source.sheet = sheet.name

    rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    head = rows[: HEAD_ROWS + (source.options.header or 0)]
    text = [["" if cell is None else cell_text(cell) for cell in row] for row in head]
    layout = find_layout(text, source)
    if layout.header_row is not None:
        source.headers = untidy_headers(layout.names, text[layout.header_row])
    cells = pd.DataFrame(rows[layout.start :], columns=range(len(layout.names)), dtype=object)
    cells = cells.mask(cells.isin(["", " "]))
    named = np.array([bool(name) for name in layout.names])
    (block,) = table_rows([cells], layout, source, np.ones_like(named))
    # Only now is it known which nameless columns held nothing but footnotes.
    block = block.loc[:, named | block.notna().any().to_numpy()]
    yield block if source.named else block.set_axis(range(block.shape[1]), axis=1)


def _choose(book: Any, visible: list[str], source: Source) -> Any:
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    asked = source.options.sheet
    if asked is not None:
        known = {str(number): name for number, name in enumerate(source.sheets, 1)}
        if isinstance(asked, str):
            known |= {folded(name): name for name in source.sheets}
        if folded(str(asked)) not in known:
            sheets = listed(source.sheets, 10)
            raise WorkbenchError(f"There is no sheet {quoted(asked)}. From 1, they are {sheets}.")
        return load(known[folded(str(asked))])
    names = [source.usual_sheet] if source.usual_sheet in source.sheets else visible
    if not names:
        raise WorkbenchError(f"{source.file.name} has no worksheet.")
    sheet = max(map(load, names), key=lambda sheet: sheet.height * sheet.width)
    if others := [name for name in visible if name != sheet.name]:
        text = f"Read the sheet {quoted(sheet.name)}, not {listed(others)}."
        source.notes.append(Note(f"{text} To choose, give sheet= (--sheet)."))
    return sheet


def _check_archive(stream: IO[bytes], source: Source) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all the memory."""
    if not zipfile.is_zipfile(stream):
        return
    archive = zipfile.ZipFile(stream)
    source.check(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                letters = enumerate(corner[1][::-1])
                check_shape(int(corner[2]), sum((code - 64) * 26**at for at, code in letters))
