"""A single column keeps every row whole, and narrow tables keep their columns."""

import io

import numpy as np
import pandas as pd
import pytest

from workbench.ensembles import fit_ensemble
from workbench.errors import WorkbenchError
from workbench.tables import Upload, read_cells, read_table

random = np.random.default_rng(0)
ROWS = range(230)


def sentences(words, fewest=4):
    return [" ".join(random.choice(words.split(), random.integers(fewest, 14))) for _ in ROWS]


PLAIN = sentences("the parcel came late and nobody could tell me why")
NAMES = [(f"Ann{'aeiou'[n % 5] * (n % 7)}", f"Lee{'xyz'[n % 3] * (n % 11)}") for n in ROWS]
TIMES = pd.date_range("2024-01-01", periods=len(ROWS), freq="31h")
COLUMNS = {
    "plain": PLAIN,
    "commas": sentences("the parcel, came late, and nobody could tell me why"),
    "one comma": [f"{text}, sadly" for text in PLAIN],
    "semicolons": sentences("the parcel; came late; and nobody, could tell me 2 why"),
    "quotes": sentences('the "parcel" came 5" late "and nobody could tell me why'),
    "late comma": [*PLAIN[1:], "well, no"],
    "footnotes": [*PLAIN[3:], "comment", "Total", "TableFile: a friend of mine"],
    "names": [f"{first} {last}" for first, last in NAMES],
    "last names first": [f"{last}, {first}" for first, last in NAMES],
    "addresses": [f"{n + 1} {NAMES[n][1]} {['Street', 'Park Road'][n % 3 == 1]}" for n in ROWS],
    "short addresses": [f"{n + 1} {NAMES[n][1]} Street" for n in ROWS],
    "full addresses": [f"{n + 1} {NAMES[n][1]} Street, Leeds, {10000 + n}" for n in ROWS],
    "times": list(TIMES.strftime("%Y-%m-%d %H:%M:%S")),
    "dates": list(TIMES.strftime("%B %d, %Y")),
    "spelled dates": list(TIMES.strftime("%d %b %Y")),
    "weights": [f"{n} kg" for n in ROWS],
    "log": [f"{TIMES[n]} {['INFO ', 'ERROR'][n % 9 == 0]} {PLAIN[n]}" for n in ROWS],
    "log with commas": [f"{TIMES[n]},{100 + n} INFO {PLAIN[n]}" for n in ROWS],
}


def cells(text, name="t.csv"):
    return read_cells(Upload(name, text.encode()))


@pytest.mark.parametrize("header", ["comment", "customer comment", "What did you think of it?"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_one_column_is_read_whole(kind, header):
    column = {header: COLUMNS[kind]}
    assert cells(pd.DataFrame(column).to_csv(index=False)).to_dict("list") == column
    assert cells("\n".join([header, *COLUMNS[kind]])).to_dict("list") == column


@pytest.mark.parametrize(
    "kind", ["plain", "commas", "semicolons", "addresses", "times", "log", "log with commas"]
)
def test_lines_without_a_header_lose_no_row(kind):
    assert cells("\n".join(COLUMNS[kind]), "t.txt").to_dict("list") == {"0": COLUMNS[kind]}


def test_a_title_is_left_out_but_a_short_first_comment_is_not():
    body = "\n".join(PLAIN)
    assert cells(f"Survey of May\n\ncomment\n{body}").to_dict("list") == {"comment": PLAIN}
    assert cells(f"comment\n\nGreat\n{body}").to_dict("list") == {"comment": ["Great", *PLAIN]}


def test_a_column_away_from_the_edge_of_a_sheet_keeps_its_last_sentences():
    pd.DataFrame({"comment": PLAIN}).to_excel(book := io.BytesIO(), index=False, startcol=2)
    assert read_cells(Upload("t.xlsx", book.getvalue())).to_dict("list") == {"comment": PLAIN}


def test_last_sentences_without_a_rating_are_no_footnotes():
    frame = pd.DataFrame(
        {"comment": PLAIN, "stars": [None, *(n % 5 for n in ROWS[4:]), *[None] * 3]}
    )
    assert cells(frame.to_csv(index=False))["comment"].tolist() == PLAIN


def test_a_few_new_sentences_are_read_like_the_fitted_ones():
    reading = read_table(pd.DataFrame({"comment": PLAIN}), roles={"comment": "categorical"}).reading
    rows = reading.read(Upload("new.csv", b"comment\nlate, again\nfine, thanks\n"))
    assert rows.cells["comment"].tolist() == ["late, again", "fine, thanks"]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("name age city\nAnn 30 Oslo\nBo 41 Rome\nCy 28 Bern\n", ["name", "age", "city"], 3),
        ("height weight\n170 165\n182 190\n165 120\n", ["height", "weight"], 3),
        ("cap stem ring\nx e p\nb t p\nx e n\n", ["cap", "stem", "ring"], 3),
        ("name     city\nAnn Lee  Oslo\nBo       Rome\nCy Wu    Bern\n", ["name", "city"], 3),
        ("a b\n1,5 2,5\n3,5 1,25\n7,5 0,5\n", ["a", "b"], 3),
        ("Staff\nname,city\nAnn,Oslo\nBo,Rome\nCy,Bern\n", ["name", "city"], 3),
        ("Staff\nname, age\nAnn, 30\nBo, 41\nCy, 28\n", ["name", "age"], 3),
        ("name, city\nAnn, Oslo\nBo, Rome\nCy, Bern\n", ["name", "city"], 3),
        ("name,note\nAnn\nBo\nCy,late\nDi\n", ["name", "note"], 4),
        ('name kind\n"Ann Lee" a\n"Bo Wu Li" b\n"Cy D" a\n', ["name", "kind"], 3),
        ("# Exported: today\n# by the shop\nnet amount\n1.5\n7\n2\n", ["net amount"], 3),
        ("<TICKER>,<CLOSE>\nA,1\nB,5\n", ["<TICKER>", "<CLOSE>"], 2),
    ],
)
def test_narrow_tables_keep_their_columns(text, names, rows):
    assert (list(cells(text)), len(cells(text))) == (names, rows)


def test_a_table_of_sentences_is_read_and_needs_context_to_be_fitted():
    lines = [f"parcel {number} came late \x1b[31magain\x1b[0m this week" for number in range(50)]
    table = read_table(Upload("log.csv", "\n".join(["comment", *lines]).encode()))
    assert table.frame["comment"].tolist() == lines
    with pytest.raises(WorkbenchError, match="nothing to score: 'comment'"):
        fit_ensemble(table.with_options(context=False))
