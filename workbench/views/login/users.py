"""Reads the file that says who may sign in."""

import json
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError


def read_settings(path: Path) -> dict[str, Any]:
    """Read the JSON object in a login's file. No error quotes the file, which holds secrets."""
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise WorkbenchError(f"Cannot read the login's file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise WorkbenchError(f"{path} is not UTF-8 text.") from None
    except json.JSONDecodeError as error:
        raise WorkbenchError(f"{path} is not valid JSON: see line {error.lineno}.") from None
    if not isinstance(settings, dict):
        raise WorkbenchError(f"{path} must hold one JSON object, between {{ and }}.")
    return settings


def read_passwords(path: Path) -> dict[str, str]:
    """Return each user's password, from a file like {"ana": "her password"}."""
    return checked_passwords(read_settings(path), str(path))


def checked_passwords(passwords: dict[str, Any], source: str) -> dict[str, str]:
    """Return `passwords`, unless they name nobody or would let someone in without one."""
    check_names(list(passwords), source)
    for name, password in passwords.items():
        # Dots are what an example shows in place of a password.
        if not isinstance(password, str) or not password.strip().strip(".…"):
            raise WorkbenchError(f"{source} gives {name!r} no password: write one, in quotes.")
    return passwords


def check_names(names: list[Any], source: str) -> None:
    """Refuse an empty list, and a name that nobody could type."""
    if not names:
        raise WorkbenchError(f"{source} names no user.")
    for name in names:
        if not isinstance(name, str) or not name or name != name.strip():
            raise WorkbenchError(f"{source} holds {name!r}, which cannot be a user's name.")
