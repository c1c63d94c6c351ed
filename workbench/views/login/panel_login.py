"""The login of `panel serve` and `pn.serve`, held to the same rules as the workbench's own.

Left alone, Panel takes the name of a missing users file for a password, and honours a cookie after
its owner has signed out or been removed.
"""

import logging
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.application import Application
from tornado.escape import native_str
from tornado.web import decode_signed_value

from workbench.errors import WorkbenchError
from workbench.views.login import lockout, sign_ins
from workbench.views.login.base import Login
from workbench.views.login.users import checked_passwords, read_passwords
from workbench.views.private_hooks import after_login_cookie, serve_settings

_COOKIE = "user"
_SHORTEST_SECRET = 32
_FEWEST_DISTINCT_CHARACTERS = 8


class PanelLogin(Login):
    """`users` is what Panel was given as `basic_auth`, or None if it uses OAuth."""

    cookie_name = _COOKIE

    def __init__(self, users: str | dict[str, Any] | None) -> None:
        self._users = users
        after_login_cookie(_follow_the_cookie)

    @classmethod
    def of(cls, application: Application) -> "PanelLogin | None":
        """Return the login of the server that runs `application`, if it has one."""
        if "basic_auth" in (settings := serve_settings(application)):
            return cls(settings["basic_auth"])
        if pn.config.oauth_provider:
            return cls(None)
        return cls(pn.config.basic_auth) if pn.config.basic_auth else None

    def check(self) -> None:
        secret = pn.config.cookie_secret or ""
        if len(secret) < _SHORTEST_SECRET or len(set(secret)) < _FEWEST_DISTINCT_CHARACTERS:
            raise WorkbenchError(
                "The cookie secret is missing or easy to guess: make one with `panel secret`."
            )
        self._passwords()
        sign_ins.private_folder()

    @property
    def admits_the_public(self) -> bool:
        """Whether anyone can get an account at the provider, and the app picks none of them out."""
        provider = pn.config.oauth_provider if self._users is None else None
        if provider == "gitlab":
            public = pn.config.oauth_extra_params.get("url", "gitlab.com") == "gitlab.com"
        else:
            public = provider in ("bitbucket", "github", "google")
        return public and not pn.config.authorize_callback

    def record(self, cookie: str) -> None:
        """Take in a cookie that Panel has issued. It is void if the login was broken then."""
        name, days = _signed_name(cookie), pn.config.oauth_expiry
        if name is None or self.is_broken() or (password := self._password_of(name)) is None:
            sign_ins.end(cookie, days)
        else:
            sign_ins.begin(cookie, name, password, days)

    def _name_of(self, cookie: str) -> str | None:
        if _signed_name(cookie) is None:
            return None
        if not sign_ins.is_recorded(cookie) and self._is_fresh(cookie):
            self.record(cookie)  # the first visitor signs in before any of this has been imported
        return sign_ins.name_of(cookie, self._password_of)

    def _password_of(self, name: str) -> str | None:
        passwords = self._passwords()
        return "" if passwords is None else passwords.get(name)

    def _passwords(self) -> dict[str, str] | None:
        if self._users is None:
            return None
        if isinstance(self._users, dict):
            return checked_passwords(self._users, "basic_auth")
        # The text is not repeated, as it may have been meant for a password.
        if not isinstance(self._users, str) or not Path(self._users).is_file():
            raise WorkbenchError(
                f"--basic-auth names no file (the server runs in {Path.cwd()}), so Panel would "
                "take its text for everyone's password. Give it a JSON file of names and passwords."
            )
        return read_passwords(Path(self._users))

    def _is_fresh(self, cookie: str) -> bool:
        """Return whether this process issued it, against the users file as it now is.

        An older cookie may come from a time when the file was missing.
        """
        since = started = _process_start()
        if isinstance(self._users, str):
            path = Path(self._users)
            since = max(started, path.stat().st_ctime, path.lstat().st_ctime)
        if since == started:
            since = int(started)  # a cookie tells its time in whole seconds
        return _signed_name(cookie, max_age_days=0, clock=lambda: since) is not None


def _process_start() -> float:
    """Return when the logging module was loaded, which is before any server listens."""
    record = logging.makeLogRecord({})
    return record.created - record.relativeCreated / 1000


def _signed_name(cookie: str, **age: Any) -> str | None:
    age = age or {"max_age_days": pn.config.oauth_expiry}
    name = decode_signed_value(pn.config.cookie_secret, _COOKIE, cookie, min_version=2, **age)
    return None if name is None else name.decode()


def _follow_the_cookie(handler: Any, name: str, value: Any) -> None:
    """Keep the record of sign-ins in step as Panel sets and clears its cookie."""
    if name != _COOKIE:
        return
    old, new = handler.get_cookie(_COOKIE, ""), native_str(value)
    if old != new and _signed_name(old) is not None:
        sign_ins.end(old, pn.config.oauth_expiry)
        lockout.check_now(old)
    served = next(iter(handler.application.applications.values())).application
    if new and (login := PanelLogin.of(served)) is not None:
        login.record(new)
