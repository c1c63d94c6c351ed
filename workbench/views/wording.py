"""Messages as the app shows them: naming its controls, where Python's name keywords and flags."""

import re

from workbench.state.open_projects import OpenRequest

OPTION_TITLES = {
    "sheet": "Sheet",
    "header": "Header row",
    "separator": "Separator",
    "encoding": "Encoding",
    "decimal": "Decimal mark",
    "dayfirst": "Dates",
}
"""The label of the field for each reading option."""

_CONTROLS = OPTION_TITLES | {
    "yearfirst": "Dates",
    "roles": "Role",
    "ignore": "Role",
    "truth": "Role",
    "anomalies": "Anomalies",
    "missing": "Missing codes",
    "not_missing": "Missing codes",
}
_KEYWORD = re.compile(
    rf"\b(give )?({'|'.join(_CONTROLS)})=[^()=]{{0,30}}?\(--[^)]*\)", re.IGNORECASE
)
_REPLACEMENTS = {" (roles=, --role)": "", "with to_sql(typed=True)": "as “typed SQL”"}


def for_screen(message: object) -> str:
    """Return a message with advice such as `give sheet= (--sheet)` turned into `set “Sheet”`."""

    def control(advice: re.Match[str]) -> str:
        verb = {"give ": "set ", "Give ": "Set "}.get(advice[1], "")
        return f"{verb}“{_CONTROLS[advice[2].lower()]}”"

    text = _KEYWORD.sub(control, str(message))
    for keyword, words in _REPLACEMENTS.items():
        text = text.replace(keyword, words)
    return re.sub(r"(“[^”]+”)( or \1)+", r"\1", text)


def why_not_opened(error: Exception, source: OpenRequest) -> str:
    """Return why a table cannot be opened. One that was named in a command keeps its flags."""
    if not source[1].get("uploaded"):
        return str(error)
    # A table that is not open has no list of columns in which to set a role.
    text = for_screen(str(error).replace(" To change a role, give roles= (--role).", ""))
    if any(f"“{title}”" in text for title in OPTION_TITLES.values()):
        text += " Go back, set that under “Reading options”, and drop the file again."
    return text
