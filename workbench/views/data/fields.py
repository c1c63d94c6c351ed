"""The fields that settle how a file is read."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import panel as pn

from workbench.views.pane import Pane
from workbench.views.widgets import Field, Select, TextInput, Toggle
from workbench.views.wording import OPTION_TITLES

_MENUS = {
    "separator": {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "spaces": " "},
    "decimal": {"point: 1,234.5": ".", "comma: 1.234,5": ","},
    "dayfirst": {"day first": "day", "month first": "month", "year first": "year"},
}
_ALIGNED = ":host label { flex: none; width: 78px; color: #566071; font-size: 12px; }"


def labelled(kind: Callable[..., Field], label: str, *, wide: bool = False, **params: Any) -> Field:
    """Return a field for a `grid`, in which a `wide` one has a line to itself."""
    return kind(
        label=label,
        css_classes=["labelled"],
        stylesheets=[_ALIGNED],
        sizing_mode="stretch_width",
        styles={"flex": "1 1 100%" if wide else "1 1 40%"},
        **params,
    )


def grid(*fields: Any, **params: Any) -> pn.Row:
    """Return `labelled` fields, two on a line."""
    styles = {"flex-wrap": "wrap", "gap": "5px 8px", "flex": "none"}
    return pn.Row(*fields, margin=0, sizing_mode="stretch_width", styles=styles, **params)


class OptionFields:
    """A field for each of some reading options. A change calls `then` with `read_table` keywords.

    An option that is put back to automatic is given as "".
    """

    def __init__(
        self,
        pane: Pane,
        then: Callable[..., object],
        names: Iterable[str] = OPTION_TITLES,
        sheets: Sequence[str] = (),
    ) -> None:
        self._then = then
        self._menus = {name: {"automatic": ""} | menu for name, menu in _MENUS.items()}
        if sheets:
            self._menus["sheet"] = dict(zip(sheets, sheets, strict=True))
        self.fields = {x: pane.on_change(self._field(x), partial(self._change, x)) for x in names}

    def show(self, options: Mapping[str, Any]) -> None:
        order = {True: "day", False: "month", None: ""}[options.get("dayfirst")]
        options = {**options, "dayfirst": "year" if options.get("yearfirst") else order}
        for name, field in self.fields.items():
            value = str(options.get(name) or "")
            if name in self._menus and value not in self._menus[name].values():
                field.show(value, options=self._menus[name] | {value: value})
            else:
                field.show(value)

    def _field(self, name: str) -> Field:
        if name in self._menus:
            return labelled(Select, OPTION_TITLES[name], options=self._menus[name])
        example = "3, or none" if name == "header" else "automatic"
        return labelled(TextInput, OPTION_TITLES[name], placeholder=example)

    def _change(self, name: str, value: str) -> None:
        if name == "dayfirst":
            dayfirst = {"day": True, "month": False}.get(value, "")
            self._then(dayfirst=dayfirst, yearfirst=value == "year" or "")
        else:
            self._then(**{name: value if name in self._menus else value.strip()})


def folded(options: OptionFields) -> tuple[Toggle, pn.Row]:
    """Return a "Reading options" button, and the fields that show while it is pressed."""
    toggle = Toggle(label="Reading options", css_classes=["small", "repeats"])
    return toggle, grid(*options.fields.values(), visible=toggle)


def with_changes(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with changes from `OptionFields`, less those that are automatic."""
    return {name: value for name, value in {**options, **changes}.items() if value != ""}


def split_codes(text: str) -> list[str]:
    """Return the codes in a list that is parted by semicolons or, if it has none, by commas.

    A comma in a lone number, such as 1,5, is its decimal mark.
    """
    codes = text.split(";") if ";" in text else re.split(r",(?!\d)", text)
    if ";" not in text:
        decimal = re.compile(r"\s*[-+]?\d+,\d+\s*").fullmatch
        codes = [each for code in codes for each in ([code] if decimal(code) else code.split(","))]
    return [code.strip() for code in codes if code.strip()]


def join_codes(codes: Iterable[Any]) -> str:
    """Return text from which `split_codes` gives these codes back."""
    texts = [f"{code:.15g}" if isinstance(code, float) else str(code) for code in codes]
    return "; ".join(texts) + ";" * (len(texts) == 1 and split_codes(texts[0]) != texts)
