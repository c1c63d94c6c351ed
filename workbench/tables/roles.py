"""What each column is for, judged by its values and its name."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.tables.columns import Cells, Column
from workbench.tables.kinds import name_words
from workbench.tables.notes import Note, listed, quoted
from workbench.tables.text import is_among, spread

ID_WORDS = {"id", "uid", "uuid", "guid", "zip", "zipcode", "postcode", "ssn", "iban", "isbn", "sku"}
ID_ENDINGS = ("zip code", "postal code", "post code", "phone number", "card number", "cc num")
JOINED_IDS = tuple(
    f"{thing}id"
    for thing in "user customer order product item row patient transaction session".split()
)
# These name an id only when most of the column's values differ.
SERIAL_WORDS = {"number", "no", "nr", "num", "#", "code", "key", "ref", "serial", "phone", "pk"}
THING_WORDS = {
    "account",
    "customer",
    "invoice",
    "order",
    "record",
    "case",
    "subject",
    "patient",
    "ticket",
}
COUNTER_WORDS = {"index", "idx", "row", "rownames", "rownum", "unnamed", "obs"}

KEY_NAMES = {
    "class",
    "label",
    "labels",
    "target",
    "truth",
    "ground truth",
    "class label",
    "true label",
}
ALARM_WORDS = {
    "anomaly",
    "anomalous",
    "outlier",
    "fraud",
    "fraudulent",
    "attack",
    "malicious",
    "intrusion",
    "failure",
    "isfraud",
}
BINARY_KEY_NAMES = {"y", "y true", "diagnosis", "defect", "defective", "defects", "faulty", "fault"}
KEY_FILLERS = {
    "is",
    "flag",
    "flagged",
    "label",
    "class",
    "type",
    "kind",
    "cat",
    "category",
    "status",
}
TALLY_WORDS = {
    "count",
    "num",
    "number",
    "n",
    "prior",
    "previous",
    "past",
    "history",
    "score",
    "rate",
}
MOST_CLASSES = 50


def find_role(column: Column, cells: Cells, place: int, named: bool) -> str:
    words = name_words(column.name) if named else []
    if column.kind in ("date", "time"):
        return "datetime"
    if column.kind == "boolean":
        return "categorical"
    if column.kind == "text":
        return _text_role(words, cells.enough_to_judge)
    values = column.values(cells)[0]
    present = values[~np.isnan(values)] if np.isnan(values).any() else values
    if not len(present):
        return "ignored"
    if not column.unit and not (present[:64] % 1).any() and _are_ids(words, present, place):
        return "id"
    is_code = words[-1:] == ["code"] and not (present % 1).any()
    return "categorical" if cells.declared or is_code else "numeric"


def _named_as_id(words: list[str]) -> bool:
    if not words or {"has", "is", "per", "same"}.intersection(words):
        return False
    last = words[-2] if words[-1].isdigit() and len(words) > 1 else words[-1]
    return (
        last in ID_WORDS
        or last in JOINED_IDS
        or " ".join(words).endswith(ID_ENDINGS)
        or (words[0] == "id" and not words[-1].isdigit())
    )


def _are_ids(words: list[str], values: np.ndarray, place: int) -> bool:
    rows = len(values)
    if _named_as_id(words):
        return not (values % 1).any()
    last = words[-1] if words else ""
    counter = (
        bool(words)
        and len(words) <= 2
        and words[0] in COUNTER_WORDS
        and (len(words) == 1 or not last.isalpha())
    )
    serial = last in SERIAL_WORDS or (last in THING_WORDS and len(words) == 1)
    steps = np.diff(values)
    if rows >= 10 and ((steps == 1).all() or (steps == -1).all()):
        return True
    if (
        not (counter or serial or (place == 0 and rows >= 20))
        or values.min() < 0
        or (values % 1).any()
    ):
        return False
    different = len(pd.unique(values))
    if counter or serial:
        wide = values.min() >= 1000 and values.max() < 10 * values.min()
        return different > max(0.8 * rows, 2) or (wide and different > max(0.05 * rows, 20))
    # A first column of row numbers that was since shuffled, filtered or added to.
    span = np.ptp(values) + 1
    return different >= 0.95 * rows and (
        span == different or (rows >= 50 and (steps > 0).all() and span <= 3 * rows)
    )


def _text_role(words: list[str], cells: Cells) -> str:
    if _named_as_id(words):
        return "id"
    different, rows = cells.written.sum(), cells.counts[cells.written].sum()
    if not different:
        return "categorical"
    sample = cells.words.drop_null().take(spread(different, 200))
    length = pc.mean(pc.count_substring(sample, " ")).as_py() + 1
    if different > max(rows / 2, 20) or different == rows >= 5:
        return "id" if length < 4 and not _named_as_prose(words) else "text"
    if different > 20 and (length >= 6 or _named_as_prose(words)):
        return "text"
    many = different > max(0.05 * rows, 20) or different == rows
    return "id" if many and words and words[-1] in SERIAL_WORDS - {"code"} else "categorical"


def _named_as_prose(words: list[str]) -> bool:
    prose = {
        "description",
        "comment",
        "comments",
        "note",
        "notes",
        "text",
        "message",
        "memo",
        "remarks",
    }
    return bool(words) and words[-1] in prose


def hold_out_answers(
    columns: list[Column],
    cells: dict[str, Cells],
    chosen: dict[str, str],
    named: bool,
    notes: list[Note],
) -> list[Column]:
    """Columns that look like an answer key leave the scoring: the likeliest becomes the truth."""
    free = [c for c in columns if c.name not in chosen and c.role in ("numeric", "categorical")]
    ranks = {column.name: _answer_rank(column, cells[column.name]) for column in free}
    has_truth = "truth" in chosen.values()
    if not named and not has_truth and not any(ranks.values()):
        ranks = _unnamed_answer(columns, free, cells, notes)
    found = sorted(filter(ranks.__getitem__, ranks), key=ranks.__getitem__)[::-1]
    if len(found) == len(free) and not set(chosen.values()) & {"numeric", "categorical"}:
        return columns
    roles = {}
    for column in (column for name in found for column in free if column.name == name):
        roles[column.name] = "ignored" if has_truth else "truth"
        fate = "ignored" if has_truth else "held out as the truth"
        text = (
            f"{quoted(column.name)} looks like an answer key, so it is {fate} and not scored."
            f" To score it, give it the role {column.role} (roles=, --role)."
        )
        notes.append(Note(text, {"roles": {column.name: column.role}}, "Score it"))
        has_truth = True
    return [replace(column, role=roles.get(column.name, column.role)) for column in columns]


def _answer_rank(column: Column, cells: Cells) -> int:
    """0 unless the column looks like an answer key; higher the more it does."""
    words = name_words(column.name)
    name, core = " ".join(words), set(words) - KEY_FILLERS
    if core and core <= ALARM_WORDS:
        rank, most = 4, MOST_CLASSES
    elif name in KEY_NAMES:
        rank, most = 3, MOST_CLASSES
    elif core & ALARM_WORDS and not core & TALLY_WORDS:
        rank, most = 2, 2
    elif name in BINARY_KEY_NAMES or name.endswith(" label"):
        rank, most = 1, 2
    else:
        return 0
    if column.kind == "text":
        return rank * (_class_count(cells) <= most)
    values = column.values(cells)[0]
    levels = pd.unique(values[~np.isnan(values)])
    few = len(levels) <= min(most, max(len(values) // 4, 2))
    return rank * (few and not (levels % 1).any())


def _class_count(cells: Cells) -> int:
    return pc.count_distinct(pc.utf8_lower(cells.words)).as_py()


def _unnamed_answer(
    columns: list[Column], free: list[Column], cells: dict[str, Cells], notes: list[Note]
) -> dict[str, int]:
    """Files without a header put their class last by custom, or one of its values says "normal"."""
    words = [
        c for c in free if c.kind == "text" and 1 < _class_count(cells[c.name]) <= MOST_CLASSES
    ]
    if not words or len(columns) < 4:
        return {}
    last, after = words[-1], [column.name for column in columns[columns.index(words[-1]) + 1 :]]
    if not after:
        return {last.name: 1}
    telling = frozenset({"normal", "normal.", "benign"})
    if len(after) > 2 or len(columns) < 10 or not is_among(cells[last.name].words, telling).any():
        return {}
    if trailing := [column.name for column in free if column.name in after]:
        text = (
            f"{listed(trailing)} comes after the answer key, so it may describe the answer rather"
            " than the row. If so, leave it out with ignore= (--ignore)."
        )
        notes.append(Note(text, {"ignore": trailing}, "Ignore it"))
    return {last.name: 1}
