"""From cells and the user's options to a reading, a typed frame and notes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.conventions import Context, Survey, given_conventions, settle, usual_days
from workbench.tables.entities import with_entities
from workbench.tables.findings import gap_notes
from workbench.tables.notes import Note, listed, quoted
from workbench.tables.options import EVERY_COLUMN, SCORED_ROLES, Options
from workbench.tables.reading import Reading, typed_frame
from workbench.tables.roles import find_role, hold_out_answers
from workbench.tables.sources import Loaded
from workbench.tables.truth import truth_notes
from workbench.tables.values.categories import with_levels
from workbench.tables.values.codes import scan, with_codes
from workbench.tables.values.column_types import find_kind
from workbench.tables.values.columns import Cells, Column, each_column
from workbench.tables.values.cycles import cycles_covered
from workbench.tables.values.text import holds
from workbench.tables.values.zones import clocks_and_offsets, find_local_zone, find_zone
from workbench.tables.where import rows_where


def infer(loaded: Loaded, options: Options) -> tuple[Reading, pd.DataFrame, list[Note]]:
    if 0 in loaded.cells.shape:
        lack = "rows" if loaded.cells.shape[1] else "columns"
        raise WorkbenchError(f"{_subject(loaded)} is empty: it has no {lack}.")
    notes = list(loaded.notes)
    cells = {name: Cells(series, options.missing_in(name)) for name, series in loaded.cells.items()}
    columns = _columns(loaded, cells, options, notes)
    frame, strays = typed_frame(dict(zip(cells, columns, strict=True)), cells, loaded.cells.index)
    columns = [
        replace(x, extent=usual_days(frame[x.name].to_numpy())) if _is_scored_date(x) else x
        for x in columns
    ]
    reading = Reading(tuple(columns), loaded.sheet, loaded.options.encoding, loaded.separator)

    kept = frame[rows_where(frame, options.where)] if options.where else frame
    if options.where:
        if not len(kept):
            raise WorkbenchError(f"No row meets the filter {quoted(options.where)}.")
        text = f"The filter {quoted(options.where)} keeps {len(kept):,} of {len(frame):,} rows."
        notes.append(Note(text, {"where": ""}, "Keep all rows"))
    _refuse_constant(kept, reading, loaded)
    notes += reading.stray_notes(strays)
    notes += _unmatched_code_notes(columns, cells, options)
    notes += gap_notes(kept, reading.scored_columns)
    notes += truth_notes(frame, reading.roles, options.anomalies)
    return reading, frame, notes


def _columns(
    loaded: Loaded, cells: dict[str, Cells], options: Options, notes: list[Note]
) -> list[Column]:
    chosen, rows = options.chosen_roles, len(loaded.cells)

    def with_kind(name: str) -> Column:
        column = Column(name, find_kind(name, cells[name], chosen.get(name)))
        return _with_unit_and_codes(column, cells[name], options)

    def with_role(item: tuple[int, Column]) -> Column:
        place, column = item
        role = chosen.get(column.name) or find_role(column, cells[column.name], place, loaded.named)
        return _with_zone_and_pivot(replace(column, role=role), cells[column.name])

    by_name = dict(zip(cells, each_column(with_kind, cells, rows), strict=True))
    given = given_conventions(options.decimal, options.dayfirst, options.yearfirst)
    settled = settle(by_name, Survey.of(by_name, cells), Context(given, loaded.is_program_made))
    columns = each_column(with_role, enumerate(settled.columns.values()), rows)
    if options.context is not False:
        columns = with_entities(columns, cells, options, loaded.named)
    columns = [settled.answered(column.name, column) for column in columns]
    for column in (column for column in columns if column.role in SCORED_ROLES):
        notes += [x[column.name] for x in (settled.overruled, settled.inferred) if column.name in x]
    notes += _role_notes([column for column in columns if column.name not in chosen], cells)
    columns = hold_out_answers(columns, cells, chosen, loaded.named, notes)
    levelled = each_column(lambda column: with_levels(column, cells[column.name]), columns, rows)
    notes += [note for _, note in levelled if note]
    numeric = [column for column in columns if column.role == "numeric"]
    scans = each_column(lambda column: scan(column.values(cells[column.name])[0]), numeric, rows)
    scanned = {column.name: each for column, each in zip(numeric, scans, strict=True)}
    columns, code_notes = with_codes([column for column, _ in levelled], scanned, options)
    notes += code_notes
    return columns


def _with_unit_and_codes(column: Column, cells: Cells, options: Options) -> Column:
    def typed(code: object) -> object:
        with suppress(ValueError):
            if column.kind == "number" and np.isfinite(number := float(str(code))):
                return number
        return code

    written = column.kind == "number" and cells.numbers is None
    unit = cells.numerals.usual_unit() if written else ""
    missing = tuple(map(typed, cells.codes))
    return replace(column, unit=unit, missing=missing, keep_case=options.keep_case)


def _unmatched_code_notes(
    columns: list[Column], cells: dict[str, Cells], options: Options
) -> Iterator[Note]:
    for name, codes in options.missing.items():
        within = [column for column in columns if name in (EVERY_COLUMN, column.name)]
        if unmatched := [x for x in codes if not any(c.holds(x, cells[c.name]) for c in within)]:
            place = f" of {quoted(name)}" if name else ""
            noun = "code" if len(unmatched) == 1 else "codes"
            yield Note(f"No cell{place} holds the missing {noun} {listed(unmatched)}.")


def _with_zone_and_pivot(column: Column, cells: Cells) -> Column:
    if cells.stored_as == "M":
        zone = cells.series.dt.tz and pa.lib.tzinfo_to_string(cells.series.dt.tz)
        is_offset = zone and zone.startswith(("+", "-"))
        local = find_local_zone(*clocks_and_offsets(cells.series)) if is_offset else None
        return replace(column, zone=zone, local_zone=local)
    if column.kind != "date" or cells.iso_dates is not None:
        return column
    written = column.written_dates(cells)
    zone, pivot = find_zone(*written), cells.dates.pivot(column.order)
    # Z and Unix time name UTC itself, while +00:00 may be a winter in London.
    may_be_local = zone and (zone != "UTC" or holds(cells.text, "+"))
    local = find_local_zone(*written) if may_be_local else None
    return replace(column, zone=zone, local_zone=local, pivot=pivot)


def _is_scored_date(column: Column) -> bool:
    return column.kind == "date" and column.role == "datetime"


def _role_notes(inferred: list[Column], cells: dict[str, Cells]) -> Iterator[Note]:
    tests: dict[str, Callable[[Column], bool]] = {
        "Not scored as values, as ids or free text": lambda c: c.role in ("id", "text"),
        "Read as entities, which say whose row it is": lambda c: c.role == "entity",
        "Read as dates": lambda c: c.kind == "date" and cells[c.name].numbers is not None,
        "Read as numbers with a unit": lambda c: c.role == "numeric" and c.unit.isalpha(),
        "Empty, and so ignored": lambda c: c.role == "ignored",
    }
    for heading, test in tests.items():
        if found := [column.name for column in inferred if test(column)]:
            yield Note(f"{heading}: {listed(found, 10)}. To change a role, give roles= (--role).")


def _refuse_constant(frame: pd.DataFrame, reading: Reading, loaded: Loaded) -> None:
    roles = reading.roles
    if "text" in roles.values():  # sentences have been read rightly, so only a fit is refused
        return
    for name in sorted(reading.scored_columns, key=lambda name: roles[name] == "datetime"):
        if roles[name] == "datetime":
            if cycles_covered(frame[name]):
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
