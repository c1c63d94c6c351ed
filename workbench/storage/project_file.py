"""A project as one SQLite database."""

import hashlib
import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.serialised import Serialised
from workbench.storage.codec import decode, encode
from workbench.storage.migrations import upgraded

FORMAT = 3
SUFFIX = ".workbench"
LABELS = "labels"

_APPLICATION = int.from_bytes(b"AnWb")
_PIECE_BYTES = 1 << 24
_WAIT_SECONDS = 30.0
_SCHEMA = (
    "CREATE TABLE revision (token TEXT NOT NULL)",
    "CREATE TABLE parts (name TEXT PRIMARY KEY, json TEXT NOT NULL, digest TEXT NOT NULL)",
    "CREATE TABLE blobs (digest TEXT, piece INTEGER, bytes BLOB, PRIMARY KEY (digest, piece))",
    "CREATE TABLE uses (part TEXT, digest TEXT, PRIMARY KEY (part, digest))",
    "CREATE TABLE labels (place INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE, "
    "anomalous INTEGER, kind TEXT, note TEXT, source TEXT, author TEXT, time TEXT)",
)
_LABEL_TEXT = ["kind", "note", "source", "author"]
_LABEL_COLUMNS = ["key", "anomalous", *_LABEL_TEXT, "time"]


class DamagedProjectError(WorkbenchError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} is damaged or cut short ({cause}): restore a copy, or move it away."
        )


