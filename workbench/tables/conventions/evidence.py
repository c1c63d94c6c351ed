"""What the cells of one column say about the convention that they are written in."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from workbench.tables.values.columns import Column

SAMPLE_CELLS = 20_000

# A few impossible cells are typing errors, the very thing that people come here to find.
_STRAY_SHARE, _SHORT_COLUMN = 0.02, 10


class Choice(NamedTuple):
    """One convention, as users are offered it."""

    title: str
    options: dict[str, Any]
    flag: str


@dataclass(frozen=True)
class Evidence(ABC):
    """The evidence of two runs of rows adds up, so a file of any size can be surveyed."""

    CHOICES: ClassVar[dict[str, Choice]]

    counts: Counter[str]
    """Under "dependent", the cells whose value depends on the convention; under each convention,
    how many of them it can read."""
    sample: tuple[str, ...] = ()
    """The first cells that cannot be read until the convention is known."""

    def __add__(self, later: Self) -> Self:
        return type(self)(self.counts + later.counts, (self.sample + later.sample)[:SAMPLE_CELLS])

    def support(self, convention: str) -> int:
        """How many cells speak for a convention."""
        return self.counts[convention]

    @cached_property
    def fitting_best(self) -> list[str]:
        """The conventions with the most support."""
        most = max(map(self.support, self.CHOICES))
        return [each for each in self.CHOICES if self.support(each) == most]

    @cached_property
    def is_mixed(self) -> bool:
        """Whether every convention leaves more cells unread than typing errors explain."""
        cells = self.counts["dependent"]
        return cells - max(self.counts[x] for x in self.CHOICES) > max(1, _STRAY_SHARE * cells)

    @cached_property
    def possible(self) -> list[str]:
        """The conventions that the cells do not rule out beyond doubt."""
        if self.is_mixed:
            return [each for each in self.CHOICES if self.counts[each]]
        cells = self.counts["dependent"]
        strays = max(cells >= _SHORT_COLUMN, _STRAY_SHARE * cells)
        enough = self.support(self.fitting_best[0]) - strays
        return [each for each in self.CHOICES if self.support(each) >= enough]

    @property
    def is_slight(self) -> bool:
        """Whether all of it is one odd cell in a long column."""
        return self.counts["dependent"] == 1 and self.counts["numbers"] >= _SHORT_COLUMN

    @property
    def style(self) -> str:
        """Columns of one style come from one program, and so share its convention."""
        return ""

    @abstractmethod
    def fitted(self, column: Column, same_separator: bool) -> str | None:
        """The convention of the fitted column, if it holds for these cells."""

    @abstractmethod
    def clues(self, column: Column) -> Iterator[list[str]]:
        """For each further sign in the cells, the conventions that it leaves standing."""

    @abstractmethod
    def custom(self, column: Column, likely: set[str], program_made: bool) -> str | None:
        """The convention that everyone follows who writes such cells, if there is one."""

    @abstractmethod
    def example(self, conventions: list[str]) -> tuple[str, dict[str, str]]:
        """A cell on which the conventions differ, and what each makes of it."""

    @abstractmethod
    def applied(self, column: Column, convention: str) -> Column:
        """The column, read in this convention."""
