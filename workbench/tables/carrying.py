"""Reading a table as it is now with the choices that were made on it before.

The choices carry over one by one. One that no longer applies is named, and takes no other with it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from workbench.errors import AmbiguityError, WorkbenchError
from workbench.tables.notes import listed, quoted
from workbench.tables.options import FileOptions, Options, folded
from workbench.tables.sources import Loaded, load
from workbench.tables.table import Table


def read_again(source: Any, before: Table, **keywords: Any) -> tuple[Table, list[str]]:
    """The table in `source`, and notes on the choices that did not carry over.

    `keywords` are those of `read_table`, and go on top of the earlier choices.
    """
    asked = {name: keywords.pop(name, None) for name in vars(FileOptions())}
    loaded, notes = _load_again(source, before, asked)
    columns = list(loaded.cells)
    earlier = before.choices.renamed_for(columns)
    if absent := [x for x in before.reading.roles if x in earlier.roles and x not in columns]:
        notes.append(f"The table no longer has {listed(absent)}. A role that was chosen is kept.")
    for old in (name for name in absent if earlier.roles[name] == "ignored"):
        for new in _new_names_of(old, before, loaded.cells):
            if new not in earlier.roles:
                earlier = replace(earlier, roles=earlier.roles | {new: "ignored"})
                notes.append(f"{quoted(new)} is ignored, as it may be what was {quoted(old)}.")
    try:
        return Table.inferred(loaded, earlier.updated(columns, **keywords)), notes
    except AmbiguityError:
        raise
    except WorkbenchError:
        pass
    # Leaving a column out cannot fail, and is the one choice whose loss would publish it.
    safe = {x: role for x, role in earlier.roles.items() if role == "ignored" or x not in columns}
    time = False if earlier.time is False else None
    kept = replace(earlier, roles=safe, anomalies=[], where="", time=time)
    table = Table.inferred(loaded, kept.updated(columns, **keywords))
    for title, choice in _choices_that_can_fail(earlier, safe):
        try:
            trial = kept.updated(columns, **choice)
            table, kept = Table.inferred(loaded, trial.updated(columns, **keywords)), trial
        except WorkbenchError as error:
            notes.append(f"The earlier choice of {title} no longer applies. {error}")
    return table, notes


def _new_names_of(old: str, before: Table, cells: pd.DataFrame) -> Iterator[str]:
    """The new columns that stand in a vanished column's place, or hold mostly its values."""
    names = list(before.reading.roles)
    place, known = names.index(old), set(map(folded, names))
    values = before.cells[old].dropna().astype("str")
    for at, name in enumerate(cells):
        if folded(name) not in known:
            is_in_place = at == place and cells.shape[1] == len(names)
            if is_in_place or cells[name].dropna().astype("str").isin(values).mean() > 0.5:
                yield name


def _choices_that_can_fail(
    earlier: Options, safe: dict[str, str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in (name for name in earlier.roles if name not in safe):
        yield f"a role for {quoted(name)}", {"roles": {name: earlier.roles[name]}}
    if earlier.anomalies:
        yield "anomalous values", {"anomalies": earlier.anomalies}
    if earlier.time:
        yield "a time", {"time": earlier.time}
    if earlier.where:
        yield "a filter", {"where": earlier.where}


def _load_again(source: Any, before: Table, asked: dict[str, Any]) -> tuple[Loaded, list[str]]:
    """With as many of the earlier file options as still give the table's columns."""
    earlier = asdict(before.file_choices)
    chosen = [name for name in earlier if earlier[name] is not None and asked[name] is None]
    known = set(map(folded, before.roles))

    def without(dropped: list[str]) -> tuple[Loaded, list[str]]:
        kept = FileOptions(**{name: earlier[name] for name in chosen if name not in dropped})
        notes = [f"The earlier choice of {name} no longer applies." for name in dropped]
        return load(source, kept.updated(**asked)), notes

    for dropped in [[], *([name] for name in chosen)] if chosen else ():
        with suppress(WorkbenchError):
            loaded, notes = without(dropped)
            if not known.isdisjoint(map(folded, loaded.saved)):
                return loaded, notes
    return without(chosen)
