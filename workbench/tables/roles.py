"""What each column is for, judged by its values and its name."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.sampling import sample_rows
from workbench.tables.notes import Note, quoted
from workbench.tables.values.column_types import name_words
from workbench.tables.values.columns import Cells, Column, are_whole
from workbench.tables.values.text import is_among


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ID_WORDS = _set(
    "id uid uuid guid zip zipcode postcode ssn iban isbn sku rowid userid customerid orderid"
    " productid itemid patientid transactionid sessionid"
)
ID_ENDINGS = ("zip code", "postal code", "post code", "phone number", "card number", "cc num")
# These name an id only when most of the column's values differ.
SERIAL_WORDS = _set("number no nr num # code key ref serial phone pk")
SERIAL_NAMES = _set("index idx row rownames obs account customer invoice order record case subject")

PROSE_WORDS = _set("description comment comments note notes text message memo remarks")

KEY_NAMES = _set("class label labels target truth groundtruth classlabel truelabel")
BINARY_KEY_NAMES = _set("y ytrue diagnosis defect defective defects faulty fault")
ALARM_WORDS = _set(
    "anomaly anomalous outlier fraud fraudulent isfraud attack malicious intrusion failure"
)
KEY_FILLERS = _set("is flag flagged label class type kind cat category status")
TALLY_WORDS = _set("count num number n prior previous past history score rate")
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
    whole = are_whole(present) or cells.stored_as in "iu"
    if whole and not column.unit and _are_ids(words, present, place):
        return "id"
    is_code = words[-1:] == ["code"] and whole
    return "categorical" if cells.declared or is_code else "numeric"


def _named_as_id(words: list[str]) -> bool:
    if not words or {"has", "is", "per", "same"}.intersection(words):
        return False
    last = words[-2] if words[-1].isdigit() and len(words) > 1 else words[-1]
    leads = words[0] == "id" and not words[-1].isdigit()  # id_01 is as often a masked feature
    return last in ID_WORDS or leads or " ".join(words).endswith(ID_ENDINGS)


def _are_ids(words: list[str], values: np.ndarray, place: int) -> bool:
    """`values` are whole numbers."""
    if _named_as_id(words) or _count_rows(values, place):
        return True
    if not _named_as_serial(words) or values.min() < 0:
        return False
    rows, different = len(values), len(pd.unique(values))
    one_width = values.min() >= 1000 and values.max() < 10 * values.min()
    return different > max(0.8 * rows, 2) or (one_width and different > max(0.05 * rows, 20))


def _named_as_serial(words: list[str]) -> bool:
    match words:
        case [only]:
            return only in SERIAL_WORDS | SERIAL_NAMES
        case ["unnamed" | "index" | "level", *rest]:  # as pandas names an index
            return all(map(str.isdigit, rest))
    return bool(words) and words[-1] in SERIAL_WORDS


def _count_rows(values: np.ndarray, place: int) -> bool:
    rows, low = len(values), values.min()
    span = values.max() - low + 1
    if rows < 10 or low < 0 or span > 3 * rows or (low >= 1500 and low + span <= 2100):  # years
        return False
    steps = np.diff(values)
    if (low <= 1 or place == 0) and ((steps == 1).all() or (steps == -1).all()):
        return True
    if place or rows < 20:
        return False
    # A first column of row numbers that has since been shuffled, added to or filtered.
    different = len(pd.unique(values))
    return span == different >= 0.95 * rows or (rows >= 50 and bool((steps > 0).all()))


def _text_role(words: list[str], cells: Cells) -> str:
    if _named_as_id(words):
        return "id"
    different, rows = cells.written.sum(), cells.counts[cells.written].sum()
    if not different:
        return "categorical"
    sample = cells.words.drop_null().take(sample_rows(different, 200))
    length = pc.mean(pc.count_substring(sample, " ")).as_py() + 1
    prose = bool(PROSE_WORDS.intersection(words[-1:]))
    if different > max(rows / 2, 20) or different == rows >= 5:
        return "id" if length < 4 and not prose else "text"
    if different > 20 and (length >= 6 or prose):
        return "text"
    many = different > max(0.05 * rows, 20) or different == rows
    return "id" if many and words and words[-1] in SERIAL_WORDS - {"code"} else "categorical"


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
        ranks = _unnamed_answer(columns, free, cells)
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
    name, core = "".join(words), set(words) - KEY_FILLERS
    if core and core <= ALARM_WORDS:
        rank, most = 4, MOST_CLASSES
    elif name in KEY_NAMES:
        rank, most = 3, MOST_CLASSES
    elif core & ALARM_WORDS and not core & TALLY_WORDS:
        rank, most = 2, 2
    elif name in BINARY_KEY_NAMES or words[-1:] == ["label"]:
        rank, most = 1, 2
    else:
        return 0
    if column.kind == "text":
        return rank * (_class_count(cells) <= most)
    values = column.values(cells)[0]
    levels = pd.unique(values[~np.isnan(values)])
    few = len(levels) <= min(most, max(len(values) // 4, 2))
    return rank * (few and are_whole(levels))


def _class_count(cells: Cells) -> int:
    return pc.count_distinct(pc.utf8_lower(cells.words)).as_py()


def _unnamed_answer(
    columns: list[Column], free: list[Column], cells: dict[str, Cells]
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
    # What follows the answer may describe it rather than the row, so it is held out too.
    return {last.name: 2} | {column.name: 1 for column in free if column.name in after}
