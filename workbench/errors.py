"""The errors that users are meant to read."""


class WorkbenchError(ValueError):
    """Something the user can put right. The message is one line and names the cause."""


class UnknownNameError(WorkbenchError, KeyError):
    """A row, column or component that does not exist."""

    __str__ = WorkbenchError.__str__  # KeyError would wrap the message in quotes
