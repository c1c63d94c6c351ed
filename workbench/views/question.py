"""Asking how a table is to be read, where nothing in it settles that."""

from collections.abc import Callable
from typing import TypeVar

from markupsafe import Markup

from workbench.errors import AmbiguityError
from workbench.views.markup import Html, button, join, line, tag

Result = TypeVar("Result")


def or_question(work: Callable[[], Result]) -> Result | AmbiguityError:
    """Return the result of some reading, or the question that it raises, which is no failure."""
    try:
        return work()
    except AmbiguityError as question:
        return question.with_traceback(None)  # its frames hold the whole table


def ask_with(html: Html, question: AmbiguityError, answer: Callable[..., object]) -> Markup:
    """Return the question, with buttons that call `answer(question, title)`.

    The reading options of an answer are `question.answers[title]`.
    """
    buttons = (
        button(title, html.bind(answer, question, title), class_="primary")
        for title in question.answers
    )
    return join([tag("p", question.question, class_="question"), line(*buttons, class_="wrap")])
