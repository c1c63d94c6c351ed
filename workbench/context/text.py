"""The text family: the rarity of a text's template and words, its length and its characters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.context.derived import Derived, Inputs, Row, looked_up, number, rarity, with_role
from workbench.features import Surprise
from workbench.tables.keys import value_hashes
from workbench.tables.notes import counted

_MOST_COLUMNS = 3
_MOST_ROWS_LEARNT = 100_000
_MOST_ONE_OFFS = 0.2
"""Texts follow templates if no more than this share of the rows have one of their own."""
_TROUBLE = (
    r"(?i)\b(abort|cannot|corrupt|crash|denied|error|exception|fail|fatal|invalid|panic|refused"
    r"|timed out|timeout|unable|unreachable)"
)
# By name: the pattern that is counted, what one match is called, and how much many matter.
COUNTS = {
    "length": (r"(?s).", "character", 0.8),
    "digits": (r"\d", "digit", 1.0),
    "capitals": (r"\p{Lu}", "capital", 0.7),
    "words of trouble": (_TROUBLE, "word of trouble", 1.5),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class TextColumn(Derived):
    """A measure of a text, which is taken once for each distinct one."""

    family = "text"

    def measure(self, texts: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def derive(self, inputs: Inputs) -> dict[str, Any]:
        codes, texts = _distinct(inputs.frame[self.sources[0]])
        return {self.name: np.append(self.measure(texts), np.nan)[codes]}


@dataclass(frozen=True, eq=False, kw_only=True)
class TextCount(TextColumn):
    """How often something occurs in the text."""

    counts: str
    weight: float

    @property
    def meaning(self) -> str:
        return f"the {self.counts} of {self.sources[0]}, as a count"

    def measure(self, texts: pd.Series) -> np.ndarray:
        return texts.str.count(COUNTS[self.counts][0]).to_numpy(float)

    def surprise(self, values: np.ndarray) -> Surprise:
        if self.counts == "words of trouble":
            # Like a fault in a cell, one is as surprising as it is rare. More add little.
            share = max(np.mean(values > 0), 1 / len(values))
            return Surprise(0.0, 0.0, self.weight * float(rarity(share)) / np.log(11), offset=0.1)
        return Surprise.fit(values, self.weight / 2, self.weight, offset=10.0, least=0.1)

    def sentence(self, row: Row) -> str:
        noun = COUNTS[self.counts][1]
        plural = noun.replace(" of", "s of") if " of" in noun else ""
        return f"{self.sources[0]} has {counted(int(row[self.name]), noun, plural)}"


@dataclass(frozen=True, eq=False, kw_only=True)
class TemplateRarity(TextColumn):
    """The fitted rows for each one that reads the same, apart from its numbers."""

    known: np.ndarray
    counts: np.ndarray
    rows: int

    @property
    def meaning(self) -> str:
        return f"one row in this many has the template of this {self.sources[0]}"

    def measure(self, texts: pd.Series) -> np.ndarray:
        return self.rows / looked_up(self.known, self.counts, value_hashes(_templates(texts)), 1)

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise.fit(values, 0.3, 1.0, offset=0.0, least=0.5)

    def sentence(self, row: Row) -> str:
        return f"1 row in {row[self.name]:,.0f} has a {self.sources[0]} like this"


@dataclass(frozen=True, eq=False, kw_only=True)
class WordRarity(TemplateRarity):
    """The fitted texts for each one that has a word of this text: the geometric mean."""

    @property
    def meaning(self) -> str:
        return f"one row in this many has a typical word of this {self.sources[0]}"

    def measure(self, texts: pd.Series) -> np.ndarray:
        words = _words(texts)
        counts = looked_up(self.known, self.counts, value_hashes(words), 1)
        owners = words.index.to_numpy(np.int64)
        totals = np.bincount(owners, np.log(self.rows / counts), len(texts))
        # A few typical words are counted in, so that one rare word makes no rare text.
        typical = np.average(np.log(self.rows / self.counts), weights=self.counts)
        return np.exp((totals + 3 * typical) / (np.bincount(owners, minlength=len(texts)) + 3))

    def surprise(self, values: np.ndarray) -> Surprise:
        return Surprise.fit(values, 0.3, 0.8, offset=0.0, least=0.2)

    def sentence(self, row: Row) -> str:
        share = f"1 row in {number(round(row[self.name]))}"
        return f"the words of {self.sources[0]} are typically in {share}"


def find_texts(inputs: Inputs, roles: dict[str, str]) -> Iterator[Derived]:
    """Yield the measures of each column of free text."""
    for column in with_role(roles, "text")[:_MOST_COLUMNS]:
        cells = inputs.frame[column].iloc[:: 1 + len(inputs.frame) // _MOST_ROWS_LEARNT]
        codes, texts = _distinct(cells)
        if len(texts) < 2:
            continue
        copies = pd.Series(np.bincount(codes[codes >= 0]))
        shared: dict[str, Any] = {"sources": [column], "rows": int(copies.sum())}
        templates = _repeated(_templates(texts), copies)
        has_templates = templates["counts"].sum() >= (1 - _MOST_ONE_OFFS) * copies.sum()
        is_log = has_templates and len(texts) >= 2 * len(templates["known"])
        if has_templates:
            yield TemplateRarity(name=f"{column} template rarity", **shared, **templates)
        if len((words := _repeated(_words(texts), copies))["known"]):
            yield WordRarity(name=f"{column} word rarity", **shared, **words)
        for counts, (pattern, _, weight) in COUNTS.items():
            is_trouble = pattern == _TROUBLE
            # A template fixes the length and the characters, so they would add nothing to it.
            if (is_log if is_trouble else not has_templates) and texts.str.count(pattern).any():
                name = f"{column} {counts}"
                yield TextCount(name=name, sources=[column], counts=counts, weight=weight)


def _distinct(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    codes, texts = pd.factorize(cells)
    return codes, pd.Series(texts.astype("str"), dtype="str")


def _templates(texts: pd.Series) -> pd.Series:
    """Return the texts with "#" for each run of words that hold a digit or are a path."""
    return texts.str.replace(r"(?:\S*[\d/]\S*\s*)+", "# ", regex=True)


def _words(texts: pd.Series) -> pd.Series:
    """Return the distinct words of each text, indexed by the text's place."""
    words = _templates(texts).str.lower().str.replace(r"[^\p{L}\p{M}]+", " ", regex=True)
    words = words.str.split().explode().dropna().astype("str")
    return words[~pd.MultiIndex.from_arrays([words.index, words]).duplicated()]


def _repeated(parts: pd.Series, copies: pd.Series) -> dict[str, Any]:
    """Count the rows that have each part, and keep the parts that are in more than one."""
    counts = copies[parts.index].groupby(value_hashes(parts)).sum()
    counts = counts[counts > 1]
    return {"known": counts.index.to_numpy(np.uint64), "counts": counts.to_numpy()}
