"""A text file as blocks of whole lines in UTF-8."""

import codecs
import io
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, AnyStr

from workbench.errors import WorkbenchError
from workbench.tables.files.source import Source
from workbench.tables.limits import MAX_LINE
from workbench.tables.notes import Note

BLOCK = 2**24
SAMPLE = 2**20
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("ascii", "cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)
MEDIA = ("image/", "audio/", "video/", "application/pdf")


def find_encoding(source: Source) -> str:
    if asked := source.options.encoding:
        try:
            "".encode(asked)
        except LookupError:
            raise WorkbenchError(f"{asked!r} is not an encoding. Try utf-8 or cp1252.") from None
        return asked
    # A table's first accent may come after megabytes of digits, which say nothing.
    with source.open() as stream:
        start = stream.peek(SAMPLE)  # type: ignore[attr-defined]
        pieces = iter(lambda: stream.read(SAMPLE), b"")
        sample = next((piece for piece in pieces if not piece.isascii()), start)
    if sample.isascii() and b"\0" not in sample:  # nothing to tell; UTF-16 would have zero bytes
        return "utf-8"
    import chardet

    found = chardet.detect(sample, max_bytes=SAMPLE, include_encodings=ENCODINGS)
    if (encoding := found["encoding"]) is None:
        if (kind := found["mime_type"] or "").startswith(MEDIA):
            raise WorkbenchError(
                f"{source.file.name} is not a table: it holds {kind}. Give a file such as CSV,"
                " Excel or Parquet."
            )
        raise WorkbenchError(
            f"{source.file.name} does not look like text. Give it the extension of its format,"
            " or if it is text, give encoding= (--encoding)."
        )
    if not sample.isascii() and not encoding.lower().startswith("utf"):
        advice = "If letters look wrong, give encoding= (--encoding)."
        source.notes.append(Note(f"The text was decoded as {encoding}. {advice}"))
    return encoding


def utf8_blocks(source: Source, encoding: str) -> Generator[bytes, None, None]:
    with source.open() as stream:
        is_utf8 = codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig")
        if is_utf8 and b"\n" in stream.peek(SAMPLE):  # type: ignore[attr-defined]
            blocks = _whole_lines(stream)
        else:
            blocks = map(str.encode, _whole_lines(io.TextIOWrapper(stream, encoding)))
        for block in _read_ahead(blocks):
            block = block.removeprefix(codecs.BOM_UTF8)
            yield block if block.endswith(b"\n") else block + b"\n"


def lines_of(block: bytes) -> Iterator[str]:
    """With their line ends, of whatever kind."""
    return io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")


def _read_ahead(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The next block is read and decompressed while this one is parsed."""
    with ThreadPoolExecutor(1, "workbench-read") as reader:
        coming = reader.submit(next, blocks, b"")
        while block := coming.result():
            coming = reader.submit(next, blocks, b"")
            yield block


def _whole_lines(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    while block := stream.read(BLOCK):
        rest = stream.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            raise WorkbenchError(f"A line is longer than the limit of {MAX_LINE / 1e6:g} MB.")
        yield block + rest
