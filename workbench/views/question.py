"""Asking how a table is to be read, where nothing in it settles that."""

from collections.abc import Callable
from typing import Any, TypeVar

from markupsafe import Markup

from workbench.errors import AmbiguityError
from workbench.views.html import button, join, line, tag

Result = TypeVar("Result")


def or_question(work: Callable[[], Result]) -> Result | AmbiguityError:
    """The result of some reading, or the question that it raises, which is no failure."""
    try:
        return work()
    except AmbiguityError as question:
        return question.with_traceback(None)  # its frames hold the whole table


def ask(question: AmbiguityError) -> Markup:
    """The question, and a button for each answer, whose action is "answer"."""
    buttons = (button(title, "answer", title, class_="primary") for title in question.answers)
    return join([tag("p", question.question, class_="question"), line(*buttons, class_="wrap")])


def answer(asked: BaseException | None, title: str) -> dict[str, Any]:
    """The reading options behind a button. A late click finds none."""
    return asked.answers.get(title, {}) if isinstance(asked, AmbiguityError) else {}
