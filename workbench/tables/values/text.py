"""Text cells, held in Arrow: tidying them, and the spellings of "missing"."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "<null>"}
    | {
        "\\n",
        "?",
        "-",
        "--",
        "---",
        "–",
        "—",
        ".",
        "..",
        "...",
        "missing",
        "(null)",
        "(blank)",
        "(empty)",
    }
)
MISSING_VALUES = MISSING | {"none", "nil", "n/d", "nd", "no data", "not available"}
"""Among numbers and dates. Among categories, "None" is an answer."""
PLAIN_GAPS = ("NA", "N/A", "?", "null", "NULL", "\\N")
GLANCE = 200


def as_text(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Any column as strings. Whole numbers have no ".0", however they were stored."""
    if cells.dtype.kind == "f":
        values = cells.to_numpy(float, na_value=np.nan)
        whole = (np.abs(values) < 2**63) & (values == np.rint(values))
        digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.large_string())
        return pc.if_else(whole, digits, pa.array(values, from_pandas=True).cast(digits.type))
    text = cells if isinstance(cells.dtype, pd.StringDtype) else cells.astype("str")
    return pa.array(text.array, pa.large_string())


def in_one_piece(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def utf8_of(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all cells end to end, not copied, and the edges of the cells among them."""
    _, offsets, data = text.buffers()
    edges = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1]
    return np.frombuffer(data, np.uint8)[edges[0] : edges[-1]], edges - edges[0]


def holds(text: pa.Array | pa.ChunkedArray, character: str) -> bool:
    """Whether any cell holds an ASCII character. Much quicker than a search in each cell."""
    pieces = text.chunks if isinstance(text, pa.ChunkedArray) else [text]
    return any((utf8_of(piece)[0] == ord(character)).any() for piece in pieces if len(piece))


def cast_plainly(text: pa.Array, kind: pa.DataType) -> np.ndarray | None:
    """The fast path: the values, if every cell is a gap or is written as programs write it."""
    gaps = pa.array(PLAIN_GAPS, text.type)

    def cast(cells: pa.Array) -> np.ndarray:
        try:
            cells[:GLANCE].cast(kind)  # Arrow is slow to give up on a long column of words
            return cells.cast(kind).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return (
                pc.if_else(pc.is_in(cells, gaps), None, cells)
                .cast(kind)
                .to_numpy(zero_copy_only=False)
            )

    try:
        cast(text[:GLANCE])
        return cast(text)
    except pa.ArrowInvalid:
        return None


def distinct(text: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The different strings, and each cell's place among them (-1 for a gap)."""
    encoded = in_one_piece(text.dictionary_encode())
    return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()


def is_ascii(text: pa.Array) -> bool:
    return pc.all(pc.string_is_ascii(text), min_count=0).as_py()


def letters(text: pa.Array) -> str:
    """For a pattern's brackets. With all of Unicode's, it is a hundred times slower to compile."""
    return "A-Za-z" if is_ascii(text) else r"\pL"


def tidy(text: pa.Array, form: str = "NFKC") -> pa.Array:
    """Without stray spaces, and in one Unicode form: NFKC also undoes full-width characters."""
    if not is_ascii(text):
        normal = [cell and unicodedata.normalize(form, cell) for cell in text.to_pylist()]  # type: ignore[arg-type]
        text = pa.array(normal, text.type)
    return pc.utf8_trim(text, " \t\r\n\0\x1a\xa0\u200b\u3000\ufeff")


def is_among(text: pa.Array, words: frozenset[str]) -> np.ndarray:
    return to_mask(pc.is_in(pc.utf8_lower(text), pa.array(list(words), text.type)))


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return to_mask(pc.match_substring_regex(text, pattern))


def to_mask(flags: pa.Array) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def to_floats(text: pa.Array) -> np.ndarray:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def only(text: pa.Array, kept: np.ndarray) -> pa.Array:
    """The same cells, with a gap wherever `kept` is false."""
    return pc.if_else(pa.array(kept), text, None)
