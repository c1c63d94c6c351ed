"""From the evidence of all columns to a convention for each, or to a question for the user.

The same code settles a table that is fitted and a file that is scored. For the second, the columns
arrive with what the fitted table proved.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.errors import AmbiguityError
from workbench.tables.conventions.day_orders import OrderEvidence
from workbench.tables.conventions.decimal_marks import MarkEvidence
from workbench.tables.conventions.evidence import Evidence
from workbench.tables.notes import Note, quoted
from workbench.tables.options import SCORED_ROLES, check_decimal
from workbench.tables.values.columns import Cells, Column, each_column

_EVIDENCE: dict[str, type[MarkEvidence | OrderEvidence]] = {
    "number": MarkEvidence,
    "date": OrderEvidence,
}


class Survey(dict[str, Evidence]):
    """The evidence of each column whose numbers or dates are saved as text. Surveys add up."""

    @classmethod
    def of(cls, columns: Mapping[str, Column], cells: Mapping[str, Cells]) -> "Survey":
        names = [x for x in columns if columns[x].kind in _EVIDENCE and cells[x].stored_as == "O"]
        rows = len(cells[names[0]].series) if names else 0
        found = each_column(lambda x: _EVIDENCE[columns[x].kind].of(cells[x]), names, rows)
        return cls(zip(names, found, strict=True))

    def __add__(self, later: "Survey") -> "Survey":
        both = {name: self[name] + later[name] for name in self if name in later}
        return Survey({**self, **later, **both})


class Context(NamedTuple):
    """What is known apart from the cells."""

    given: tuple[str, ...] = ()
    """The conventions that the user chose, the preferred first."""
    program_made: bool = False
    """Whether the file's format is one in which a bare 1.234 is always a decimal."""
    same_separator: bool = True
    """False if the file's fields are parted otherwise than those of the fitted file."""


@dataclass
class Settled:
    columns: dict[str, Column]
    questions: dict[str, AmbiguityError] = field(default_factory=dict)
    """For the columns that nothing settles."""
    overruled: dict[str, Note] = field(default_factory=dict)
    """Where the cells rule out what the user chose."""
    inferred: dict[str, Note] = field(default_factory=dict)
    """Where dates were settled by their pattern, and not by a cell that allows one order."""

    def answered(self, name: str, column: Column) -> Column:
        """Raise the column's open question if it is scored. If it is not, it stays text."""
        if name not in self.questions:
            return column
        if column.role in SCORED_ROLES:
            raise self.questions[name]
        return replace(column, kind="text")


def given_conventions(
    decimal: str | None = None, dayfirst: bool | None = None, yearfirst: bool | None = None
) -> tuple[str, ...]:
    """The reading options as `Context.given`."""
    check_decimal(decimal)
    order = None if dayfirst is None else "dmy" if dayfirst else "mdy"
    return tuple(filter(None, (decimal, "ymd" if yearfirst else None, order)))


def settle(columns: Mapping[str, Column], survey: Survey, context: Context) -> Settled:
    """Give each column the convention that the user or the evidence chooses. Never guess."""
    settled = Settled(dict(columns))
    known_by_name = _conventions_of_the_table(columns, survey, context)
    for name, evidence in survey.items():
        if not evidence.counts["dependent"]:
            continue
        asked, known = [x for x in context.given if x in evidence.CHOICES], known_by_name.get(name)
        chosen = next((each for each in asked if each in evidence.possible), None)
        chosen = chosen or _choose(columns[name], evidence, known, context)
        if chosen is None:
            settled.questions[name] = _question(name, evidence)
            continue
        settled.columns[name] = evidence.applied(columns[name], chosen)
        others = [each for each in evidence.fitting_best if each != chosen]
        if asked and chosen not in asked and asked != ["ymd"]:
            settled.overruled[name] = _overruled_note(name, evidence, asked[-1], chosen)
        elif others and chosen not in (*asked, known) and _is_worth_telling(evidence, chosen):
            settled.inferred[name] = _inferred_note(name, evidence, chosen, others[0])
    return settled


