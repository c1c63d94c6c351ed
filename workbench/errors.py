"""The errors that users are meant to read."""

from typing import Any


class WorkbenchError(ValueError):
    """Something the user can put right. The message is one line and names the cause."""


class UnknownNameError(WorkbenchError, KeyError):
    """A row, column or component that does not exist."""

    __str__ = WorkbenchError.__str__  # KeyError would wrap the message in quotes


class AmbiguityError(WorkbenchError):
    """A table can be read in more than one way, and only its owner knows which is right.

    `answers` maps a few words on each way to the reading options that choose it. `advice` says the
    same for someone who has keywords or flags in place of buttons.
    """

    def __init__(self, question: str, answers: dict[str, dict[str, Any]], advice: str) -> None:
        super().__init__(question, answers, advice)
        self.question, self.answers, self.advice = question, answers, advice

    def __str__(self) -> str:
        return f"{self.question} {self.advice}"
