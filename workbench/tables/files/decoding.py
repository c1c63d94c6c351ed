"""A text file as blocks of whole lines in UTF-8."""

import codecs
import io
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tables.files.table_file import TableFile
from workbench.tables.limits import MAX_LINE
from workbench.tables.notes import Note

BLOCK = 2**24
SAMPLE = 2**20
ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("ascii", "cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)


def find_encoding(source: TableFile) -> str:
    if asked := source.options.encoding:
        try:
            "".encode(asked)
        except LookupError:
            raise WorkbenchError(f"{asked!r} is not an encoding. Try utf-8 or cp1252.") from None
        return asked
    import chardet

    # Plain ASCII says nothing, and a table's first accent may come after megabytes of it.
    with source.open() as stream:
        pieces = iter(lambda: stream.read(SAMPLE), b"")
        sample = next((piece for piece in pieces if b"\0" in piece or not piece.isascii()), b"")
    found = chardet.detect(sample, max_bytes=SAMPLE, include_encodings=ENCODINGS)
    if (encoding := found["encoding"]) is None:
        raise WorkbenchError(
            f"{source.file.name} does not look like text: it holds {found['mime_type']}. Give a"
            " table such as CSV, Excel or Parquet, or if it is text, give encoding= (--encoding)."
        )
    if not sample.isascii() and not encoding.lower().startswith("utf"):
        advice = "If letters look wrong, give encoding= (--encoding)."
        source.notes.append(Note(f"The text was decoded as {encoding}. {advice}"))
    return encoding


def utf8_blocks(source: TableFile, encoding: str) -> Generator[bytes, None, None]:
    """Yields blocks of whole lines. The next one is read while the caller parses this one."""
    with source.open() as stream, ThreadPoolExecutor(1, "workbench-read") as reader:
        utf8 = pa.transcoding_input_stream(pa.input_stream(stream), encoding, "utf-8")
        blocks = _whole_lines(io.BufferedReader(utf8))
        coming = reader.submit(next, blocks, b"")
        while block := coming.result():
            coming = reader.submit(next, blocks, b"")
            block = block.removeprefix(codecs.BOM_UTF8)
            yield block if block.endswith(b"\n") else block + b"\n"


def _whole_lines(stream: IO[bytes]) -> Iterator[bytes]:
    begun = b""
    while len(block := stream.read(BLOCK)) == BLOCK:
        if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            yield begun + memoryview(block)[:end]
            begun = b""
        if len(begun := begun + block[end:]) > MAX_LINE:
            raise WorkbenchError(f"A line is longer than the limit of {MAX_LINE / 1e6:g} MB.")
    yield begun + block


def lines_of(block: bytes) -> Iterator[str]:
    """Returns the lines with their line ends, of whatever kind."""
    return io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")
