"""Scoring with Dask. Each task runs the code that scores locally, so the results are the same."""

import secrets
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.context import Context
from workbench.errors import WorkbenchError
from workbench.model.frozen import Model, joined
from workbench.model.output import write_table
from workbench.model.scoring import Report, Seen, batch_rows, score_rows
from workbench.progress import Progress, silent
from workbench.tables import Piece, Rows, Strays, Survey, parquet_pieces
from workbench.tables.frames import simplified
from workbench.tables.values.columns import Column, cells_for
from workbench.writing import partial_name

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60

Written = dict[int, tuple[str, Column]]
"""By place, the name and reading of each column that holds numbers or dates as text."""


def score_lazily(model: Model, frame: Any, keep: str) -> Any:
    """A Dask DataFrame of results. A missing column is refused now, not on a worker."""
    from dask import delayed

    meta = _score_partition(frame._meta, model, keep, None, None)
    shipped = delayed(model, name=f"model-{secrets.token_hex(8)}", traverse=False)
    survey = None
    if written := _written_columns(model, frame._meta):
        # Only these columns, or Dask would hold every partition until the survey is complete.
        parts = frame.iloc[:, list(written)].to_delayed()
        columns = delayed(written, traverse=False)
        survey = delayed(_added)([delayed(_survey)(columns, part) for part in parts])
    whole = None
    if model.context.memory is not None:
        needed = _history_columns(model, frame._meta)
        histories = [
            delayed(_partition_history)(part, shipped, survey)
            for part in frame.iloc[:, needed].to_delayed()
        ]
        whole = delayed(_with_history)(shipped, histories)
    return frame.map_partitions(_score_partition, shipped, keep, survey, whole, meta=meta)


def _score_partition(
    partition: pd.DataFrame, model: Model, keep: str, survey: Survey | None, whole: Context | None
) -> pd.DataFrame:
    rows = _read(model, _numbered(model, partition), survey)
    return score_rows(model, rows, keep, whole=whole)[0].set_axis(partition.index)


def _numbered(model: Model, partition: pd.DataFrame) -> pd.DataFrame:
    """Number the rows, since Dask's labels may repeat. Times in the index become a column."""
    index, time = partition.index, model.context.time[:1]
    if isinstance(index, pd.DatetimeIndex) and time and time[0] not in partition:
        partition = partition.assign(**{time[0]: index})
    return partition.reset_index(drop=True)


def _history_columns(model: Model, empty: pd.DataFrame) -> list[int]:
    """Return the places of the columns that reading a partition's history takes."""
    loaded = model.reading.load(empty)[0]
    needed = {*model.reading.scored_columns, *model.context.sources, *model.context.time}
    names = {name: column.name for name, column in model.reading.match(loaded).items()}
    return [at for at, name in enumerate(loaded.cells) if names.get(name, name) in needed]


def _partition_history(
    partition: pd.DataFrame, model: Model, survey: Survey | None
) -> pd.DataFrame:
    return model.context.history_of(_read(model, _numbered(model, partition), survey))


def _with_history(model: Model, histories: list[pd.DataFrame]) -> Context:
    return model.context.with_history(histories)


def _written_columns(model: Model, empty: Any) -> Written:
    """Return the columns whose reading only a survey of all the rows can settle."""
    loaded = model.reading.load(empty)[0]
    columns, names = model.reading.match(loaded), list(loaded.cells)
    surveyed = Survey.of(columns, cells_for(columns, loaded.cells))
    return {names.index(name): (name, columns[name]) for name in surveyed}


def _survey(written: Written, cells: pd.DataFrame) -> Survey:
    """Survey a part of the rows, whose `cells` have just the `written` columns."""
    columns = dict(written.values())
    return Survey.of(columns, cells_for(columns, simplified(cells.set_axis(columns, axis=1))))


def _added(surveys: list[Survey]) -> Survey:
    return sum(surveys, Survey())


def _read(model: Model, cells: pd.DataFrame, survey: Survey | None) -> Rows:
    whole = None if survey is None else lambda: survey
    return model.reading.apply(model.reading.load(cells)[0], whole=whole)


Outcome = tuple[pd.DataFrame | None, Seen]


def score_on_cluster(
    address: str, source: str | Path, report: Report, progress: Progress = silent
) -> Iterator[pd.DataFrame]:
    """The scored batches of a Parquet file or folder, in order."""
    for scored in _run(address, source, report, progress, _score_piece):
        assert scored is not None
        yield scored


def score_to_folder(
    address: str, source: str | Path, folder: Path, report: Report, progress: Progress = silent
) -> None:
    """The workers write the Parquet files, and `folder` appears once all have been written."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WorkbenchError(f"{folder} already holds something: name a new folder.")
    unfinished = partial_name(folder)
    try:
        unfinished.mkdir()
        deque(_run(address, source, report, progress, _write_piece, unfinished), maxlen=0)
        for left in unfinished.glob(".*"):  # by a worker that died
            left.unlink()
        unfinished.replace(folder)
    except OSError as error:
        raise WorkbenchError(f"Cannot write {folder}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _run(
    address: str,
    source: str | Path,
    report: Report,
    progress: Progress,
    task: Callable[..., Outcome],
    *arguments: object,
) -> Iterator[pd.DataFrame | None]:
    model, strays = report.model, Strays()
    pieces = parquet_pieces(source, batch_rows(model))
    written = _written_columns(model, pieces[0].schema.empty_table())  # names a missing column
    with _client(address) as client:
        # A task and not a scatter, so that the scheduler can send it again when a worker dies.
        shipped = client.submit(_unchanged, model, pure=False)
        client.wait_for_workers(1, _WORKER_SECONDS)
        survey = None
        if written:
            surveys = client.map(partial(_survey_piece, written), pieces, pure=False)
            survey = client.submit(_added, surveys, pure=False)
        whole = None
        if model.context.memory is not None:
            histories = [
                client.submit(_piece_history, shipped, x, survey, pure=False) for x in pieces
            ]
            whole = client.submit(_with_history, shipped, histories, pure=False)
        shared = survey, whole, *arguments
        waiting = (client.submit(task, shipped, x, *shared, pure=False) for x in pieces)
        running: deque[Any] = deque()
        for done in range(len(pieces)):
            ahead = 2 * sum(client.nthreads().values()) + 1
            running.extend(islice(waiting, max(ahead - len(running), 0)))
            scored, seen = running.popleft().result()
            strays.add(seen.strays)
            report.add(seen)
            progress((done + 1) / len(pieces), f"{report.tally.rows:,} rows")
            yield scored
    report.reading_notes += [*pieces[0].notes, *model.reading.stray_notes(strays)]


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


def _survey_piece(written: Written, piece: Piece) -> Survey:
    return _survey(written, piece.read()[0].iloc[:, list(written)])


def _piece_history(model: Model, piece: Piece, survey: Survey | None) -> pd.DataFrame:
    return model.context.history_of(_read(model, piece.read()[0], survey))


def _score_piece(
    model: Model, piece: Piece, survey: Survey | None, whole: Context | None
) -> Outcome:
    return score_rows(model, _read(model, piece.read()[0], survey), whole=whole)


def _write_piece(
    model: Model, piece: Piece, survey: Survey | None, whole: Context | None, folder: Path
) -> Outcome:
    """Score and write a piece, with the input's Arrow types so that all files have one schema."""
    cells, table = piece.read()
    results, seen = score_rows(model, _read(model, cells, survey), "none", whole=whole)
    cells = table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    write_table(joined(cells, results), folder / f"part-{piece.rows.start:012}.parquet")
    return None, seen


def _unchanged(model: Model) -> Model:
    return model
