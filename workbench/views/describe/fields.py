"""The fields that the forms for a rule and for a kind are made of."""

from collections.abc import Callable, Iterable
from typing import Any

import panel as pn

from workbench.errors import WorkbenchError
from workbench.views import theme, widgets
from workbench.views.link import Link
from workbench.views.pane import Pane

WRAP = {"flex-wrap": "wrap", "row-gap": "3px"}


def form(*lines: Any) -> pn.Column:
    """Return a grey box of lines, hidden at first."""
    look = {"background": theme.BACKDROP, "border-radius": "4px", "padding": "6px"}
    fit = {"flex": "0 1 auto", "overflow-y": "auto"}
    return widgets.column(*lines, sizing_mode="stretch_width", styles=look | fit, visible=False)


class Picker(widgets.Select):
    """A menu that hands over each choice, and then shows its prompt again."""

    def __init__(self, prompt: str, pick: Callable[[str], object], **params: Any) -> None:
        super().__init__(options={prompt: ""}, **params)
        self._prompt = prompt

        def picked(text: str) -> bool:
            pick(text)
            return False

        self.on_change(picked)

    def offer(self, texts: Iterable[str]) -> None:
        self.show("", options={self._prompt: ""} | {text: text for text in texts})


class KindField(Pane):
    """A kind's name, typed or picked from those in use. `menu` and `text` are its widgets."""

    def __init__(self, link: Link, label: str, prompt: str, **params: Any) -> None:
        super().__init__(link)
        self.text = widgets.TextInput(label=label, **params)
        self.menu = Picker(prompt, self.text.show, label=f"{label}, from those in use", **params)
        self._known: set[str] = set()

    def show(self, name: str, offered: Iterable[str]) -> None:
        self._known = set(self.bench.rules.colours)
        self.text.show(name)
        self.menu.offer(offered)

    def entered(self) -> str:
        """Return the name. One that has been renamed since it was shown is refused, once."""
        name: str = self.text.value.strip()
        if name in self._known and name not in self.bench.rules.colours:
            self._known.remove(name)
            raise WorkbenchError(
                f"The kind “{name}” has been renamed or removed since you began. "
                "Give another, or save again to bring it back."
            )
        return name
