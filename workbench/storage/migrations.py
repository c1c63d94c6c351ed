"""Upgrades the parts of an older project file to the present format."""

from collections.abc import Callable

from workbench.serialised import Serialised
from workbench.tables.conventions.day_orders import OrderEvidence
from workbench.tables.conventions.decimal_marks import MarkEvidence
from workbench.tables.values.columns import Cells


def upgraded(part: Serialised, format: int, table: Callable[[], Serialised]) -> Serialised:
    """Return a part in the present format. `table` gives the file's table, as it is stored."""
    if format < 2:
        part = _to_format_2(part, table)
    return _to_format_3(part) if format < 3 else part


def _to_format_3(part: Serialised) -> Serialised:
    """Give each model an empty context, so that it scores as before until it is refitted."""
    empty: Serialised = {
        "context": {"columns": [], "memory": None, "time": [], "switched_off": [], "notes": []}
    }
    if "held" in part:
        return part | {"held": part["held"] | {"ensemble": part["held"]["ensemble"] | empty}}
    if "fit" in part:
        fit = part["fit"]
        return part | {"fit": fit | {"model": fit["model"] | empty, "preset": _preset(fit)}}
    return part


def _preset(fit: Serialised) -> str | None:
    """Tell the preset, which was not stored, from the components that it gave."""
    components = [member["component"] for member in fit["model"]["members"]["each"]]
    if any(component["weight"] != 1 for component in components):
        return "default"
    return "paper" if fit["normaliser"] == "minmax" and len(components) >= 12 else None


def _to_format_2(part: Serialised, table: Callable[[], Serialised]) -> Serialised:
    if "reading" in part:
        file = part["file"] | {"headers": {}, "path": None}
        return part | {"reading": _reading_of_format_1(part["reading"], part), "file": file}
    if "held" in part:
        reading = _reading_of_format_1(part["held"]["reading"], table())
        return part | {"held": part["held"] | {"reading": reading}}
    return part


def _reading_of_format_1(reading: Serialised, table: Serialised) -> Serialised:
    """Format 1 gave every column a decimal mark and a day order, also where no cell had either.

    Those that the table's cells were read with are kept, and the rest are left to each new file.
    """
    columns = []
    for stored in reading["columns"]:
        column = stored | {"order": None, "date_separator": "", "reserved_codes": [], "extent": []}
        dayfirst, mark, column["decimal"] = column.pop("dayfirst"), column["decimal"], None
        columns.append(column)
        if stored["name"] not in table["cells"]:
            continue
        cells = Cells(table["cells"][stored["name"]], stored["missing"])
        if cells.stored_as == "O" and stored["kind"] == "number":
            column["decimal"] = mark if MarkEvidence.of(cells).counts["dependent"] else None
        elif cells.stored_as == "O" and stored["kind"] == "date":
            dates = OrderEvidence.of(cells)
            if dates.sample:
                column |= {"order": "dmy" if dayfirst else "mdy", "date_separator": dates.style}
    return reading | {"columns": columns, "separator": table["file"]["separator"]}
