"""A program that loads a sheet within a budget of memory. `sheets.py` runs it and talks to it.

Calamine builds a full rectangle, with a copy of its text in each cell, and ends its process when
memory runs out. No format states that size beforehand, so the loading gets a process of its own.
It imports nothing else of the package, which keeps it quick to start.
"""

import io
import pickle
import sys
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def main(budget: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        allowed, hard = resource.getrlimit(resource.RLIMIT_AS)
        if not 0 < allowed < budget:
            resource.setrlimit(resource.RLIMIT_AS, (budget, hard))
    book = CalamineWorkbook.from_filelike(io.BytesIO(pickle.load(sys.stdin.buffer)))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    _send({sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets})
    offered = pickle.load(sys.stdin.buffer)
    loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in offered)
    sheet = max(loaded, key=lambda sheet: sheet.height * sheet.width)
    _send((sheet.name, sheet.to_python(skip_empty_area=False, empty_as_none=True)))


def _send(answer: Any) -> None:
    pickler = pickle.Pickler(sys.stdout.buffer)
    pickler.fast = True  # the cells share nothing, so they need no memo
    pickler.dump(answer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]))
    except MemoryError:
        raise
    except Exception as error:
        _send(ValueError(str(error)))
