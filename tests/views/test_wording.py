import ast
import re
from pathlib import Path

import pytest

import workbench
from workbench.tables.notes import Note
from workbench.views.wording import for_screen


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Give dayfirst=True (--dayfirst) or dayfirst=False (--monthfirst).", "Set “Dates”."),
        ("Give decimal='.' (--decimal .) or decimal=',' (--decimal ,).", "Set “Decimal mark”."),
        ("Else give header=N or 'none' (--header).", "Else set “Header row”."),
        (
            "Quote them, or give separator= (--separator) or header= (--header).",
            "Quote them, or set “Separator” or “Header row”.",
        ),
        ("No row meets the filter 'sheet=1'.", "No row meets the filter 'sheet=1'."),
    ],
)
def test_keywords_become_the_labels_of_fields(message, shown):
    assert for_screen(message) == shown


def written(node):
    """The text of a string in the source, with "x" for each value in an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(x.value if isinstance(x, ast.Constant) else "x" for x in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def test_no_message_of_the_package_shows_a_flag():
    advice = [
        text
        for layer in ("tables", "ensembles", "model", "rules", "state")
        for path in (Path(workbench.__file__).parent / layer).rglob("*.py")
        for text in map(written, ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        if re.search(r"\w=.*[( ]--[a-z].*\)", text)
    ]
    assert len(advice) > 5
    # No field keeps letter case apart, so that note has a button in place of its advice.
    shown = [for_screen(Note(x).finding if "keep_case" in x else x) for x in advice]
    assert [text for text in shown if "--" in text] == []