class NotAProjectError(WorkbenchError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is not a project file: `workbench detect FILE --save PROJECT` makes one."
        )


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Report errors from stored data of an unexpected shape as a damaged project."""
    try:
        yield
    except WorkbenchError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise DamagedProjectError(path, f"{type(error).__name__} in its contents") from error


def is_project(source: object) -> bool:
    """Whether `source` names a project file rather than a table."""
    if not isinstance(source, str | Path):
        return False
    path = Path(source).expanduser()
    if path.suffix == SUFFIX:
        return True
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        with suppress(sqlite3.Error), closing(_connect(path)) as db:
            return db.execute("PRAGMA application_id").fetchone() == (_APPLICATION,)
    return False


class ProjectFile:
    """Named parts of plain data, and the labels. Use it inside `reading` or `writing`.

    Arrays are stored under their SHA-256, which finds damage and lets frozen versions share them.
    """

    def __init__(self, path: Path, *, create: bool = False, shown: Path | None = None) -> None:
        self.path, self._shown = path, shown or path
        self._turn = threading.RLock()
        if not path.is_file():
            raise WorkbenchError(f"There is no project file {path}.")
        with self._explained("open"):
            self._db = _connect(path)
            try:
                self._create() if create else self._check()
            except BaseException:
                self._db.close()
                raise

    def close(self) -> None:
        with self._turn:
            self._db.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Open a transaction that sees one state of the file, even while another process writes."""
        with self._explained("read"), self._transaction("BEGIN"), damage_reported(self.path):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Open a transaction that is either on the disk when the block ends, or undone."""
        with self._explained("save to"), self._transaction("BEGIN IMMEDIATE"):
            if self._format < FORMAT:
                self.put({name: self.get(name) for name in self.names()})
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
            yield

    @property
    def _format(self) -> int:
        return self._db.execute("PRAGMA user_version").fetchone()[0]

    @property
    def revision(self) -> str:
        """A token that changes with every edit."""
        return self._db.execute("SELECT token FROM revision").fetchone()[0]

    def revise(self) -> str:
        self._db.execute("UPDATE revision SET token = ?", [token := secrets.token_hex(16)])
        return token

    def names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM parts ORDER BY rowid")]

    def get(self, name: str) -> Serialised:
        """Return a part, upgraded to the present format."""
        if name == LABELS:
            return {"records": self._labels()}
        return upgraded(self._stored(name), self._format, lambda: self._stored("table"))

    def source(self) -> tuple[str, Path | None]:
        """Return the table's name, and its path if that is known. No cell is loaded."""
        table = json.loads(self._text("table"))
        path = table["file"].get("path")  # format 1 has none
        return table["name"], Path(path) if path else None

    def _stored(self, name: str) -> Serialised:
        return decode(self._text(name), self._fetch)

    def _text(self, name: str) -> str:
        row = self._db.execute("SELECT json, digest FROM parts WHERE name = ?", [name]).fetchone()
        if row is None or _digest(str(row[0]).encode()) != row[1]:
            raise DamagedProjectError(self.path, f"its {name} cannot be read")
        return row[0]

    def put(self, parts: Mapping[str, Serialised | None]) -> None:
        """Store each part, or with None delete it. Labels take their "records" or a change."""
        dropped = False
        for name, serialised in parts.items():
            if name == LABELS and serialised is not None:
                self._put_labels(serialised)
                continue
            dropped |= self._db.execute("DELETE FROM uses WHERE part = ?", [name]).rowcount > 0
            self._db.execute("DELETE FROM parts WHERE name = ?", [name])
            if serialised is not None:
                self._put(name, serialised)
        if dropped:
            self._db.execute("DELETE FROM blobs WHERE digest NOT IN (SELECT digest FROM uses)")

    def _put(self, name: str, serialised: Serialised) -> None:
        def keep(data: bytes) -> str:
            digest, view = _digest(data), memoryview(data)
            self._db.execute("INSERT OR IGNORE INTO uses VALUES (?, ?)", [name, digest])
            if not self._db.execute("SELECT 1 FROM blobs WHERE digest = ?", [digest]).fetchone():
                starts = enumerate(range(0, len(data), _PIECE_BYTES))
                pieces = ((digest, piece, view[at : at + _PIECE_BYTES]) for piece, at in starts)
                self._db.executemany("INSERT INTO blobs VALUES (?, ?, ?)", pieces)
            return digest

        text = encode(serialised, keep)
        self._db.execute("INSERT INTO parts VALUES (?, ?, ?)", [name, text, _digest(text.encode())])

    def _fetch(self, digest: str) -> bytes:
        query = "SELECT bytes FROM blobs WHERE digest = ? ORDER BY piece"
        data = b"".join(piece for (piece,) in self._db.execute(query, [digest]))
        if _digest(data) != digest:
            raise DamagedProjectError(self.path, "an array fails its checksum")
        return data

    def _put_labels(self, serialised: Serialised) -> None:
        if "records" in serialised:
            self._db.execute("DELETE FROM labels")
        else:
            removed = zip(serialised["removed"].view(np.int64).tolist())
            self._db.executemany("DELETE FROM labels WHERE key = ?", removed)
        added = serialised["records" if "records" in serialised else "added"]
        columns = (
            added["key"].to_numpy(np.uint64).view(np.int64),  # SQLite's integers are signed
            *(added[name] for name in ("anomalous", *_LABEL_TEXT)),
            np.datetime_as_string(added["time"].to_numpy("datetime64[us]")),
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        self._db.executemany("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _labels(self) -> pd.DataFrame:
        rows = self._db.execute("SELECT * FROM labels ORDER BY place").fetchall()
        frame = pd.DataFrame(rows, columns=["place", *_LABEL_COLUMNS], dtype=object)
        return frame[_LABEL_COLUMNS].assign(
            key=frame["key"].to_numpy(np.int64).view(np.uint64),
            anomalous=frame["anomalous"].to_numpy(bool),
            time=frame["time"].to_numpy().astype("datetime64[us]"),
        )

    def _create(self) -> None:
        # The file is renamed into place when it is whole, so it needs no journal on disk.
        self._db.executescript(
            "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; "
            f"PRAGMA application_id = {_APPLICATION}; "
            f"PRAGMA user_version = {FORMAT}; {'; '.join(_SCHEMA)}; "
            "INSERT INTO revision VALUES ('')"
        )

    def _check(self) -> None:
        # The rollback journal, unlike a write-ahead log, leaves all that is committed in one file.
        self._db.executescript("PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA")
        with self.reading():
            schema = self._db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL").fetchall()
            application, format, pages, page_bytes = (
                self._db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "page_count", "page_size")
            )
            if application != _APPLICATION:
                raise NotAProjectError(self.path)
            if format > FORMAT:
                raise WorkbenchError(
                    f"{self.path} was saved by a newer release (format {format}; this one reads "
                    f"up to {FORMAT}): upgrade anomaly-workbench."
                )
            if {sql for (sql,) in schema} != set(_SCHEMA):
                raise DamagedProjectError(self.path, "its tables have been changed")
            if self.path.stat().st_size < pages * page_bytes:
                raise DamagedProjectError(self.path, "its end is missing")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._turn, self._db:
            self._db.execute(begin)
            yield

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeEncodeError) as error:
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_NOTADB:
                raise NotAProjectError(self._shown) from error
            if type(error) is sqlite3.DatabaseError:
                raise DamagedProjectError(self._shown, error) from error
            raise WorkbenchError(f"Cannot {verb} {self._shown}: {error}.") from error


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _connect(path: Path) -> sqlite3.Connection:
    """Open a project. Only SQLite may do so: closing any other handle would drop its locks."""
    address = f"{path.resolve().as_uri()}?mode=rw"
    return sqlite3.connect(
        address, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
