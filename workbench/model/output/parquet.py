"""Parquet with one schema, whatever the batches' own types."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import pandas as pd
import pyarrow as pa

from workbench.model.output.cells import TEXT, record_batch, written


def write_parquet(frames: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    """The batches wait on disk, since a late one may show that a column needs a wider type."""
    import pyarrow.parquet as pq

    beside = Path(name).parent if isinstance(name := getattr(file, "name", None), str) else None
    with TemporaryFile(dir=beside) as spool:
        schemas, options = [], pa.ipc.IpcWriteOptions(compression="lz4")
        for batch in map(record_batch, frames):
            schemas.append(batch.schema)
            with pa.ipc.new_stream(spool, batch.schema, options=options) as stream:
                stream.write_batch(batch)
        schema = pa.schema(map(_widest, zip(*schemas, strict=True)))
        spool.seek(0)
        with pq.ParquetWriter(file, schema) as writer:
            for _ in schemas:
                columns = zip(pa.ipc.open_stream(spool).read_all(), schema.types, strict=True)
                cast = [written(x) if to == TEXT else x.cast(to, False) for x, to in columns]
                writer.write_table(pa.table(cast, schema=schema))


def _widest(fields: tuple[pa.Field, ...]) -> pa.Field:
    try:
        schemas = [pa.schema([field]) for field in fields]
        return pa.unify_schemas(schemas, promote_options="permissive")[0]
    except pa.ArrowException:
        return fields[0].with_type(TEXT)
