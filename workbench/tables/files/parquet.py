"""A Parquet file, or a folder of them read as one table, here or in pieces on other machines."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from workbench.errors import WorkbenchError
from workbench.tables.files.arrow import block_rows, leaves, metered, value_sizes, without_counter
from workbench.tables.files.table_file import TableFile
from workbench.tables.frames import cell_text, from_arrow, unique_names
from workbench.tables.limits import check_decoded, check_shape
from workbench.tables.notes import Note, listed
from workbench.tables.options import folded

BLOCK_BYTES = 2**26


@dataclass(frozen=True)
class Piece:
    """Some row groups of one Parquet file."""

    path: Path
    groups: list[int]
    names: list[str]
    """What the file's columns are called in the whole table."""
    constants: dict[str, pa.Scalar]
    """The columns that come from folder names, such as `month=4`."""
    schema: pa.Schema
    rows: range
    """Their positions in the whole table."""
    notes: list[Note]
    """These are about the whole table."""

    def read(self) -> tuple[pd.DataFrame, pa.Table]:
        """Returns the cells, and the same cells with their Arrow types."""
        batches = metered(self.batches(), TableFile(self.path))
        table = pa.Table.from_batches(batches, self.schema)
        return from_arrow(table).set_axis(self.rows), table

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yields the rows with the columns and types of the whole table."""
        with _explained(self.path), self.path.open("rb") as stream:
            for batch in _batches(stream, TableFile(self.path), self.groups):
                own = dict(zip(self.names, batch.columns, strict=True))
                columns = [
                    _converted(own[field.name], field.type)
                    if field.name in own
                    else _converted(pa.repeat(self.constants[field.name], len(batch)), field.type)
                    if field.name in self.constants
                    else pa.nulls(len(batch), field.type)
                    for field in self.schema
                ]
                yield pa.record_batch(columns, schema=self.schema)


def read_parquet(source: TableFile) -> Iterator[pd.DataFrame]:
    with source.seekable() as stream:
        file = pq.ParquetFile(stream)
        schema = without_counter(file.schema_arrow.empty_table()).schema
        yield from _frames(_batches(stream, source), schema, file.metadata.num_rows, source)


def read_parquet_folder(source: TableFile) -> Iterator[pd.DataFrame]:
    assert isinstance(source.file, Path)
    if not any(source.file.rglob("*.par*q*")) and not any(source.file.rglob("*.pq")):
        raise WorkbenchError(f"{source.file} is a folder with no Parquet file in it.")
    pieces = parquet_pieces(source.file, 2**62)
    source.notes += pieces[0].notes
    batches = (batch for piece in pieces for batch in piece.batches())
    yield from _frames(batches, pieces[0].schema, pieces[-1].rows.stop, source)


def parquet_pieces(source: str | Path, size: int) -> list[Piece]:
    """Cuts a file or folder into one piece or more, of about `size` rows where row groups allow."""
    import pyarrow.dataset

    if not (root := Path(source).expanduser().resolve()).exists():
        raise WorkbenchError(f"There is no file or folder {source}.")
    with _explained(root):
        found = pyarrow.dataset.dataset(root, pa.schema([]), format="parquet").files
    if not (paths := sorted(map(Path, found), key=_natural_order)):
        raise WorkbenchError(f"{source} is a folder with no Parquet file in it.")
    schemas, group_sizes = [], []
    for path in paths:
        with _explained(path), pq.ParquetFile(path) as file:
            schemas.append(without_counter(file.schema_arrow.empty_table()).schema)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            group_sizes.append([group.num_rows for group in groups])
    constants, notes = _folder_columns(paths, root), list[Note]()
    names = _common_names(schemas)
    schema = _common_schema(paths, schemas, names, constants, notes)

    pieces, start, stop = [], 0, 0
    for path, sizes, own, values in zip(paths, group_sizes, names, constants, strict=True):
        piece = Piece(path, [], own, values, schema, range(0), notes)
        first = 0
        for end, rows in enumerate(sizes, 1):
            stop += rows
            if stop - start >= size or (stop > start and end == len(sizes)):
                pieces.append(replace(piece, groups=[*range(first, end)], rows=range(start, stop)))
                first, start = end, stop
    return pieces or [piece]


def _natural_order(path: Path) -> list[Any]:
    """Returns a sort key that puts part.2 before part.10."""
    runs = re.split(r"(\d+)", path.as_posix())
    return [[int(run) if place % 2 else run for place, run in enumerate(runs)], path]


def _folder_columns(paths: list[Path], root: Path) -> list[dict[str, pa.Scalar]]:
    """Returns each file's values from folder names. They are text unless all are plain integers."""
    folders = ([name.partition("=") for name in x.relative_to(root).parts[:-1]] for x in paths)
    found = [{unquote(key): unquote(value) for key, sign, value in own if sign} for own in folders]
    columns: list[dict[str, pa.Scalar]] = [{} for _ in paths]
    for name in dict.fromkeys(name for values in found for name in values):
        cells = [values.get(name) for values in found]
        cells = [None if cell == "__HIVE_DEFAULT_PARTITION__" else cell for cell in cells]
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", cell or "0") for cell in cells)
        typed = pa.array([cell or None for cell in cells], pa.string())
        for own, value in zip(columns, typed.cast("int64") if whole else typed, strict=True):
            own[name] = value
    return columns


