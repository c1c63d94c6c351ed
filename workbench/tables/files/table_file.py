"""A file on disk or in memory, perhaps compressed."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.limits import check_expansion, check_size
from workbench.tables.notes import Note, listed
from workbench.tables.options import FileOptions

CODECS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}
SIGNATURES = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh\d(1AY&SY|\x17rE8P)",
    ".xz": rb"\xfd7zXZ",
    ".zst": rb"\x28\xb5\x2f\xfd|[P-_]\*M\x18",
    ".zip": rb"PK(\x03\x04|\x05\x06)",
    ".xls": rb"\xd0\xcf\x11\xe0",
    ".parquet": rb"PAR1\x15",
    ".feather": rb"ARROW1\0",
}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
WORKBOOK_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}


class Upload(NamedTuple):
    """A file's name and its content."""

    name: str
    data: bytes

    def __repr__(self) -> str:
        return f"Upload({self.name!r}, {len(self.data):,} bytes)"


@dataclass
class TableFile:
    """A file to read, the options for it, and what its reader finds out."""

    file: Path | Upload
    options: FileOptions = field(default_factory=FileOptions)
    expected: Collection[str] = ()
    """The fitted table's columns, when these are new rows."""
    usual_sheet: str | None = None
    size_limit: int | None = None

    notes: list[Note] = field(default_factory=list)
    named: bool = True
    """False if the columns had no names and were numbered."""
    headers: dict[str, str] = field(default_factory=dict)
    """The header cell as the file has it, by column name, where tidying made the two differ."""
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    share_read: float = 0.0

    @property
    def size(self) -> int:
        if isinstance(self.file, Upload):
            return len(self.file.data)
        files = self.file.rglob("*") if self.file.is_dir() else [self.file]
        return sum(file.stat().st_size for file in files if file.is_file())

    @cached_property
    def compression(self) -> str | None:
        """The extension of the compression that the content has, whatever the file's name."""
        with self._stored() as stream:
            kind = _signature(stream.read(10))
            if kind == ".zip":
                names = zipfile.ZipFile(stream).namelist()
                is_arrays = len(names) > 1 or _suffix(self.file.name) == ".npz"
                is_arrays &= all(_suffix(name) == ".npy" for name in names)
                return None if is_arrays or WORKBOOK_MEMBERS.intersection(names) else kind
        return kind if kind in CODECS else None

    def format(self) -> str:
        """Returns the extension of the format under any compression. Content overrules the name."""
        name = self.file.name
        if self.compression == ".zip":
            with self._stored() as stream, zipfile.ZipFile(stream) as archive:
                name = _only_member(archive).filename
        named = _suffix(PurePath(name).stem if _suffix(name) in CODECS else name)
        with self.open() as stream:
            found = _signature(stream.read(10))
        if found == ".zip":
            return named if named == ".npz" else ".xlsx"
        # Banks and web shops save text under a workbook's name so that Excel opens it.
        return found or (".txt" if named in WORKBOOKS else named)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Opens the decompressed content. Reading it raises once it passes a limit."""
        with ExitStack() as stack:
            stream = stored = stack.enter_context(self._stored())
            if self.compression == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(stored))
                member = _only_member(archive)
                self.check(member.file_size)
                stream = stack.enter_context(archive.open(member))
            elif self.compression:
                stream = stack.enter_context(CODECS[self.compression](stored))
            else:
                self.check(self.size)
            yield io.BufferedReader(_Metered(stream, stored, self), 2**20)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Opens the decompressed content for a reader that jumps about in it."""
        with self.open() as content:
            stream = io.BytesIO(content.read()) if self.compression else self._stored()
        with stream:
            if _signature(stream.read(10)) == ".zip":  # as a workbook or an .npz is
                self.check(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
            stream.seek(0)
            yield stream

    def check(self, size: int, stored: int | None = None) -> None:
        check_expansion(size, self.size if stored is None else stored)
        if self.size_limit:
            check_size(size, self.size_limit)

    def _stored(self) -> IO[bytes]:
        return io.BytesIO(self.file.data) if isinstance(self.file, Upload) else self.file.open("rb")


class _Metered(io.RawIOBase):
    def __init__(self, stream: IO[bytes], stored: IO[bytes], source: TableFile) -> None:
        self._stream, self._stored, self._source = stream, stored, source
        self._size, self._count = max(source.size, 1), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        self._count += count
        self._source.share_read = self._stored.tell() / self._size
        self._source.check(self._count, self._stored.tell())
        return count


def _signature(start: bytes) -> str | None:
    return next((kind for kind, mark in SIGNATURES.items() if re.match(mark, start)), None)


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        names = listed(member.filename for member in members) or "no file"
        raise WorkbenchError(f"The archive holds {names}. Unpack it and give one table.")
    return members[0]
