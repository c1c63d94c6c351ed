"""SQL that reads a number from a cell, whether the database holds it as text or as a number."""

from itertools import compress, product

from workbench.rules.export.literals import (
    DIGITS,
    SPACES,
    Formula,
    as_text,
    first_of,
    fits,
    has_lookalike,
    holds_fraction,
    listed,
    literal,
    replaced,
    trimmed,
)
from workbench.rules.export.saved import Saved
from workbench.tables.values.columns import FALSE, TRUE
from workbench.tables.values.numbers import other_mark

SIGNS = {"9": 1, "+9": 1, "-9": -1, "9-": -1, "(9)": -1, "−9": -1}
SYMBOLS = "$€£%"
"""What may stand beside a number in a column that has no unit."""
ANY_UNIT = "¤"
ODD_GROUPS = ("*,,*", "*,#,#*", "*###,##,###*", "*,##,###,###*", "*,###[eE]*")
ODD_BODIES = ("*#[eE]*###", "*,[eE]*", "*[' \xa0]##[.,' \xa0]###*", "*[.,]##[' \xa0]###*")
ODD_SPACES = ("*  *", "?*[-(] *", "*[¤%$€£] [-)]")
"""Spellings that the formula reads, and the reader may not."""
RARE_BODIES = ("*#[.,' \xa0]###*[eE]*#", "*#’#*")
"""The other way round."""


def boolean_formula(saved: Saved, cell: str) -> Formula:
    word = f"LOWER({trimmed(as_text(cell))})"
    word = first_of([(holds_fraction(cell), f"REPLACE({word}, '.0', '')")], word)
    truths = {each: int(each in TRUE) for each in sorted((TRUE | FALSE) - saved.cells.code_words)}
    value = first_of(((literal(each), truth) for each, truth in truths.items()), subject=word)
    return Formula(value, [has_lookalike(as_text(cell))])


def number_formula(saved: Saved, cell: str) -> Formula:
    """Return SQL that reads a number: digits and marks, framed by signs and a unit as in -$9."""
    unit, text = saved.column.unit, as_text(cell)
    symbols = ANY_UNIT if len(unit) > 1 else "".join(dict.fromkeys(_unit_forms(unit))) or SYMBOLS
    if len(unit) > 1:
        text = replaced(text, dict.fromkeys((form, ANY_UNIT) for form in _unit_forms(unit)))
    body = trimmed(text, f"{SPACES}+-−(){symbols}")
    frame = replaced(f"REPLACE({text}, {body}, '9')", ((space, "") for space in SPACES))
    signs = ((literal(each), sign) for each, sign in SIGNS.items())
    sign = first_of(signs, subject=replaced(frame, ((symbol, "") for symbol in symbols)))
    written = f"{sign} * {first_of(_sizes(body, saved.column.decimal or '.'))}"
    if saved.column.holds_fractions:
        written += f" / {first_of([(fits(text, '*%*'), 100)], 1)}"
    stored = f"CAST({cell} AS DOUBLE)"
    finite = first_of([(f"ABS({stored}) < 1.7e308", stored)])  # DuckDB ranks NaN above all else.
    value = first_of([(holds_fraction(cell), finite)], written)
    if codes := saved.codes:
        value = first_of([(f"{value} NOT IN {listed(codes)}", value)])

    # The formula is more lenient than the reader in some ways, and knows fewer currencies.
    with_commas = replaced(body, ((each, ",") for each in ".' \xa0"))
    too_lenient = (
        f"{frame} NOT IN {listed(_frames(saved, symbols))} OR {fits(with_commas, *ODD_GROUPS)}"
        f" OR {fits(body, *ODD_BODIES)} OR {fits(f'TRIM({text})', *ODD_SPACES)}"
    )
    rest = trimmed(text, f"{DIGITS}{SPACES}+-−().,'{symbols}")
    foreign = f"{rest} <> '' AND UNICODE({rest}) > 127 AND {rest} NOT IN ('≤', '≥', '±')"
    currency = f" OR {fits(rest, '[A-Z][A-Z][A-Z]', 'Rs')} OR {fits(text, '*[A-Z][$€£]*')}"
    currency *= not unit
    too_strict = f"{fits(body, '*#*')} AND ({foreign}{currency} OR {fits(body, *RARE_BODIES)})"
    in_text = first_of([(f"{written} IS NULL", too_strict)], too_lenient)
    if saved.column.decimal is None:
        mark = "[.,]" if saved.is_text else ","
        in_text += " OR " + fits(body, *(f"[1-9]{'#' * more}{mark}###" for more in range(3)))
    is_misread = saved.has_thousands_like_decimals
    in_number = f"ABS({stored}) >= 1 AND ABS({stored}) < 1000" if is_misread else "1 = 0"
    is_plain = f"{trimmed(as_text(cell), DIGITS)} = ''"
    doubt = first_of([(holds_fraction(cell), in_number), (is_plain, "1 = 0")], in_text)
    return Formula(value, [doubt, has_lookalike(as_text(cell), "−")])


def _frames(saved: Saved, symbols: str) -> list[str]:
    """The arrangements of a sign and a unit that the reader takes."""
    frames = [*SIGNS]
    for sign, symbol in product(SIGNS, symbols):
        frames += [sign[:at] + symbol + sign[at:] for at in range(len(sign) + 1)]
    read = saved.read(each.replace(ANY_UNIT, saved.column.unit) for each in frames)
    return list(compress(frames, read.notna()))


def _unit_forms(unit: str) -> list[str]:
    return [unit] if unit.isupper() else [unit, unit.upper(), unit.capitalize()]


def _sizes(body: str, usual_mark: str) -> list[tuple[str, str]]:
    """Tests for each way to write digits, and the number that they then stand for."""
    inside = trimmed(body, DIGITS)
    simple = f"CAST(REPLACE({body}, ',', '.') AS DOUBLE)"
    cases = [(f"NOT {fits(body, '*#*')} OR {fits(body, '*,')}", "NULL")]
    for mark in (usual_mark, other_mark(usual_mark)):
        group = other_mark(mark)
        grouped = replaced(body, ((each, group) for each in " \xa0'"))
        is_grouped = (
            f"{fits(f'({grouped} || {literal(mark)})', f'[1-9]*{group}###{mark}*')}"
            f" AND {trimmed(grouped, DIGITS + '.,')} = ''"
            f" AND NOT {fits(grouped, f'*{mark}*[.,]*', f'*####{group}*')}"
        )
        bare = replaced(grouped, [(group, ""), (mark, ".")])
        cases += [(f"{inside} IN ('', '{mark}')", simple), (is_grouped, f"CAST({bare} AS DOUBLE)")]
    exponent = f"LOWER({trimmed(trimmed(inside, '.,', 'LTRIM'), DIGITS, 'LTRIM')})"
    is_scientific = f"{exponent} IN ('e', 'e+', 'e-') AND {fits(body, '#*#', '.#*#')}"
    is_scientific += f" AND NOT {fits(body, '*[.,][.,]*')}"
    return [*cases, (is_scientific, simple)]