def _is_worth_telling(evidence: Evidence, chosen: str) -> bool:
    """Whether an order that no cell proves may surprise. Nobody doubts 05-Jan-24."""
    return isinstance(evidence, OrderEvidence) and (evidence.style, chosen) != ("name", "dmy")


def _choose(column: Column, evidence: Evidence, known: str | None, context: Context) -> str | None:
    """`known` is what the fitted column or the other columns say. It stands unless doubted."""
    possible = evidence.possible
    if not evidence.sample:
        return evidence.fitting_best[0]
    if evidence.is_mixed:
        return None
    if len(possible) == 1:
        return possible[0]
    likely = set(evidence.fitting_best).intersection(*evidence.clues(column))
    if known in possible:
        return known if known in likely or not likely else None
    custom = evidence.custom(column, likely, context.program_made)
    # A lead of a few cells may be typing errors, so it does not outvote custom.
    if len(evidence.fitting_best) == 1 and custom not in (None, *likely):
        return None
    if len(likely) == 1:
        return likely.pop()
    return custom if custom in likely else None


def _conventions_of_the_table(
    columns: Mapping[str, Column], survey: Survey, context: Context
) -> dict[str, str]:
    """For each column, what it would be written in if it were like the others or like before.

    Other columns that have changed since the fit count most, as they show that another program
    wrote this file. Then comes the fitted column, and then the others that have not changed.
    """
    by_style = defaultdict(list)
    for name, evidence in survey.items():
        by_style[type(evidence), evidence.style].append(name)
    known = {}
    for names in by_style.values():
        fitted = {x: survey[x].fitted(columns[x], context.same_separator) for x in names}
        proved = {name: _proved(columns[name], survey[name], context) for name in names}
        changed = {name: each for name, each in proved.items() if each and each != fitted[name]}
        changes, usual = Counter(changed.values()), set(fitted.values()) - {None}
        for name in names:
            others = set(changes - Counter([changed.get(name, "")]))
            for found in (others, {fitted[name]} - {None}, set() if others else usual):
                if len(found) == 1:
                    known[name] = str(next(iter(found)))
                    break
    return known


def _proved(column: Column, evidence: Evidence, context: Context) -> str | None:
    """The convention of a column whose own cells speak against at least one other."""
    if evidence.is_slight or len(evidence.fitting_best) == len(evidence.CHOICES):
        return None
    return None if evidence.is_mixed else _choose(column, evidence, None, context)


def _question(name: str, evidence: Evidence) -> AmbiguityError:
    cell, meanings = evidence.example(evidence.possible)
    choices = {each: evidence.CHOICES[each] for each in evidence.possible}
    if evidence.is_mixed:
        ways = " and ".join(choice.title.lower() for choice in choices.values())
        question = f"{quoted(name)} mixes cells written {ways}, such as {quoted(cell)}."
    else:
        question = (
            f"In {quoted(name)}, {quoted(cell)} could be {' or '.join(meanings.values())}, and"
            " nothing else settles it."
        )
    answers = {
        choice.title + (f": {meanings[each]}" if each in meanings else ""): choice.options
        for each, choice in choices.items()
    }
    ways = " or ".join(_as_option(evidence, each) for each in choices)
    return AmbiguityError(question, answers, f"Give {ways}.")


def _as_option(evidence: Evidence, convention: str) -> str:
    choice = evidence.CHOICES[convention]
    keyword, value = next(iter(choice.options.items()))
    return f"{keyword}={value!r} ({choice.flag})"


def _overruled_note(name: str, evidence: Evidence, asked: str, chosen: str) -> Note:
    wanted, taken = (evidence.CHOICES[each].title.lower() for each in (asked, chosen))
    return Note(f"{quoted(name)} was read as {taken}, since its cells rule out {wanted}.")


def _inferred_note(name: str, evidence: Evidence, chosen: str, other: str) -> Note:
    cell, meanings = evidence.example([chosen, other])
    choice = evidence.CHOICES[other]
    text = (
        f"In {quoted(name)}, {quoted(cell)} was read as {meanings[chosen]}, going by the pattern of"
        f" the dates. If that is wrong, give {_as_option(evidence, other)}."
    )
    return Note(text, choice.options, f"Read the {choice.title.lower()}")
