"""From cells and the user's options to a reading, a typed frame and notes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.columns import Cells, Column
from workbench.tables.encoder import Cycles
from workbench.tables.findings import code_notes, gap_notes
from workbench.tables.kinds import find_kind
from workbench.tables.notes import Note, listed, quoted
from workbench.tables.options import Options
from workbench.tables.reading import Reading, each_column, typed_frame
from workbench.tables.roles import find_role, hold_out_answers
from workbench.tables.sources import Loaded
from workbench.tables.spellings import settle_spellings, with_levels
from workbench.tables.truth import truth_notes
from workbench.tables.where import rows_where


def infer(loaded: Loaded, options: Options) -> tuple[Reading, pd.DataFrame, list[Note]]:
    if 0 in loaded.cells.shape:
        lack = "rows" if loaded.cells.shape[1] else "columns"
        raise WorkbenchError(f"{_subject(loaded)} is empty: it has no {lack}.")
    notes = list(loaded.notes)
    cells = {name: Cells(series, options.missing_in(name)) for name, series in loaded.cells.items()}
    columns = _columns(loaded, cells, options, notes)
    reading = Reading(tuple(columns), loaded.sheet, loaded.options.encoding)
    frame, strays = typed_frame(dict(zip(cells, columns, strict=True)), cells, loaded.cells.index)

    kept = frame[rows_where(frame, options.where)] if options.where else frame
    if options.where:
        if not len(kept):
            raise WorkbenchError(f"No row meets the filter {quoted(options.where)}.")
        text = f"The filter {quoted(options.where)} keeps {len(kept):,} of {len(frame):,} rows."
        notes.append(Note(text, {"where": ""}, "Keep all rows"))
    _refuse_constant(kept, reading, loaded)
    numeric = [column.name for column in columns if column.role == "numeric"]
    notes += reading.stray_notes(strays)
    notes += code_notes(kept, numeric, options)
    notes += gap_notes(kept, reading.scored_columns)
    notes += truth_notes(frame, reading.roles, options.anomalies)
    return reading, frame, notes


def _columns(
    loaded: Loaded, cells: dict[str, Cells], options: Options, notes: list[Note]
) -> list[Column]:
    chosen, rows = options.roles, len(loaded.cells)

    def with_kind(name: str) -> Column:
        return Column(name, find_kind(name, cells[name], chosen.get(name)))

    def with_role(item: tuple[int, Column]) -> Column:
        place, column = item
        role = chosen.get(column.name) or find_role(column, cells[column.name], place, loaded.named)
        return replace(column, role=role)

    columns = each_column(with_kind, cells, rows)
    columns = settle_spellings(columns, cells, options, loaded.separator, notes)
    columns = each_column(with_role, enumerate(columns), rows)
    notes += _role_notes([column for column in columns if column.name not in chosen], cells)
    columns = hold_out_answers(columns, cells, chosen, loaded.named, notes)
    levelled = each_column(lambda column: with_levels(column, cells[column.name]), columns, rows)
    notes += [note for _, note in levelled if note]
    return [column for column, _ in levelled]


def _role_notes(inferred: list[Column], cells: dict[str, Cells]) -> Iterator[Note]:
    tests: dict[str, Callable[[Column], bool]] = {
        "Kept for display and not scored, as ids or free text": lambda c: c.role in ("id", "text"),
        "Read as dates": lambda c: c.kind == "date" and cells[c.name].numbers is not None,
        "Read as numbers with a unit": lambda c: c.role == "numeric" and c.unit.isalpha(),
        "Empty, and so ignored": lambda c: c.role == "ignored",
    }
    for heading, test in tests.items():
        if found := [column.name for column in inferred if test(column)]:
            yield Note(f"{heading}: {listed(found, 10)}. To change a role, give roles= (--role).")


def _refuse_constant(frame: pd.DataFrame, reading: Reading, loaded: Loaded) -> None:
    roles = reading.roles
    for name in sorted(reading.scored_columns, key=lambda name: roles[name] == "datetime"):
        if roles[name] == "datetime":
            if Cycles.fit(name, frame[name]).cycles:
                return
        elif any(
            cells.nunique(dropna=roles[name] == "numeric") > 1
            for cells in (frame[name].iloc[:100], frame[name])
        ):
            return
    message = f"{_subject(loaded)} has nothing to score, as no column varies"
    unscored = [name for name in roles if roles[name] not in ("numeric", "categorical")]
    if len(frame) == 1 or not unscored:
        raise WorkbenchError(f"{message}: it has one row." if len(frame) == 1 else f"{message}.")
    advice = "To change a role, give roles= (--role)."
    if loaded.separator and len(roles) <= 2:
        advice += " If columns have run together, give separator= (--separator)."
    raise WorkbenchError(f"{message} apart from {listed(unscored)}, left unscored. {advice}")


def _subject(loaded: Loaded) -> str:
    return loaded.name if loaded.file else "The table"
