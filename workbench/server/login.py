"""The login of `workbench serve`: its cookie, its pages, and signing in with a password."""

import hmac
import json
import logging
import os
import re
import secrets
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from bokeh.server.auth_provider import AuthProvider
from tornado.template import Template
from tornado.web import RequestHandler

from workbench.errors import WorkbenchError
from workbench.storage.places import short_hash
from workbench.views.access import made_by_another_site
from workbench.views.login import lockout, sign_ins
from workbench.views.login.base import BROKEN, Login
from workbench.views.login.users import read_passwords
from workbench.views.markup import asset

SIGN_IN_PATH, SIGN_OUT_PATH = "/login", "/logout"
SIGN_IN_DAYS = 1
WRONG_PASSWORDS_A_MINUTE = 10
_PAGE = Template(asset(__file__, "login.html"))
_POLICY = "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class FileLogin(Login):
    """A login whose users are in a file, which is read again at every check.

    Its cookie is a random number that means something only in the server's record of sign-ins.
    """

    def __init__(self, path: str | Path, public_url: str | None) -> None:
        self.path = Path(path).expanduser().absolute()
        self.public_url = None if public_url is None else _origin(public_url)
        # Browsers share cookies between ports, where another team's server may be.
        self.cookie_name = f"workbench-{short_hash(self.path)}"
        self.check()
        if os.name == "posix" and self.path.stat().st_mode & 0o006:
            logging.getLogger("workbench").warning(
                "Other accounts may be able to open %s: protect it with `chmod 600`.", self.path
            )

    @abstractmethod
    def users(self) -> dict[str, str]:
        """Return who may sign in, each with a text whose change ends their sign-ins."""

    @abstractmethod
    def sign_in_page(self) -> type["Page"]:
        """Return the handler that signs people in."""

    def check(self) -> None:
        self.users()
        sign_ins.private_folder()

    def server_options(self) -> dict[str, Any]:
        """Return the keywords that give Panel's server this login."""
        host = self.public_url and self.public_url.removeprefix("https://")
        return {
            "auth_provider": _Provider(self),
            "websocket_origin": host,
            "use_xheaders": True,
            # Else Bokeh copies the cookies into the page, where scripts can read them.
            "include_cookies": [],
            "exclude_headers": ["Cookie", "Authorization"],
        }

    def sign_in(self, handler: RequestHandler, name: str) -> None:
        """Give the browser a cookie for `name`, and end the sign-in that it had before."""
        self.sign_out(handler)
        cookie = secrets.token_urlsafe(32)
        sign_ins.begin(cookie, name, self._credential_of(name) or "", SIGN_IN_DAYS)
        handler.set_cookie(
            self.cookie_name, cookie, expires_days=SIGN_IN_DAYS, **self._cookie_options(handler)
        )

    def sign_out(self, handler: RequestHandler) -> None:
        """End the browser's sign-in, in all of its tabs."""
        handler.clear_cookie(self.cookie_name, **self._cookie_options(handler))
        if sign_ins.is_recorded(cookie := self.cookie_in(handler.request)):
            sign_ins.end(cookie, SIGN_IN_DAYS)
            lockout.check_now(cookie)

    def _name_of(self, cookie: str) -> str | None:
        return sign_ins.name_of(cookie, self._credential_of)

    def _credential_of(self, name: str) -> str | None:
        """Return a user's credential. It holds the path, so that it fits no other team's server."""
        users = self.users()
        return json.dumps([str(self.path), users[name]]) if name in users else None

    def _cookie_options(self, handler: RequestHandler) -> dict[str, Any]:
        secure = self.public_url is not None or handler.request.protocol == "https"
        return {"httponly": True, "samesite": "Lax", "secure": secure}


class PasswordLogin(FileLogin):
    """`workbench serve --users FILE`."""

    def __init__(self, path: str | Path, public_url: str | None) -> None:
        super().__init__(path, public_url)
        self._failures: deque[tuple[float, int]] = deque()

    def users(self) -> dict[str, str]:
        return read_passwords(self.path)

    def sign_in_page(self) -> type["Page"]:
        return _PasswordPage

    def must_wait(self, name: str) -> bool:
        """Return whether too many wrong passwords were given for this name in the last minute."""
        while self._failures and self._failures[0][0] < time.monotonic() - 60:
            self._failures.popleft()
        return sum(tried == hash(name) for _, tried in self._failures) >= WRONG_PASSWORDS_A_MINUTE

    def accepts(self, name: str, password: str) -> bool:
        users = self.users()
        given, right = (json.dumps(each) for each in (password, users.get(name)))
        if hmac.compare_digest(given, right):
            return True
        self._failures.append((time.monotonic(), hash(name)))  # a hash, as a name can be long
        return False


class Page(RequestHandler):
    """A page of the login. It loads nothing from anywhere else."""

    def initialize(self, login: Any) -> None:
        self.login = login

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.set_header("Cache-Control", "no-store")

    def prepare(self) -> None:
        if self.login.is_broken():
            self.show(f"{BROKEN}.", 503)

    def show(self, message: str, status: int = 200, *, name: str | None = None) -> None:
        """Answer with a message, and with the form if there is a `name` to put in it."""
        self.set_status(status)
        self.finish(_PAGE.generate(message=message, failed=status != 200, name=name))

    def destination(self) -> str:
        """Return the app with the query that it was asked for, and never another site."""
        query = urlencode(parse_qsl(self.get_query_argument("next", "").partition("?")[2]))
        return f"/?{query}" if query else "/"


class _PasswordPage(Page):
    login: PasswordLogin

    def get(self) -> None:
        self.show("", name="")

    def post(self) -> None:
        name = self.get_body_argument("username", "")
        password = self.get_body_argument("password", "", strip=False)
        through_proxy = self.request.headers.get("Origin", "") == self.login.public_url
        if not through_proxy and made_by_another_site(self.request):
            self.show("That form came from another address. Sign in here.", 403, name="")
        elif self.login.must_wait(name):
            self.show("Too many wrong passwords. Try again in a minute.", 429, name=name)
        elif not self.login.accepts(name, password):
            self.show("The name or the password is wrong.", 403, name=name)
        else:
            self.login.sign_in(self, name)
            self.redirect(self.destination(), status=303)


class _SignOutPage(Page):
    def prepare(self) -> None:
        """Signing out works while the file of users is broken, too."""

    def get(self) -> None:
        self.login.sign_out(self)
        self.show("You are signed out.")


class _Provider(AuthProvider):
    """Tells Bokeh who is signed in, and where to send those who are not."""

    login_url, logout_url = SIGN_IN_PATH, SIGN_OUT_PATH

    def __init__(self, login: FileLogin) -> None:
        self._login = login
        super().__init__()

    @property
    def get_user(self) -> Callable[[RequestHandler], str | None]:
        return lambda handler: self._login.name_of(self._login.cookie_in(handler.request))

    @property
    def endpoints(self) -> list[tuple[str, type[Page], dict[str, Login]]]:
        pages = {SIGN_IN_PATH: self._login.sign_in_page(), SIGN_OUT_PATH: _SignOutPage}
        return [(path, page, {"login": self._login}) for path, page in pages.items()]


def _origin(url: str) -> str:
    """Return the address as a browser writes it in its Origin header."""
    if not re.fullmatch(r"https://[a-z0-9.-]+(:\d{1,5})?/?", url.lower()):
        raise WorkbenchError(
            f"--public-url takes https:// and a host, as in https://workbench.example.org, "
            f"not {url!r}."
        )
    return url.lower().removesuffix("/").removesuffix(":443")
