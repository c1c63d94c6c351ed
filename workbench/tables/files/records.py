"""Text formats that name their own fields: JSON Lines, JSON and ARFF."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.tables.files.decoding import find_encoding, lines_of, utf8_blocks
from workbench.tables.files.delimited import read_delimited
from workbench.tables.files.table_file import TableFile
from workbench.tables.frames import unique_names
from workbench.tables.limits import check_shape
from workbench.tables.notes import quoted

BLOCK_CELLS = 500_000
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ARFF_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
ARFF_FIELD = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})\s*|[^,]*)")


def read_json_lines(source: TableFile) -> Iterator[pd.DataFrame]:
    encoding = find_encoding(source)

    def records() -> Iterator[dict[str, Any]]:
        for number, line in _lines(source, encoding):
            yield _flat(_loads(line, f"Line {number:,}"))

    names: dict[str, Any] = {}
    for record in records():  # a field may first appear on the last line
        names |= record
        check_shape(0, len(names))
    yield from _blocks(records(), list(names))


def read_json(source: TableFile) -> Iterator[pd.DataFrame]:
    text = b"".join(utf8_blocks(source, find_encoding(source))).decode()
    if re.match(r"\s*\{.*\}\s*\n\s*\{", text):
        yield from read_json_lines(source)
        return
    records = _loads(text, source.file.name)
    if not isinstance(records, list):
        raise WorkbenchError(f"{source.file.name} must hold a list of records, or one to a line.")
    records = list(map(_flat, records))
    names = list(dict.fromkeys(name for record in records for name in record))
    check_shape(len(records), len(names))
    yield pd.DataFrame(records, columns=names, dtype=object)


def read_dat(source: TableFile) -> Iterator[pd.DataFrame]:
    """Reads ARFF, which the KEEL collection ships under this extension, or else delimited text."""
    with source.open() as stream:
        is_arff = stream.read(9).lower() == b"@relation"
    return (read_arff if is_arff else read_delimited)(source)


def read_arff(source: TableFile) -> Iterator[pd.DataFrame]:
    lines = (item for item in _lines(source, find_encoding(source)) if item[1][0] != "%")
    names, omitted, nominal = [], [], []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if declared := ARFF_ATTRIBUTE.match(line):
            name, kind = declared.groups()
            names.append(_unquoted(name) or "")
            nominal.append(kind.startswith("{"))
            omitted.append(_unquoted(ARFF_FIELD.findall(kind[1:-1])[0]) if nominal[-1] else "0")
    if not names:
        raise WorkbenchError(f"{source.file.name} declares no @attribute, so it is not ARFF.")
    check_shape(0, len(names))
    names = unique_names(names, source.notes)
    types = {name: "category" if flag else "str" for name, flag in zip(names, nominal, strict=True)}
    rows = (_arff_row(number, line, omitted) for number, line in lines)
    for block in _blocks(rows, names):
        yield block.astype("str").astype(types)


def _lines(source: TableFile, encoding: str) -> Iterator[tuple[int, str]]:
    """Returns the lines that are not blank, with their numbers."""
    lines = chain.from_iterable(map(lines_of, utf8_blocks(source, encoding)))
    return ((number, line) for number, line in enumerate(map(str.strip, lines), 1) if line)


def _blocks(rows: Iterator[Any], names: list[str]) -> Iterator[pd.DataFrame]:
    size = BLOCK_CELLS // max(len(names), 1)
    yield pd.DataFrame(list(islice(rows, size)), columns=names, dtype=object)
    while block := list(islice(rows, size)):
        yield pd.DataFrame(block, columns=names, dtype=object)


def _loads(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"{place} is not valid JSON: {error}.") from None


def _flat(record: Any, prefix: str = "") -> dict[str, Any]:
    """Names nested fields as in "card.country". pandas' json_normalize would round long ids."""
    if not isinstance(record, dict):
        raise WorkbenchError(f"Each JSON record must be an object, unlike {quoted(str(record))}.")
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            is_list = isinstance(value, list)
            flat[prefix + name] = json.dumps(value, ensure_ascii=False) if is_list else value
    return flat


def _arff_row(number: int, line: str, omitted: list[str | None]) -> list[str | None]:
    if line.startswith("{"):
        row = omitted.copy()
        for field in filter(None, ARFF_FIELD.findall(line[1:-1].strip())):
            place, value = field.split(maxsplit=1)
            row[int(place)] = _unquoted(value)
        return row
    fields = ARFF_FIELD.findall(line)
    if len(fields) < len(omitted) or any(fields[len(omitted) :]):
        raise WorkbenchError(
            f"Line {number:,} has {len(fields)} values for {len(omitted)} attributes."
        )
    return list(map(_unquoted, fields[: len(omitted)]))


def _unquoted(field: str) -> str | None:
    field = field.strip()
    if field.startswith(("'", '"')):
        return re.sub(r"\\(['\"\\%])", r"\1", field[1:-1])
    return None if field == "?" else field
