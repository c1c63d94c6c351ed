"""The fields that settle how a file is read."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.views.html import Action, menu, tag

AUTOMATIC = {"": "automatic"}
MENUS: dict[str, dict[str, str]] = {
    "separator": AUTOMATIC
    | {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"},
    "decimal": AUTOMATIC | {".": "point: 1,234.5", ",": "comma: 1.234,5"},
    "dayfirst": AUTOMATIC | {"True": "day first", "False": "month first", "year": "year first"},
}
TITLES = {
    "sheet": "Sheet",
    "header": "Header row",
    "separator": "Separator",
    "encoding": "Encoding",
    "decimal": "Decimal mark",
    "dayfirst": "Dates",
}


def field(title: str, control: Markup) -> Markup:
    return tag("label", tag("span", title), control)


def option_field(name: str, options: Mapping[str, Any], **attributes: object) -> Markup:
    """A field whose change is the action "option"."""
    value = (
        "year" if name == "dayfirst" and options.get("yearfirst") else str(options.get(name, ""))
    )
    if name in MENUS:
        control = menu(MENUS[name], value, "option", data_value=name, **attributes)
    else:
        example = "3, or none" if name == "header" else "automatic"
        control = text_field(value, "option", data_value=name, placeholder=example, **attributes)
    return field(TITLES[name], control)


def text_field(value: str, action: str | None, **attributes: object) -> Markup:
    return tag("input", type="text", value=value, data_action=action, **attributes)


def chosen_option(action: Action) -> dict[str, Any]:
    """The keywords of `read_table` that a change of an `option_field` stands for."""
    name, text = action.value, str(action.input)
    if name not in TITLES:
        raise WorkbenchError(f"There is no reading option {name!r}.")
    if name == "dayfirst":
        return {
            name: {"True": True, "False": False}.get(text, ""),
            "yearfirst": text == "year" or "",
        }
    return {name: text}


def split_codes(text: str) -> list[str]:
    return [code.strip() for code in str(text).split(";") if code.strip()]


def join_codes(codes: list[Any]) -> str:
    return "; ".join(f"{code:.15g}" if isinstance(code, float) else str(code) for code in codes)
