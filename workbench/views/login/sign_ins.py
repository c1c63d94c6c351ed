"""The server's record of each sign-in, which outlasts a restart and has the last word on a cookie.

A record is a small file. It holds neither the cookie nor the password, so it lets nobody in.
"""

import hashlib
import hmac
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.storage.places import data_folder

DAY_SECONDS = 86_400


def begin(cookie: str, name: str, credential: str, days: float) -> None:
    """Record a sign-in. It holds for as long as the user's `credential` stays the same."""
    for path in private_folder().iterdir():
        if _read(path).get("expires", float("inf")) < time.time():
            path.unlink(missing_ok=True)
    _write(cookie, days, name=name, proof=_proof(cookie, credential))


def end(cookie: str, days: float) -> None:
    """Record that a cookie, which could otherwise be used for `days` more, is worthless."""
    _write(cookie, days)


def is_recorded(cookie: str) -> bool:
    return _path(cookie).exists()


def name_of(cookie: str, credential_of: Callable[[str], str | None]) -> str | None:
    """Return whose sign-in this is, or None if it never began or has ended."""
    record = _read(_path(cookie))
    if "name" not in record or record["expires"] < time.time():
        return None
    credential = credential_of(record["name"])
    if credential is None or _proof(cookie, credential) != record["proof"]:
        # Putting the user or the old password back must not revive the cookie.
        end(cookie, (record["expires"] - time.time()) / DAY_SECONDS)
        return None
    return record["name"]


def private_folder() -> Path:
    """Return where the records are kept. Whoever could write here could sign in."""
    folder = data_folder("sign-ins")
    try:
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise WorkbenchError(f"Cannot make {folder} private: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):  # a sign-out could not be recorded
        raise WorkbenchError(f"{folder} is read-only: set WORKBENCH_HOME to another folder.")
    return folder


def _path(cookie: str) -> Path:
    return private_folder() / hashlib.sha256(cookie.encode()).hexdigest()


def _proof(cookie: str, credential: str) -> str:
    return hmac.new(cookie.encode(), json.dumps(credential).encode(), "sha256").hexdigest()


def _read(path: Path) -> dict[str, Any]:
    """Read a record. A missing or half-written one counts as ended."""
    try:
        return json.loads(path.read_text(encoding="ascii"))
    except (OSError, ValueError):
        return {}


def _write(cookie: str, days: float, **record: str) -> None:
    path, expires = _path(cookie), time.time() + days * DAY_SECONDS
    try:
        # Written in place, so that a sign-out empties the record even on a full disk.
        path.write_text(json.dumps({"expires": expires, **record}), encoding="ascii")
    except OSError as error:
        raise WorkbenchError(f"Cannot write to {path.parent}: {error.strerror}.") from None