def _common_names(schemas: list[pa.Schema]) -> list[list[str]]:
    """Gives `amount` and `Amount` the first spelling, unless some file has both."""
    names = [unique_names(schema.names, []) for schema in schemas]
    counts = (Counter(map(folded, own)) for own in set(map(tuple, names)))
    apart = {key for count in counts for key in count if count[key] > 1}
    first: dict[str, str] = {}
    return [
        [name if folded(name) in apart else first.setdefault(folded(name), name) for name in own]
        for own in names
    ]


def _common_schema(
    paths: list[Path],
    schemas: list[pa.Schema],
    names: list[list[str]],
    constants: list[dict[str, pa.Scalar]],
    notes: list[Note],
) -> pa.Schema:
    """Returns every column of any file, with a type that holds all of its values."""
    stored: dict[str, dict[Path, pa.Field]] = {}
    for path, schema, own in zip(paths, schemas, names, strict=True):
        for name, field in zip(own, schema, strict=True):
            stored.setdefault(name, {})[path] = field
    types = {}
    for name in dict.fromkeys([*stored, *constants[0]]):
        fields = stored.get(name, {})
        beside = [constants[0][name].type] if name in constants[0] else []
        types[name] = _common_type(fields, beside if len(fields) < len(paths) else [])
    if partial := [n for n in stored if len(stored[n]) < len(paths) and n not in constants[0]]:
        notes.append(Note(f"Some of the files lack {listed(partial)}, so their rows have gaps."))
    return pa.schema(types)


def _common_type(fields: dict[Path, pa.Field], others: list[pa.DataType]) -> pa.DataType:
    """Returns Arrow's wider type if it changes no value, and else text."""
    kinds = list(dict.fromkeys([*(field.type for field in fields.values()), *others]))
    if len(kinds) == 1:
        return kinds[0]
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds]
    try:
        schemas = [pa.schema({"": kind}) for kind in kinds]
        common = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        if pa.types.is_floating(common):
            if any(map(pa.types.is_decimal, kinds)):  # Arrow would round these without a word
                return pa.large_string()
            common = pa.float64()
        for path, field in fields.items():
            if field.type != common and not _is_text(common):
                with pq.ParquetFile(path) as file:
                    for batch in file.iter_batches(4096, columns=[field.name]):
                        batch[0].cast(common)  # it raises on a value that does not fit
    except pa.ArrowException:
        return pa.large_string()
    return pa.large_string() if _is_text(common) else common


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _converted(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    own = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if _is_text(kind) and not _is_text(own):
        return pa.array(
            [None if pd.isna(x) is True else cell_text(x) for x in cells.tolist()], kind
        )
    return cells if cells.type == kind else cells.cast(kind)


def _batches(stream: Any, source: TableFile, groups: list[int] | None = None) -> Iterator[Any]:
    """Yields batches that stay small, however long the values are that they repeat."""
    file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
    groups = [*range(file.num_row_groups)] if groups is None else groups
    unpacked = sum(file.metadata.row_group(group).total_byte_size for group in groups)
    check_decoded(unpacked, source.size)
    fitting = (_rows_that_fit(stream, file.metadata, group) for group in groups)
    for batch in file.iter_batches(min([block_rows(file.schema_arrow), *fitting]), groups):
        yield without_counter(batch)


def _rows_that_fit(stream: Any, metadata: Any, number: int) -> int:
    """Returns how many rows of a row group surely decode to about BLOCK_BYTES or less."""
    group, row_bytes = metadata.row_group(number), 1.0
    for chunk in map(group.column, range(group.num_columns)):
        longest = 8
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat the one before
            longest = min(chunk.total_uncompressed_size, 2**16)
        elif chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
            # One row that is read as a category brings the whole dictionary with it.
            path = [chunk.path_in_schema]
            file = pq.ParquetFile(
                stream, metadata=metadata, read_dictionary=path, pre_buffer=False, buffer_size=2**16
            )
            row = next(file.iter_batches(1, [number], path, use_threads=False), None)
            for leaf in leaves(row[0]) if row and row.num_columns else ():
                if pa.types.is_dictionary(leaf.type):
                    longest = int(value_sizes(leaf.dictionary).max(initial=longest))
        row_bytes += longest * chunk.num_values / max(group.num_rows, 1)
    return max(int(BLOCK_BYTES / row_bytes), 1)


def _frames(
    batches: Iterator[pa.RecordBatch], schema: pa.Schema, rows: int, source: TableFile
) -> Iterator[pd.DataFrame]:
    if source.size_limit:
        check_shape(rows, len(schema))
    if not rows:
        yield from_arrow(schema.empty_table())
    done = 0
    for batch in metered(batches, source):
        done += len(batch)
        source.share_read = done / max(rows, 1)
        yield from_arrow(batch)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise WorkbenchError(f"Cannot read {path} as Parquet: {cause}.") from error
