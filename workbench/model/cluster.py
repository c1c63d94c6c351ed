"""Scoring with Dask. Each task runs the code that scores locally, so the results are the same."""

import secrets
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.model.frozen import Model, joined
from workbench.model.output import write_table
from workbench.model.scoring import Report, Seen, batch_rows, score_rows
from workbench.progress import Progress, silent
from workbench.tables import Piece, Strays, parquet_pieces
from workbench.writing import partial_name

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


def score_lazily(model: Model, frame: Any, keep: str) -> Any:
    """A Dask DataFrame of results. A missing column is refused now, not on a worker."""
    from dask import delayed

    meta = _score_partition(frame._meta, model, keep)
    shipped = delayed(model, name=f"model-{secrets.token_hex(8)}", traverse=False)
    return frame.map_partitions(_score_partition, shipped, keep, meta=meta)


def _score_partition(partition: pd.DataFrame, model: Model, keep: str) -> pd.DataFrame:
    rows = model.reading.read(partition.reset_index(drop=True))
    return score_rows(model, rows, keep)[0].set_axis(partition.index)


Outcome = tuple[pd.DataFrame | None, Seen]


def score_on_cluster(
    address: str, source: str | Path, report: Report, *, typed: bool, progress: Progress = silent
) -> Iterator[pd.DataFrame]:
    """The scored batches of a Parquet file or folder, in order."""
    for scored in _run(address, source, report, progress, _score_piece, typed):
        assert scored is not None
        yield scored


def score_to_folder(
    address: str, source: str | Path, folder: Path, report: Report, progress: Progress = silent
) -> None:
    """The workers write the Parquet files, and `folder` appears once all have been written."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WorkbenchError(f"{folder} already holds something: name a new folder.")
    partial = partial_name(folder)
    try:
        partial.mkdir()
        deque(_run(address, source, report, progress, _write_piece, partial), maxlen=0)
        for left in partial.glob(".*"):  # by a worker that died
            left.unlink()
        partial.replace(folder)
    except OSError as error:
        raise WorkbenchError(f"Cannot write {folder}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _run(
    address: str,
    source: str | Path,
    report: Report,
    progress: Progress,
    task: Callable[[Model, Piece, Any], Outcome],
    argument: object,
) -> Iterator[pd.DataFrame | None]:
    model, strays = report.model, Strays()
    pieces = parquet_pieces(source, batch_rows(model))
    model.reading.read(pieces[0].schema.empty_table())  # names a missing column
    with _client(address) as client:
        # A task and not a scatter, so that the scheduler can send it again when a worker dies.
        shipped = client.submit(_unchanged, model, pure=False)
        client.wait_for_workers(1, _WORKER_SECONDS)
        waiting = (client.submit(task, shipped, each, argument, pure=False) for each in pieces)
        running: deque[Any] = deque()
        for done in range(len(pieces)):
            ahead = 2 * sum(client.nthreads().values()) + 1
            running.extend(islice(waiting, max(ahead - len(running), 0)))
            scored, seen = running.popleft().result()
            strays.add(seen.strays)
            report.add(seen)
            progress((done + 1) / len(pieces), f"{report.tally.rows:,} rows")
            yield scored
    report.reading_notes += model.reading.stray_notes(strays)


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise WorkbenchError("A cluster needs Dask: install anomaly-workbench[dask].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise WorkbenchError(f"No Dask scheduler answers at {address}.") from error
    with client:
        try:
            yield client
        except (KilledWorker, FutureCancelledError, TimeoutError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise WorkbenchError(f"The cluster at {address} could not finish: {cause}") from error


def _score_piece(model: Model, piece: Piece, typed: bool) -> Outcome:
    return score_rows(model, model.reading.read(piece.read()[0]), typed=typed)


def _write_piece(model: Model, piece: Piece, folder: Path) -> Outcome:
    """The input's columns go out with their own Arrow types, so that all files have one schema."""
    cells, table = piece.read()
    results, seen = score_rows(model, model.reading.read(cells), "none")
    cells = table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    write_table(joined(cells, results), folder / f"part-{piece.rows.start:012}.parquet")
    return None, seen


def _unchanged(model: Model) -> Model:
    return model
